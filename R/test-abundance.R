#' Test which taxa go with a trait
#'
#' Tests every taxon against each term of a formula, in one table or in several tables of partly the
#' same samples, and gives its fold change with an interval. The default test holds its false
#' discovery rate when sequencing depth goes with the trait, when a taxon blooms, and with repeated
#' samples. It needs no rarefying, pseudocount or reference taxon.
#'
#' Each taxon is scored twice in each sample, for its abundance and for its prevalence. The scores
#' are bounded, so that no outlier decides, and are computed as if all groups had been sequenced
#' equally deeply. The method is this package's own, and has not been peer-reviewed.
#'
#' @section P-values and q-values:
#' A taxon's scores are held fixed, and its p-value says how often a trait that is drawn again,
#' given the covariates, would go with them as strongly. A saddlepoint approximation computes that,
#' so no taxon's p-value comes from random permutations or depends on the seed. In a study of about
#' 16 samples or clusters or fewer, the taxa pool their relabellings, so five samples against five
#' can give detections. Only the global test uses `seed`, `n.perm.max` and `n.rej.stop`.
#'
#' Q-values also draw on the other taxa, which show whether this study's changes are mostly in
#' common or rare taxa, up or down. So q-values need not be in the order of the p-values.
#'
#' @section Terms:
#' Each term is adjusted for the others and for `adjust`, and has its own false discovery rate.
#'
#' | Term | What is tested |
#' | --- | --- |
#' | Two groups | The change from the first group to the second |
#' | A number | Its values and ranks, so that no wild one decides. The effect is for one unit. |
#' | A factor of more levels | All levels jointly, and each against the first: a row for each test |
#' | An ordered factor | A trend: the change from each level that occurs to the next |
#' | `splines::ns(age, 3)` | All columns jointly |
#' | `arm * time` | The interaction, and each of the two on average over the other |
#' | `Surv(time, event)` | A Cox model's residuals: a positive effect goes with earlier events |
#' | `(1 | subject)` | Nothing: it is the same as `cluster = ~subject` |
#'
#' `reference` says which group is first. A numeric covariate may act along a curve, if there are
#' samples enough to fit one. A sample whose trait is certain given its covariates, as in a batch of
#' cases alone, takes no part. A sample with a missing value is dropped with a warning, unless
#' [addNA()] makes that a level.
#'
#' @section Repeated samples:
#' It is the number of clusters that counts, and not that of samples.
#'
#' * A term that is constant in each `cluster` is tested *between* clusters, on their summed reads.
#' * One that varies only *within* them must pass two tests. A taxon must stand out when samples are
#'   shuffled within clusters, which allows for skewed traits and matched sets, and when whole
#'   clusters change sign, which allows for correlation in time.
#' * One that varies both ways is reported as these two parts, the larger first. Missed visits make
#'   no second part: a term that varies mostly within clusters is tested only there, unless its
#'   intraclass correlation is over a quarter, or it has a level that no cluster enters or leaves.
#'
#' @section What effects are measured against:
#' Reads show only how taxa change against each other. With `against = "auto"` the data choose the
#' baseline, and `print()` says which it is:
#'
#' | Taxa that do not change against the typical taxon | Baseline |
#' | --- | --- |
#' | A clear majority | The typical taxon |
#' | Few | The total: effects are changes in the share of all reads |
#' | In between | A range of baselines. A taxon must differ from all, and its interval spans them. |
#'
#' `"typical"` and `"total"` fix the baseline. A spike-in or a total `load` settles the matter.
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
#' @param strata The cohort, site or batch of each sample. Samples are compared only within these,
#'   and there may be any number of them.
#' @param rank A taxonomic rank to sum to, for tables that come with a taxonomy. With several, such
#'   as `c("family", "genus")`, the false discovery rate is held over all of them.
#' @param fdr The false discovery rate at which taxa are detected.
#' @param method `"score"`, or one of the published tests: `"locom"` ([com_seq()] for several
#'   tables) or `"locom2"`. Those take neither `against` nor `load`.
#' @param seed A seed for the permutations of the global test, or of a published test. It leaves R's
#'   random stream alone.
#' @param n.cores The number of threads; by default, all. No result depends on it.
#' @param verbose `FALSE` silences messages and the progress bar.
#' @param against `"auto"`, `"typical"`, `"total"`, or the names of taxa that are known not to
#'   change, such as spike-ins. Every sample must have reads of those.
#' @param load Each sample's total microbial load, such as `~qpcr`, which gives absolute changes.
#'   It takes the place of `against`.
#' @param control A list of settings that are rarely needed. One that can have no effect is an
#'   error. For the published tests they are the other arguments of [locom()] or [locom2()]. For the
#'   score test:
#'   * `filter.thresh`: the share of a table's samples that must have a taxon. By default it is 5%,
#'     but at least 3 samples and at most 20.
#'   * `n.perm.max` (1,024), `n.rej.stop` (50): the global test stops at that many permutations, or
#'     when that many are as extreme as the data.
#'   * `fdr.method`: `"BH"` gives plain Benjamini-Hochberg q-values in place of `"weighted"` ones.
#'   * `conf.level` (0.95): that of the intervals that are stored. [tidy()] computes any other, and
#'     `NULL` stores none, which is quicker.
#' @param depth For a table of relative abundances, each sample's number of reads, such as `~reads`.
#'   The result is then that of the counts. For several tables, give a list named by those that
#'   need it. Without it, depths are inferred: see [combiseq-inputs].
#' @param reference The level that the others are compared with, for any variables of `formula`
#'   that are factors, text, logical or numbers of two values: `c(group = "control")`. It holds in
#'   interactions too. By default it is a factor's first level, or else the value that sorts first.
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
#'
#' test_abundance(tables, ~diet, data = example_study$samples, reference = c(diet = "pescatarian"))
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
  depth = NULL,
  reference = NULL
) {
  check_choice(method, "method", c("score", "locom", "locom2"))
  check_number(fdr, "fdr", 1e-12, 1)
  verbose <- check_flag(verbose, "verbose")
  given <- list(fdr.nominal = fdr, seed = seed, n.cores = n.cores, verbose = verbose)
  given <- c(given, check_baseline(against, load, method), check_control(control, method))
  settings <- do.call(test_method(method)$settings, given)
  chosen <- c(names(control), if (!missing(seed)) "seed")
  check_formulas_filled(list(cluster = cluster, strata = strata, load = load))
  model <- parse_model(if (!missing(formula)) formula, cluster, load)
  check_reference_tested(reference, model)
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
      depth = depth,
      reference = reference
    )
    name <- method_for(method, study)
    own <- if (name == method) settings else do.call(test_method(name)$settings, given)
    test <- test_method(name)
    test$check_chosen(study, own, chosen)
    analyses <- run_terms(term_studies(study, model, test$splits.terms), name, own)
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
