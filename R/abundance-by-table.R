#' Each taxon's effect in each table alone
#'
#' A joint test assumes that a taxon has the same effect in every table. This sets the effect in
#' each table alone beside the joint one, so that you can see where the platforms disagree.
#' `plot(x, type = "tables")` draws it.
#'
#' The score test tests each table by itself, with the taxa and the baseline of `x`. If `x` has one
#' table, it does so for each of its `strata` that has ten samples or more.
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
#'   \item{`detected`}{Whether all tables together detected the taxon for that term.}
#'   \item{`contradicts`}{Whether the whole interval is on the other side of zero from the joint
#'     estimate.}
#' }
#' @family follow-ups to a test
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' result <- test_abundance(tables, ~group, data = example_study$samples)
#' head(subset(effects_by_table(result), detected))
#' @export
effects_by_table <- function(x, conf.level = NULL, n.cores = NULL) {
  x <- check_result(x)
  if (is.null(tables_apart(x$analysis))) {
    abort_combiseq("{.arg x} is a test of one table, so {.fn tidy} has all of its effects.")
  }
  x <- at_level(refitted(x), conf.level)
  rows <- x$findings[!x$findings$joint, ]
  joint <- split(rows, terms_of(rows, x$terms)$analysis)
  stack_frames(Map(table_effects, analyses_of(x), joint, list(n.cores)))
}

tables_apart <- function(analysis) method_of(analysis)$cohorts(analysis)

# `joint` has the analysis's rows of all tables together.
table_effects <- function(analysis, joint, n.cores) {
  study <- tables_apart(analysis)
  steps <- trait_terms(analysis)$step
  by_table <- method_of(analysis)$table_effects(analysis, n.cores)
  alone <- Map(
    \(effects, table) {
      own <- by_taxon(Map(for_step, effects, steps))
      prevalence <- taxon_presence(keep_tables(study, table), analysis$taxa)$prevalence
      own$prevalence <- rep(prevalence, each = length(steps))
      own$p.value <- own$p.value %||% rep(NA_real_, nrow(joint))
      c(joint[c("taxon", "term")], own)
    },
    by_table,
    names(by_table)
  )
  columns <- c("taxon", "term", effect_columns, "prevalence", "p.value")
  rows <- stack_frames(lapply(c(list(joint), alone), `[`, columns))
  rows$rank <- analysis[["rank"]]
  of_joint <- rep_len(seq_len(nrow(joint)), nrow(rows))
  rows$table <- rep(make.unique(c("joint", names(alone))), each = nrow(joint))
  rows$detected <- joint$detected[of_joint]
  direction <- joint$estimate[of_joint]
  rows$contradicts <- direction > 0 & rows$conf.high < 0 | direction < 0 & rows$conf.low > 0
  kept <- which(!is.na(rows$estimate) | rows$table == "joint")
  rows[kept[order(of_joint[kept])], union(c("taxon", "term", "table"), names(rows))]
}
