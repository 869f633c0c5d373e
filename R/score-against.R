# What the score test's effects are measured against: the typical taxon, the total, taxa that are
# known not to change, or nothing at all, given each sample's total load.

check_against <- function(against) {
  if (!is.character(against) || length(against) == 0 || anyNA(against)) {
    abort_combiseq(
      "{.arg against} must be {.val auto}, {.val typical}, {.val total} or the names of taxa."
    )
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

# The baselines to test against, from the total (0) to the typical taxon (1). NULL has the core
# choose.
baseline_range <- function(study, settings) {
  settings[["range"]] %||% switch(against_kind(study, settings), typical = c(1, 1), total = c(0, 0))
}

# A term has one choice of baselines, which its contrasts, pairs, tables and cohorts share.
follow_up_settings <- function(analysis, n.cores, verbose, ...) {
  retest_settings(analysis, n.cores, verbose, range = analysis[["baseline"]], ...)
}

# What follows "Effects are measured".
describe_against <- function(analysis) {
  switch(
    against_kind(analysis$study, analysis$settings),
    auto = describe_range(analysis[["baseline"]] %||% c(1, 1)),
    typical = "against the typical taxon, assuming that most taxa do not change",
    total = "as shares of all reads, so one taxon's rise lowers the others",
    load = "in absolute abundance, from each sample's total load",
    taxa = sprintf(
      "against %s, which you gave as constant",
      first_few(analysis$settings$against, 3, quote = "")
    )
  )
}

# The baselines that the data chose, and why.
range_meanings <- c(
  typical = "against the typical taxon, since most taxa keep in step with it",
  near.typical = "against the typical taxon, with a safety margin since many taxa change",
  near.total = "as shares of all reads, with a safety margin since most taxa change",
  total = "as shares of all reads, since too many taxa change for any to be typical"
)

# The names in `range_meanings` of the ranges from `low` to `high`.
range_kinds <- function(low, high) {
  paste0(ifelse(low < high, "near.", ""), ifelse(low + high >= 1, "typical", "total"))
}

describe_range <- function(range) range_meanings[[range_kinds(range[1], range[2])]]

has_margin <- function(analysis) {
  against_kind(analysis$study, analysis$settings) == "auto" && any(diff(analysis[["baseline"]]) > 0)
}
