#' Test which taxa go with a trait
#'
#' Tests every taxon against each term of a formula, in one table or in several tables of partly the
#' same samples, and gives its fold change with an interval. The default test holds its false
#' discovery rate when sequencing depth goes with the trait, when a taxon blooms, and with repeated
#' samples. It needs no rarefying, pseudocount or reference taxon.
#'
#' Each taxon is scored twice in each sample, for its abundance and for its prevalence. The scores
#' are bounded, so that no outlier decides, and are computed as if all groups had been sequenced
#' equally deeply. P-values come from permutations, and beyond their reach from a saddlepoint
#' approximation. Q-values also draw on the other taxa, which show whether this study's changes are
#' mostly in common or rare taxa, up or down. So q-values need not be in the order of the p-values.
#' The method is this package's own, and has not been peer-reviewed.
#'
#' @section Terms:
#' Each term is adjusted for the others and for `adjust`, and has its own false discovery rate.
#'
#' | Term | What is tested |
#' | --- | --- |
#' | A number, or two groups | The change for one unit, or from the first group to the second |
#' | A factor of more levels | All levels jointly, and each against the first in `p.term` |
#' | An ordered factor | A trend: the change from each level that occurs to the next |
#' | `splines::ns(age, 3)` | All columns jointly |
#' | `arm * time` | The interaction, and each of the two on average over the other |
#' | `Surv(time, event)` | A Cox model's residuals: a positive effect goes with earlier events |
#' | `(1 | subject)` | Nothing: it is the same as `cluster = ~subject` |
#'
#' @section Repeated samples:
#' A term that is constant within each `cluster` is tested on the clusters' summed reads, by
#' permuting whole clusters. One that varies only within them is tested by changing the sign of
#' whole clusters, which allows for any correlation in time. One that varies both ways is reported
#' as these two parts, the larger first. Missed visits make no second part: a term that varies
#' mostly within clusters is tested only there, unless its intraclass correlation is over a quarter.
#' Either way it is the number of clusters that counts: with
#' fewer than about ten, little can be detected.
#'
#' @section What effects are measured against:
#' Reads show only how taxa change against each other. By default effects are measured against the
#' typical taxon, which is right if most taxa do not change. `print()` says how far that taxon's
#' share moved, and if most taxa differ in share, it lists those too. A spike-in or a total `load`
#' settles the matter.
#'
#' @section Several tables or cohorts:
#' Tables may share any of their samples and taxa, and each has its own bias for each taxon. The
#' test is of an effect that they have in common. [tidy()] says how far they agree, and
#' [effects_by_table()] gives each one's own effect. In one table, `strata` of ten samples or more
#' are compared in the same way.
#'
#' @section Running in parallel:
#' If a [future::plan()] is set and the package future.apply is installed, terms are shared out
#' among its workers. No result depends on the plan.
#'
#' @param tables A table of counts or relative abundances, a named list of tables, or a
#'   `MultiAssayExperiment`. See [combiseq-inputs] for all the forms that they may take.
#' @param formula The terms to test, such as `~ diagnosis + age`.
#' @param data A sample sheet in which formulas are evaluated, matched to the tables by sample name.
#' @param adjust What to adjust for without testing it, such as `~ sex + bmi`.
#' @param cluster The subject, cage or family of each sample, such as `~subject`.
#' @param strata The cohort, site or batch of each sample. Samples are compared only within these.
#' @param rank A taxonomic rank to sum to, for tables that come with a taxonomy. With several, such
#'   as `c("family", "genus")`, the false discovery rate is held over all of them.
#' @param fdr The false discovery rate at which taxa are detected.
#' @param method `"score"`, or one of the published tests: `"locom"` ([com_seq()] for several
#'   tables) or `"locom2"`.
#' @param seed A seed for the permutations, which leaves R's random stream alone.
#' @param n.cores The number of threads; by default, all. No result depends on it.
#' @param verbose `FALSE` silences messages and the progress bar.
#' @param against `"typical"`, `"total"` to test shares of all reads, or the names of taxa that are
#'   known not to change, such as spike-ins. Every sample must have reads of those.
#' @param load Each sample's total microbial load, such as `~qpcr`, which gives absolute changes.
#' @param control A list of settings that are rarely needed. For the published tests they are the
#'   other arguments of [locom()] or [locom2()]. For the score test:
#'   * `filter.thresh`: the share of a table's samples that must have a taxon. By default it is 5%,
#'     but at least 3 samples and at most 20.
#'   * `n.perm.max` (4,096), `n.rej.stop` (50): a taxon stops at that many permutations, or when
#'     that many are as extreme as the data.
#'   * `conf.level` (0.95): that of the intervals that are stored. [tidy()] computes any other, and
#'     `NULL` stores none, which is quicker.
#' @param depth For a table of relative abundances, each sample's number of reads, such as `~reads`.
#'   The result is then that of the counts. For several tables, give a list named by those that
#'   need it. Without it, depths are inferred: see [combiseq-inputs].
#'
#' @return A list of class `combiseq_abundance`, to print, [tidy()], [glance()] and plot. If that
#'   has one row in `glance()`, the score test's also has `p.value` and `q.value` by taxon, the
#'   names of the `detected` taxa, and `p.global` for the test that no taxon goes with the term.
#' @family tests of differential abundance
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' result <- test_abundance(tables, ~group, data = example_study$samples, adjust = ~ age + sex)
#' result
#' plot(result)
#'
#' several <- test_abundance(tables$amplicon, ~ group + diet + age, data = example_study$samples)
#' glance(several)[c("term", "n.detected", "p.global")]
#' @export
test_abundance <- function(
  tables,
  formula,
  data = NULL,
  adjust = NULL,
  cluster = NULL,
  strata = NULL,
  rank = NULL,
  fdr = 0.1,
  method = "score",
  seed = 1,
  n.cores = NULL,
  verbose = TRUE,
  against = "auto",
  load = NULL,
  control = list(),
  depth = NULL
) {
  check_choice(method, "method", c("score", "locom", "locom2"))
  check_number(fdr, "fdr", 1e-12, 1)
  verbose <- check_flag(verbose, "verbose")
  given <- list(fdr.nominal = fdr, seed = seed, n.cores = n.cores, verbose = verbose)
  given <- c(given, check_baseline(against, load, method), check_control(control, method))
  settings <- do.call(test_method(method)$settings, given)
  model <- parse_model(if (!missing(formula)) formula, cluster, load)
  ranks <- if (length(rank) > 1) unique(as.list(rank)) else list(rank)
  analyses <- lapply(ranks, \(rank) {
    study <- prepare_study(
      if (is_one_table(tables)) list(table = tables) else tables,
      list(formula = model$variables),
      list(adjust = adjust),
      data,
      rank,
      model$cluster,
      strata,
      verbose,
      depth = depth
    )
    name <- method_for(method, study)
    own <- if (name == method) settings else do.call(test_method(name)$settings, given)
    analyses <- run_terms(term_studies(study, model, test_method(name)$splits.terms), name, own)
    if (length(ranks) > 1) lapply(analyses, replace, "rank", rank) else analyses
  })
  warn_of_reach(new_abundance_result(pool_ranks(unlist(analyses, recursive = FALSE))))
}

# An analysis for each study, named by its term. One of a term's two parts may have none.
run_terms <- function(studies, name, settings) {
  if (length(studies) == 1) {
    return(lapply(studies, \(study) run_method(name, study, settings)))
  }
  labels <- unlist(Map(with_part, names(studies), lapply(studies, `[[`, "part")), use.names = FALSE)
  jobs <- Map(list, study = studies, label = labels)
  analyses <- if (has_future_plan()) {
    settings$n.cores <- settings$n.cores %||% 1
    future.apply::future_lapply(jobs, run_term, name, settings, future.seed = NULL)
  } else {
    lapply(jobs, run_term, name, settings)
  }
  is_tested <- lengths(analyses) > 0
  for (term in setdiff(names(studies), names(studies)[is_tested])) {
    abort_untestable("The term {.val {term}} cannot be tested, within clusters or between them.")
  }
  stats::setNames(analyses, labels)[is_tested]
}

run_term <- function(job, name, settings) {
  if (!is.null(job$study[["part"]])) {
    what <- paste0("Left out the term ", first_few(job$label), ".")
    return(unless_untestable(run_method(name, job$study, settings), what))
  }
  in_context(run_method(name, job$study, settings), "The term {.val {job$label}} cannot be tested.")
}

check_baseline <- function(against, load, method) {
  is_given <- c(against = !identical(against, "auto"), load = !is.null(load))
  if (all(is_given)) {
    abort_combiseq("Give {.arg against} or {.arg load}, not both: a load gives absolute changes.")
  }
  if (any(is_given) && method != "score") {
    abort_combiseq("{.arg {names(which(is_given))}} needs {.code method = \"score\"}.")
  }
  if (method == "score") list(against = against)
}

is_one_table <- function(x) {
  (!is.list(x) || is.object(x)) && !inherits(x, "MultiAssayExperiment")
}

method_for <- function(method, study) {
  if (length(study$tables) == 1) {
    return(method)
  }
  if (method == "locom2") {
    abort_combiseq(c(
      "LOCOM2 tests one table, and {.arg tables} has {length(study$tables)}.",
      i = "Give one of them, or use the default method."
    ))
  }
  if (method == "locom") "com_seq" else method
}

check_control <- function(control, method) {
  own <- names(formals(if (method == "score") score_settings else test_settings))
  own <- setdiff(own, c("model", "fdr.nominal", "seed", "n.cores", "verbose", "against"))
  unknown <- setdiff(rlang::names2(control), own)
  if (!is.list(control) || length(unknown) > 0 || anyDuplicated(names(control))) {
    abort_combiseq(c(
      "{.arg control} must be a list of named settings, each given once.",
      x = if (length(unknown) > 0) "The method {.val {method}} has no {first_few(unknown)}.",
      i = "Its settings are {.field {own}}."
    ))
  }
  control
}
