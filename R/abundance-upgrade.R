# Opens the results that earlier versions stored. They keep their numbers.

upgraded <- function(x) {
  if (x$format.version > abundance_format) {
    abort_combiseq("This result was stored by a later version of combiseq. Update the package.")
  }
  if (x$format.version == abundance_format) {
    return(x)
  }
  analyses <- x[["contrasts"]] %||% format_1_terms(x) %||% list(x$analysis)
  upgrade <- \(analysis) method_of(analysis)$upgrade(with_term_described(analysis))
  whole <- if (!is.null(x[["contrasts"]])) upgrade(x$analysis)
  x <- new_abundance_result(lapply(analyses, upgrade), whole)
  x$findings$direction <- NA_real_
  x
}

# Format 1 left out the tables that a term shared with the one before.
format_1_terms <- function(x) {
  analyses <- x[["by.term"]]
  before <- x$analysis$study
  for (k in seq_along(analyses)) {
    study <- analyses[[k]]$study
    study$tables <- study$tables %||% before$tables
    study$reads <- study$reads %||% before$reads
    name <- sub(" [(](within|between) clusters[)]$", "", names(analyses)[k])
    study$term <- if (is.null(study[["is.product"]])) name else strsplit(name, " x ")[[1]]
    before <- analyses[[k]]$study <- study
  }
  analyses
}

# Format 1 had only labels for what term_studies() now records.
with_term_described <- function(analysis) {
  columns <- names(analysis$study$trait)
  analysis$study$coding <- c(
    if (any(grepl("^risk in .*Surv[(]", columns))) "survival",
    if (any(endsWith(columns, " (trend)"))) "trend"
  )
  if (!is.null(analysis$study[["is.product"]])) {
    analysis$study$crossed <- lapply(strsplit(columns, " x ", fixed = TRUE), \(factors) {
      parts <- utils::strcapture("^(.*): (.*) vs (.*)$", factors, list(a = "", b = "", c = ""))
      list(variable = fill_with(parts$a, factors), level = parts$b, baseline = parts$c)
    })
  }
  analysis
}

upgrade_published <- function(analysis) {
  # Format 1 renamed these only when it showed them.
  analysis$study <- with_plain_names(analysis$study)
  analysis$design$terms$variable <- plain_names(analysis$design$terms$variable, "Y")
  analysis$design$terms$term <- column_titles(analysis$design$terms)
  if (!is.null(analysis[["measured"]])) {
    analysis$measured <- with_plain_names(analysis$measured)
  }
  if (!is.null(analysis[["parts"]])) {
    analysis$parts <- lapply(analysis$parts, upgrade_published)
  }
  analysis
}

# Its `effects` were trait columns x taxa. It had no standard errors, prevalences or shares, which
# tidy() computed, the last two with equal weights.
upgrade_score <- function(analysis) {
  study <- analysis$study
  terms <- analysis$design$terms
  none <- column_effects(NULL, analysis$taxa)
  upgrade <- function(k) {
    old <- lapply(analysis$effects, \(x) x[k, ])
    error <- (old$conf.high - old$conf.low) /
      2 /
      stats::qnorm((1 + analysis$settings$conf.level) / 2)
    known <- c(
      old[setdiff(names(old), c("presence", "score", "p", "q"))],
      list(
        std.error = replace(error, !is.finite(error), NA),
        p.value = old$p,
        q.value = old$q,
        source = old$score,
        evidence = c("abundance", "presence")[old$presence + 1]
      ),
      group_summaries(study, analysis$taxa, terms[k, ], rep(1, length(stacked_rows(study))))
    )
    known <- known[lengths(known) > 0]
    replace(none, names(known), known)
  }
  analysis$effects <- lapply(seq_len(nrow(terms)), upgrade)
  analysis$certain <- analysis[["spare"]]
  analysis$is.outdated <- TRUE
  analysis
}

is_outdated <- function(analysis) isTRUE(analysis[["is.outdated"]])

# A follow-up must not set the numbers of today's test beside those of an earlier one.
refitted <- function(x) {
  if (!is_outdated(x$analysis)) {
    return(x)
  }
  inform_combiseq(
    "This result is from an earlier version of the test, so all of it is fitted again, and its
     numbers may differ from those that were stored."
  )
  again <- function(analysis) {
    settings <- replace(analysis$settings, "verbose", FALSE)
    c(run_method(analysis$method, analysis$study, settings), rank_column(analysis, 1))
  }
  if (x$is.pairwise) {
    return(test_pairs(again(x$analysis), NULL, x$analysis$settings$n.cores, FALSE))
  }
  new_abundance_result(pool_ranks(lapply(analyses_of(x), again)))
}
