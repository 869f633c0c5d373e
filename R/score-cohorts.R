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
  apart <- tryCatch(
    score_core(score_plan_of(cohorts, answer$taxa), replace(settings, "verbose", FALSE)),
    combiseq_error_untestable = \(error) NULL
  )
  answer$agreement <- lapply(apart$agreement, `[`, match(answer$taxa, apart$taxa))
  answer
}

score_table_estimates <- function(analysis, conf.level, n.cores) {
  settings <- retest_settings(analysis, n.cores, FALSE, conf.level = conf.level)
  study <- cohort_study(analysis$study)
  estimates <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
    part <- unless_untestable(
      score_part(keep_tables(study, table), analysis$taxa, settings),
      paste(first_few(table), "gives no estimates by itself.")
    )
    if (!is.null(part)) {
      effects <- effects_along(part, analysis)
      c(with_errors(effects, conf.level), effects["p"])
    }
  })
  estimates[lengths(estimates) > 0]
}
