# What the score test's effects are measured against: the typical taxon, the total, taxa that are
# known not to change, or nothing at all, given each sample's total load.

check_against <- function(against) {
  if (!is.character(against) || length(against) == 0 || anyNA(against)) {
    abort_combiseq("{.arg against} must be {.val typical}, {.val total} or the names of taxa.")
  }
  against
}

against_kind <- function(study, settings) {
  is_word <- rlang::is_string(settings$against, c("auto", "typical", "total"))
  if (!is.null(study[["load"]])) {
    "load"
  } else if (is_word) {
    settings$against
  } else {
    "taxa"
  }
}

# The taxa that `against` names, as the tables spell them.
constant_taxa <- function(study, settings) {
  if (against_kind(study, settings) == "taxa") {
    everywhere <- Reduce(intersect, lapply(study$tables, colnames))
    advice <- "With a {.arg rank}, give their names at that rank. With several ranks, give each
               sample's total reads over its reads of those taxa as {.arg load} instead:
               {.code load = ~ reads / spike}."
    find_taxa(settings$against, everywhere, "every table lists", "against", advice)
  }
}

# For each table and row, its size over its total. NULL has the core find the sizes.
size_factors <- function(study, settings) {
  constant <- constant_taxa(study, settings)
  of_table <- switch(
    against_kind(study, settings),
    load = \(x, name) stats::median(study$load) / study$load[rownames(x)],
    taxa = \(x, name) {
      reads <- row_totals(x[, constant, drop = FALSE])
      if (any(reads == 0)) {
        abort_combiseq(c(
          "In {.arg {name}}, {sum(reads == 0)} sample{?s} {?has/have} no reads of the taxa in
           {.arg against}: {first_few(rownames(x)[reads == 0])}.",
          i = "Leave those samples out, or name more taxa."
        ))
      }
      reads / row_totals(x)
    },
    return(NULL)
  )
  lapply(Map(of_table, study$tables, names(study$tables)), as.double)
}

# The baselines to test against, from the total (0) to the typical taxon (1). NULL has the core choose.
baseline_range <- function(study, settings) {
  switch(against_kind(study, settings), typical = c(1, 1), total = c(0, 0))
}

describe_against <- function(analysis) {
  switch(
    against_kind(analysis$study, analysis$settings),
    auto = ,
    typical = "against the typical taxon",
    total = "in the share of all reads",
    load = "in absolute abundance",
    taxa = paste("against", first_few(analysis$settings$against, 3, quote = ""))
  )
}

# The analysis of shares, if most of the common taxa differ in theirs. Otherwise NULL.
share_analysis <- function(analysis) {
  if (against_kind(analysis$study, analysis$settings) != "typical" || is.null(analysis$effects)) {
    return(NULL)
  }
  # A share's change is about the effect plus the typical taxon's, which saves most studies the run.
  shift <- rowMeans(analysis$typical, na.rm = TRUE)
  differs <- analysis$effects$conf.low + shift > 0 | analysis$effects$conf.high + shift < 0
  if (!isTRUE(mean(colSums(differs, na.rm = TRUE) > 0) > 1 / 3)) {
    return(NULL)
  }
  settings <- retest_settings(analysis, analysis$settings$n.cores, FALSE, against = "total")
  shares <- c(score_part(analysis$study, analysis$taxa, settings), method = "score")
  if (mean(headline(shares)$detected) > 1 / 2) shares
}
