#' The result of a test as a table
#'
#' `tidy()` and `as.data.frame()` give a row for each taxon and term. `glance()` gives one row for
#' the whole test. `print()` and `summary()` show both, with what was tested and what was left out.
#'
#' Estimates are natural-log fold changes: between the two levels that the term names, or else for
#' one unit of the trait. `print()` says what they are measured against. Intervals are not adjusted
#' for the number of taxa.
#'
#' Each row has its own p-value, q-value and detection. A term of several columns, such as a factor
#' of three levels, has a row for its `joint` test, and one for each level against the first.
#'
#' The score test has two effects, each with its own interval and p-value: the fold change, and the
#' difference in `presence`. A taxon is detected by both together, so one interval may include zero.
#' An interval need not be symmetric, and is open where the data set no limit. Where the data leave
#' the baseline in doubt, it spans all the baselines that were tested.
#'
#' The published tests report one *main* test: the omnibus test of [Com2seq()] and [com_seq()]
#' (the one with equal weights, if a table holds relative abundances), the Wald test of [locom2()],
#' and the large-sample test if `permute = FALSE`. Their intervals come from a jackknife, so one may
#' include zero for a taxon that is detected, and the other way round. Under a joint test, a level's
#' p-value is that of its interval, and its q-value is no smaller than the joint test's.
#' [pairwise_contrasts()] permutes each pair.
#'
#' @section Results from earlier versions:
#' A stored result shows the numbers that it was stored with, and `NA` in columns that are newer. If
#' a follow-up has to run the score test again, it fits all of the result again, and says so.
#'
#' @param x,object The result of a test of differential abundance, or of [pairwise_contrasts()].
#' @param conf.level The confidence level of the intervals. By default it is that of `x`, which is
#'   usually 0.95. For another, the score test runs again.
#' @param exponentiate `TRUE` gives `estimate`, `conf.low` and `conf.high` as fold changes.
#'   `std.error` stays on the log scale.
#' @param n The most rows of detected taxa to print.
#' @param row.names,optional,... Not used.
#' @return `tidy()` gives a data frame with these columns:
#' \describe{
#'   \item{`taxon`, `term`}{A term reads `group: case vs control`, `age` for a measurement, or
#'     `diet` for the joint test of a factor.}
#'   \item{`estimate`, `std.error`, `conf.low`, `conf.high`}{The score test's estimate is infinite
#'     if one group lacks the taxon, or has so little of it that no finite change fits. The
#'     jackknife gives `NA` where leaving out one sample or
#'     cluster leaves no estimate.}
#'   \item{`p.value`, `q.value`, `detected`}{The test of this row.}
#'   \item{`joint`}{Whether the row is a test of several columns together. It then has no effect.}
#'   \item{`source`}{What gave the smaller p-value: the `abundance` or `prevalence` score, the
#'     `count`, `equal` or `share` weights, or for [com_p()] the table. In the published tests it
#'     also gave the estimate.}
#'   \item{`discordant`}{Whether another weighting (for [com_p()], another table) gives the opposite
#'     sign. The direction of such a taxon is not settled: see [effects_by_table()].
#'     `FALSE` for the score test, which has `p.heterogeneity`.}
#'   \item{`tables`}{The tables in which the taxon was found.}
#'   \item{`prevalence`}{The share of samples that have it, of those in the tables that list it.}
#'   \item{`one.group`}{Whether it was never seen in one of the two groups that the term compares.
#'     The data then give the direction of the effect, but not its size. `NA` for a measurement.}
#'   \item{`direction`}{1 or -1: the way that the `source` goes.}
#'   \item{`rank`}{The taxonomic rank, if several were tested.}
#' }
#' The score test adds:
#' \describe{
#'   \item{`evidence`}{`"presence"` if the difference in presence has the smaller p-value of the two
#'     effects and goes the way of `direction`, else `"abundance"`.}
#'   \item{`p.abundance`}{The p-value of the fold change alone.}
#'   \item{`presence`, `presence.low`, `presence.high`, `p.presence`}{The change in the share of
#'     samples that have the taxon, adjusted and at equal depth, with its interval and p-value.}
#'   \item{`prevalence.level`, `prevalence.baseline`, `share.level`, `share.baseline`}{How often the
#'     taxon is present, and its mean relative abundance, over the tables that list it. `level` is
#'     the first group that the term names, and `baseline` the second. Samples are weighted so that
#'     both groups have the same mix of tables, strata and confounders.}
#'   \item{`p.heterogeneity`, `i.squared`}{The test that the effect is the same in all tables or
#'     strata, which allows for shared samples, and the share of their variation beyond chance.}
#'   \item{`p.replicated`}{The test that at least two of them have the effect, in one direction.}
#'   \item{`one.table`}{Whether the finding rests on one table or stratum: without the strongest,
#'     the others together do not reach a one-sided p-value of 0.05. A row with no effect seldom
#'     does, so read it only where the row is detected.}
#' }
#' `glance()` gives the `method`, the main `test`, `n.tables`, the `n.samples` that it used,
#' `n.taxa`, `n.detected`, `fdr.nominal`, `p.global`, `n.perm`, `ref.taxon` and `seed`. For several
#' terms or pairwise contrasts it has a row for each `term`, whose `p.global` is not adjusted for
#' the others. A factor's row is that of its joint test.
#'
#' `summary()` gives a list of the `description`, and data frames of the `tables`, all `tests` and
#' the `detected` taxa.
#' @seealso [coef()][coef.combiseq_abundance], [plot.combiseq_abundance()], [effects_by_table()],
#'   [check_reference()]
#' @examples
#' result <- test_abundance(example_study$amplicon, ~group, data = example_study$samples)
#' subset(tidy(result, exponentiate = TRUE), detected, taxon:q.value)
#' glance(result)
#' summary(result)
#' @export
tidy.combiseq_abundance <- function(x, conf.level = NULL, exponentiate = FALSE, ...) {
  folds <- if (check_flag(exponentiate, "exponentiate")) c("estimate", "conf.low", "conf.high")
  rows <- at_level(upgraded(x), conf.level)$findings
  rows[folds] <- lapply(rows[folds], exp)
  rows
}

#' @rdname tidy.combiseq_abundance
#' @export
as.data.frame.combiseq_abundance <- function(x, row.names = NULL, optional = FALSE, ...) {
  tidy(x, ...)
}

#' @rdname tidy.combiseq_abundance
#' @export
glance.combiseq_abundance <- function(x, ...) {
  x <- upgraded(x)
  rows <- stack_frames(lapply(analyses_of(x), glance_analysis))
  if (x$is.pairwise || has_sections(x)) cbind(term = names(x$analyses), rows) else rows
}

glance_analysis <- function(analysis) {
  test <- headline(analysis)
  list2DF(c(
    rank_column(analysis, 1),
    list(
      method = analysis$method,
      test = test$name,
      n.tables = length(measured_study(analysis)$tables),
      n.samples = used_samples(analysis),
      n.taxa = length(analysis$taxa),
      n.detected = sum(test$detected),
      fdr.nominal = analysis$settings$fdr.nominal,
      p.global = test$global,
      n.perm = max(analysis$permutations),
      ref.taxon = toString(unique(analysis[["reference"]])),
      seed = analysis$settings$seed
    )
  ))
}
