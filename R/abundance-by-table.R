#' Each taxon's effect in each table alone
#'
#' A joint test assumes that a taxon has the same effect in every table. This sets the effect in
#' each table alone beside the joint one, so that you can see where the platforms disagree.
#' `plot(x, type = "tables")` draws it.
#'
#' The score test tests each table by itself, with the taxa of `x`. If `x` has one table, it does so
#' for each of its `strata` that has ten samples or more.
#'
#' The published tests fit each table with the taxa and the reference of `x`, under the weighting
#' that gave the taxon's joint estimate, and centre it on the median of the taxa that it has. They
#' do not permute it: run [com_p()] for that.
#'
#' @inheritParams tidy.combiseq_abundance
#' @inheritParams locom
#' @param x The result of a test of several tables, or its [pairwise_contrasts()].
#' @return A data frame. Each `taxon` and `term` has a row with `table` `"joint"`, as in [tidy()],
#'   and one for each table that gives an estimate. Its other columns:
#' \describe{
#'   \item{`estimate`, `std.error`, `conf.low`, `conf.high`, `prevalence`}{As in [tidy()].}
#'   \item{`p.value`}{That of the table alone, for the score test.}
#'   \item{`detected`}{Whether the joint test detected the taxon.}
#'   \item{`contradicts`}{Whether the whole interval is on the other side of zero from the joint
#'     estimate.}
#' }
#' @family follow-ups to a test
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' result <- test_abundance(tables, ~group, data = example_study$samples)
#' head(subset(effects_by_table(result), detected))
#' @export
effects_by_table <- function(x, conf.level = 0.95, n.cores = NULL) {
  check_result(x)
  if (is.null(tables_apart(x$analysis))) {
    abort_combiseq("{.arg x} is a test of one table, so {.fn tidy} has all of its effects.")
  }
  stack_frames(lapply(analyses_of(x), table_effects, conf.level, n.cores))
}

# The study whose tables are estimated by themselves, or NULL. The score test takes strata as such.
tables_apart <- function(analysis) {
  study <- measured_study(analysis)
  if (length(study$tables) > 1 || analysis$method == "score") cohort_study(study)
}

table_effects <- function(analysis, conf.level, n.cores) {
  joint <- tidy_analysis(analysis, conf.level)
  study <- tables_apart(analysis)
  by_table <- method_of(analysis)$table_estimates(analysis, conf.level, n.cores)
  alone <- Map(
    \(estimates, table) {
      prevalence <- taxon_presence(keep_tables(study, table), analysis$taxa)$prevalence
      prevalence <- rep(prevalence, each = nrow(estimates$estimate))
      p <- rep_len(as.double(estimates[["p"]] %||% NA), length(prevalence))
      c(estimate_columns(estimates, analysis), list(prevalence = prevalence, p.value = p))
    },
    by_table,
    names(by_table)
  )
  columns <- c("taxon", "term", "estimate", "std.error", "conf.low", "conf.high", "prevalence")
  p <- list(p.value = joint$p.term %||% joint$p.value)
  rows <- stack_frames(c(list(c(joint[columns], p)), alone))
  rows$rank <- analysis[["rank"]]
  of_joint <- rep_len(seq_len(nrow(joint)), nrow(rows))
  rows$table <- rep(make.unique(c("joint", names(alone))), each = nrow(joint))
  rows$detected <- joint$detected[of_joint]
  direction <- joint$estimate[of_joint]
  rows$contradicts <- direction > 0 & rows$conf.high < 0 | direction < 0 & rows$conf.low > 0
  kept <- which(!is.na(rows$estimate) | rows$table == "joint")
  rows[kept[order(of_joint[kept])], union(c("taxon", "term", "table"), names(rows))]
}
