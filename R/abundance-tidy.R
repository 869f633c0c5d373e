#' The result of a test as a table
#'
#' `tidy()` and `as.data.frame()` give a row for each taxon and term. `glance()` gives one row for
#' the whole test. `print()` and `summary()` show both, with what was tested and what was left out.
#'
#' Estimates are natural-log fold changes against the typical taxon: between the two levels that the
#' term names, or else for one unit of the trait. `exp(estimate)` is the fold change. Intervals are
#' not adjusted for the number of taxa.
#'
#' The score test's interval holds the fold changes that fit the data, and excludes zero exactly
#' when the p-value is small enough. It need not be symmetric, and is open where the data set no
#' limit.
#'
#' The published tests report one *main* test: the omnibus test of [Com2seq()] and [com_seq()]
#' (the one with equal weights, if a table holds relative abundances), the Wald test of [locom2()],
#' and the large-sample test if `permute = FALSE`. Their intervals come from a jackknife, so one may
#' include zero for a taxon that is detected, and the other way round.
#'
#' @param x,object The result of a test of differential abundance, or of [pairwise_contrasts()].
#' @param conf.level The confidence level of the intervals.
#' @param n The most rows of detected taxa to print.
#' @param row.names,optional,... Not used.
#' @return `tidy()` gives a data frame with these columns:
#' \describe{
#'   \item{`taxon`, `term`}{A term reads `group: case vs control`, or `age` for a measurement.}
#'   \item{`estimate`, `std.error`, `conf.low`, `conf.high`}{The score test's estimate is infinite
#'     if one group lacks the taxon, and its `std.error` is that of a symmetric interval of the same
#'     width. The jackknife gives `NA` where leaving out one sample or cluster leaves no estimate.}
#'   \item{`p.value`, `q.value`, `detected`}{Those of the main test.}
#'   \item{`joint`}{Whether that test covers several rows of the taxon, such as a factor's levels.}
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
#' }
#' The score test adds:
#' \describe{
#'   \item{`evidence`}{`"presence"` if a change in how often the taxon is present explains the data
#'     better than a fold change does, else `"abundance"`. With `"presence"`, read the prevalences
#'     and not the estimate. The interval's far end is then open.}
#'   \item{`p.term`, `q.term`}{The test of this row alone, such as one level against the first.}
#'   \item{`prevalence.level`, `prevalence.baseline`, `share.level`, `share.baseline`}{How often the
#'     taxon is present, and its mean relative abundance, over the tables that list it. `level` is
#'     the first group that the term names, and `baseline` the second.}
#'   \item{`p.heterogeneity`, `i.squared`}{The test that the effect is the same in all tables or
#'     strata, which allows for shared samples, and the share of their variation beyond chance.}
#'   \item{`p.replicated`}{The test that at least two of them have the effect, in one direction.}
#'   \item{`one.table`}{Whether the finding rests on one table or stratum: without the strongest,
#'     the others together do not reach a one-sided p-value of 0.05. A row with no effect seldom
#'     does, so read it only where `q.term` is small.}
#'   \item{`rank`}{The taxonomic rank, if several were tested.}
#' }
#' `glance()` gives the `method`, the main `test`, `n.tables`, `n.samples`, `n.taxa`,
#' `n.detected`, `fdr.nominal`, `p.global`, `n.perm`, `ref.taxon` and `seed`. For several terms or
#' pairwise contrasts it has a row for each `term`, whose `p.global` is not adjusted for the others.
#'
#' `summary()` gives a list of the `description`, and data frames of the `tables`, all `tests` and
#' the `detected` taxa.
#' @seealso [plot.combiseq_abundance()], [effects_by_table()], [check_reference()]
#' @examples
#' result <- test_abundance(example_study$amplicon, ~group, data = example_study$samples)
#' subset(tidy(result), detected, taxon:q.value)
#' glance(result)
#' summary(result)
#' @export
tidy.combiseq_abundance <- function(x, conf.level = 0.95, ...) {
  stack_frames(lapply(analyses_of(x), tidy_analysis, conf.level))
}

#' @rdname tidy.combiseq_abundance
#' @export
as.data.frame.combiseq_abundance <- function(x, row.names = NULL, optional = FALSE, ...) {
  tidy(x, ...)
}

#' @rdname tidy.combiseq_abundance
#' @export
glance.combiseq_abundance <- function(x, ...) {
  rows <- stack_frames(lapply(analyses_of(x), glance_analysis))
  terms <- names(x$contrasts %||% x[["by.term"]])
  if (is.null(terms)) rows else cbind(term = terms, rows)
}

check_result <- function(x, pairwise = TRUE) {
  if (!inherits(x, "combiseq_abundance")) {
    abort_combiseq(
      "{.arg x} must be the result of a test, such as {.fn com_seq} or {.fn locom}, not
       {.obj_type_friendly {x}}."
    )
  }
  if (!pairwise && !is.null(x$contrasts)) {
    abort_combiseq("{.arg x} must be the result of the test itself, not its pairwise contrasts.")
  }
  if (!pairwise && !is.null(x[["by.term"]])) {
    abort_combiseq("{.arg x} must be the test of one term. Give the others as {.arg adjust}.")
  }
}

stack_frames <- function(frames) list2DF(do.call(Map, c(list(c), unname(frames))))

tidy_analysis <- function(analysis, conf.level = 0.95) {
  check_number(conf.level, "conf.level", 0, 1)
  test <- headline(analysis)
  estimates <- method_of(analysis)$estimates(analysis, conf.level)
  terms <- trait_terms(analysis)
  presence <- taxon_presence(measured_study(analysis), analysis$taxa)
  by_taxon <- function(x) rep(unname(x), each = nrow(terms))
  list2DF(c(
    estimate_columns(estimates, analysis),
    lapply(list(p.value = test$p, q.value = test$q, detected = test$detected), by_taxon),
    list(
      joint = rep(nrow(terms) > 1, length(estimates$estimate)),
      source = if (is.matrix(estimates$source)) c(estimates$source) else by_taxon(estimates$source),
      discordant = estimates$discordant,
      tables = by_taxon(presence$tables),
      prevalence = by_taxon(presence$prevalence),
      one.group = in_one_group(measured_study(analysis), analysis$taxa, terms)
    ),
    estimates$columns,
    rank_column(analysis, length(estimates$estimate))
  ))
}

# Only a test of several ranks has one.
rank_column <- function(analysis, rows) lapply(analysis[names(analysis) == "rank"], rep, rows)

# The columns from `taxon` to `conf.high`, for estimates that are trait columns x taxa.
estimate_columns <- function(estimates, analysis) {
  terms <- trait_terms(analysis)
  numbers <- estimates[c("estimate", "std.error", "conf.low", "conf.high")]
  c(
    list(
      taxon = rep(analysis$taxa, each = nrow(terms)),
      term = rep(terms$term, length(analysis$taxa))
    ),
    lapply(numbers, \(x) as.vector(x * terms$step))
  )
}

glance_analysis <- function(analysis) {
  test <- headline(analysis)
  list2DF(c(
    rank_column(analysis, 1),
    list(
      method = analysis$method,
      test = test$name,
      n.tables = length(measured_study(analysis)$tables),
      n.samples = length(analysis$study$samples) - length(unused_samples(analysis)),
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

# The design's terms, with a `label` for each variable, and the `step` from baseline to level: the
# effects are for one unit, but doses of 10 and 30 lie 20 units apart.
trait_terms <- function(analysis) {
  terms <- analysis$design$terms
  terms$label <- variable_label(terms$variable)
  terms$term <- paste0(terms$label, substring(terms$term, nchar(terms$variable) + 1))
  span <- \(x) if (is.factor(x)) 1 else diff(range(x))
  spans <- vapply(analysis$study$trait[terms$variable], span, 0)
  terms$step <- ifelse(is.na(terms$level), 1, spans)
  terms
}

# Values that came without a name go by their argument's.
variable_label <- function(name) {
  sub("^C(\\.[0-9]+)?$", "confounder\\1", sub("^Y(\\.[0-9]+)?$", "trait\\1", name))
}

# The rows of a tidy table, the strongest evidence first. Many taxa can share the smallest p-value
# that the permutations allow, and those go by their effects' size against its error.
by_evidence <- function(rows) {
  strength <- abs(rows$estimate) / rows$std.error
  rows[order(!rows$detected, rows$p.value, -strength), ]
}
