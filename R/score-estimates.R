# The score test's effects: a fold change and a difference in presence, for each trait column.

# What the core's `answer` gives for one column along `taxa`, with NA for whatever it lacks.
# `answer$groups` is from group_summaries().
column_effects <- function(answer, taxa) {
  at <- match(taxa, answer$taxa)
  along <- function(x) {
    x <- as.double(x)[at]
    x[is.nan(x)] <- NA
    x
  }
  fold <- answer$log_fold
  presence <- answer$presence
  agreement <- answer$agreement
  is_presence <- presence$p < fold$p & presence$estimate * answer$direction > 0
  list(
    estimate = along(fold$estimate),
    std.error = along(fold$error),
    conf.low = along(fold$low),
    conf.high = along(fold$high),
    p.value = along(answer[["p"]]),
    q.value = along(answer[["q"]]),
    weighted = along(answer$weighted),
    source = c("abundance", "prevalence")[along(answer$by_prevalence) + 1],
    discordant = logical(length(taxa)),
    direction = along(answer$direction),
    evidence = c("abundance", "presence")[along(is_presence %in% TRUE) + 1],
    p.abundance = along(fold$p),
    presence = round(along(presence$estimate), 15), # a taxon that all have leaves rounding errors
    presence.low = along(presence$low),
    presence.high = along(presence$high),
    p.presence = along(presence$p),
    prevalence.level = along(answer$groups$prevalence.level),
    prevalence.baseline = along(answer$groups$prevalence.baseline),
    share.level = along(answer$groups$share.level),
    share.baseline = along(answer$groups$share.baseline),
    p.heterogeneity = along(agreement$heterogeneity),
    i.squared = along(agreement$i_squared),
    p.replicated = along(agreement$replicated),
    one.table = along(agreement$rests_on_one) == 1
  )
}

# An interval comes from testing other effects, so another level takes another run.
score_at_level <- function(analysis, conf.level) {
  settings <- follow_up_settings(
    analysis,
    analysis$settings$n.cores,
    FALSE,
    conf.level = conf.level
  )
  again <- score_part(analysis$study, c(analysis$taxa, analysis$untestable), settings)
  # The q-values may have been pooled since.
  with_q <- \(new, old) replace(new, "q.value", old["q.value"])
  analysis$effects <- Map(with_q, effects_along(again, analysis), analysis$effects)
  analysis$settings$conf.level <- conf.level
  analysis
}

# The effects of `part` along the terms and taxa of `whole`.
effects_along <- function(part, whole) {
  # A number goes by its name alone, also where a part has only two of its values.
  is_number <- \(terms) !vapply(whole$study$trait[terms$variable], is.factor, TRUE)
  key <- \(terms) ifelse(is_number(terms), terms$variable, terms$term)
  at <- match(whole$taxa, part$taxa)
  lapply(match(key(whole$design$terms), key(part$design$terms)), \(k) {
    if (is.na(k)) column_effects(NULL, whole$taxa) else lapply(part$effects[[k]], `[`, at)
  })
}

# Each column of a factor holds its false discovery rate over all the `analyses`.
pool_score_effects <- function(analyses) {
  for (k in seq_along(analyses[[1]]$effects)) {
    own <- lapply(analyses, \(analysis) analysis$effects[[k]])
    q <- pooled_q(lapply(own, \(x) list(p = x$p.value, weighted = x$weighted)))
    for (i in seq_along(analyses)) {
      analyses[[i]]$effects[[k]]$q.value <- q[[i]]
    }
  }
  analyses
}
