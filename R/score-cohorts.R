# The tables of a study, or the strata of one table, each by itself.

# A stratum with fewer samples is a matched set or a small batch, and no cohort.
least_cohort <- 10

# What to call one of them.
cohort_word <- function(analysis) {
  if (length(measured_study(analysis)$tables) > 1) "table" else "cohort"
}

# The study with a table for each cohort, or NULL if it has no two of those.
cohort_study <- function(study) {
  if (length(study$tables) > 1) {
    return(study)
  }
  rows <- if (!is.null(study$strata)) split(seq_along(study$samples), study$strata)
  rows <- rows[lengths(rows) >= least_cohort]
  if (length(rows) < 2 || length(rows) > 64) {
    return(NULL)
  }
  study$tables <- lapply(rows, \(i) study$tables[[1]][i, , drop = FALSE])
  study$relative <- vapply(rows, \(i) study$relative[[1]], TRUE)
  study$table.confounders <- NULL
  align_samples(study)
}

# The core's `answer` for a trait of one column, with how far the strata of one table agree.
with_strata_agreement <- function(answer, study, settings) {
  cohorts <- if (length(study$tables) == 1) cohort_study(study)
  if (is.null(cohorts)) {
    return(answer)
  }
  settings[c("verbose", "range")] <- list(FALSE, answer$range)
  apart <- tryCatch(
    score_core(score_plan_of(cohorts, answer$taxa), settings),
    combiseq_error_untestable = \(error) NULL
  )
  answer$agreement <- lapply(apart$agreement, `[`, match(answer$taxa, apart$taxa))
  answer
}

score_table_effects <- function(analysis, n.cores) {
  settings <- follow_up_settings(analysis, n.cores, FALSE)
  study <- cohort_study(analysis$study)
  effects <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
    unless_untestable(
      effects_along(score_part(keep_tables(study, table), analysis$taxa, settings), analysis),
      paste(first_few(table), "gives no estimates by itself.")
    )
  })
  effects[lengths(effects) > 0]
}
