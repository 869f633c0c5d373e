# The score test's effects, as tidy() and effects_by_table() need them.

score_estimates <- function(analysis, conf.level) {
  effects <- score_effects(analysis, conf.level)
  columns <- c(
    list(
      evidence = c("abundance", "presence")[effects$presence + 1],
      p.term = as.vector(effects$p),
      q.term = as.vector(effects$q)
    ),
    group_summaries(analysis),
    lapply(effects[c("p.heterogeneity", "i.squared", "p.replicated", "one.table")], \(x) {
      replace(as.vector(x), is.na(x), NA)
    })
  )
  c(
    with_errors(effects, conf.level),
    list(
      source = effects$score,
      discordant = rep(FALSE, length(effects$estimate)),
      columns = columns
    )
  )
}

# An interval comes from testing other effects, so another level takes another run.
score_effects <- function(analysis, conf.level) {
  if (identical(analysis$settings$conf.level, conf.level)) {
    return(analysis$effects)
  }
  settings <- retest_settings(analysis, analysis$settings$n.cores, FALSE, conf.level = conf.level)
  plan <- score_plan_of(analysis$study, c(analysis$taxa, analysis$untestable))
  effects_along(score_plan(plan, settings), analysis)
}

# The effects of `part` along the terms and taxa of `whole`.
effects_along <- function(part, whole) {
  # A number goes by its name alone, also where a part has only two of its values.
  is_number <- \(terms) !vapply(whole$study$trait[terms$variable], is.factor, TRUE)
  key <- \(terms) ifelse(is_number(terms), terms$variable, terms$term)
  rows <- match(key(whole$design$terms), key(part$design$terms))
  lapply(part$effects, \(x) x[rows, match(whole$taxa, part$taxa), drop = FALSE])
}

# A standard error is what a symmetric interval of the same width would have.
with_errors <- function(effects, conf.level) {
  error <- (effects$conf.high - effects$conf.low) / 2 / stats::qnorm((1 + conf.level) / 2)
  error[!is.finite(error)] <- NA
  c(effects[c("estimate", "conf.low", "conf.high")], list(std.error = error))
}

# Each taxon's prevalence and mean share in the two groups that a term compares, term by term within
# taxa. A sample counts once for each table that lists the taxon.
group_summaries <- function(analysis) {
  study <- analysis$study
  terms <- analysis$design$terms
  members <- cbind(
    group_members(study, terms, terms$level),
    group_members(study, terms, terms$baseline)
  )
  seen <- share <- size <- matrix(0, ncol(members), length(analysis$taxa))
  for (table in study$tables) {
    own <- members[match(rownames(table), study$samples), , drop = FALSE]
    listed <- which(analysis$taxa %in% colnames(table))
    taxa <- analysis$taxa[listed]
    seen[, listed] <- seen[, listed] + weighted_totals(table > 0, own, taxa)
    share[, listed] <- share[, listed] + weighted_totals(table, own / row_totals(table), taxa)
    size[, listed] <- size[, listed] + colSums(own)
  }
  size[size == 0] <- NA
  mean_of <- \(x, rows) as.vector((x / size)[rows, ])
  level <- seq_len(nrow(terms))
  list(
    prevalence.level = mean_of(seen, level),
    prevalence.baseline = mean_of(seen, -level),
    share.level = mean_of(share, level),
    share.baseline = mean_of(share, -level)
  )
}
