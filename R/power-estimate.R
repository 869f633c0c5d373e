#' Estimate the power of a planned study
#'
#' Simulates studies with [simulate_study()], and tests each table alone and all of them together.
#' It does so for every combination of `n`, `fold.change`, `depth` and `overlap`. To plan for
#' [test_abundance()], give `method = "score"`. For one table, give one `depth`, and `missing = 0`
#' unless your platform may miss some of the taxa that change.
#'
#' @section The pilot:
#' Each simulated subject takes its true shares from a sample of `pilot`, drawn with replacement, so
#' that taxa vary between subjects as much as they really do. Give samples of one group, such as the
#' controls: a difference between groups would count as noise. A taxon that a pilot sample lacks
#' stays absent at any depth. The pilot holds the noise of one measurement already, so the default
#' `tau` is 0.001 and not 0.01.
#'
#' Without a pilot, the community is that of [simulate_study()]. It varies less between subjects
#' than most real ones, so its power is on the high side.
#'
#' @section Running in parallel:
#' If a [future::plan()] is set and the package future.apply is installed, data sets are shared out
#' among its workers, which may be the nodes of a cluster. No result depends on the plan.
#'
#' @param pilot A table of counts or relative abundances, in any form of [combiseq-inputs].
#' @param n The numbers of samples to try, each split between controls and cases as `overlap` is.
#'   For unequal groups give a list of pairs, such as `list(c(40, 20), c(80, 40))`.
#' @param fold.change The causal taxa's changes from controls to cases to try. `1` gives the error
#'   rates with no effect. For taxa that change differently, give a list of vectors: with
#'   `list(c(2, 0.5))`, half of them double and half are halved.
#' @param depth The mean number of reads in each table, named by table, or a list of such vectors.
#' @param overlap Which samples each table has: any `overlap` of [simulate_study()], or a list of
#'   them. A number from 0 to 1 means that the first table has all samples, and the others that
#'   share of them. The names of a list of depths or overlaps label the results.
#' @param causal,n.causal The taxa that respond to the trait, as in [simulate_study()]. By default
#'   they are 20 of those with a mean share above 0.005, drawn anew for each data set. In a
#'   table of genera that can be most of the common taxa. If those all rise, the tests exceed their
#'   false discovery rate.
#' @param ... Other arguments of [simulate_study()], such as `tau`, `missing` or `confounder`. With
#'   `trait`, leave out `n`. The tests adjust for a `confounder`, `subject` and `batch`.
#' @param n.sim The number of data sets for each combination.
#' @param alpha The level of the global test.
#' @param method `"score"` for the test of [test_abundance()], or `"locom"` for [locom()] and
#'   [com_seq()].
#' @param fdr.nominal The false discovery rate: by default 0.1 for the score test, and 0.2 for
#'   LOCOM.
#' @param filter.thresh The share of samples that must have a taxon. By default it is the method's.
#' @param n.perm.max The most permutations for a test. For LOCOM it is 10,000 by default. Fewer are
#'   quicker, but with less than about 50 for each tested taxon its global tests lose power.
#' @param rank A taxonomic rank to sum `pilot` to, if it comes with a taxonomy.
#' @param seed A whole number, which leaves R's random stream alone. `NULL` draws one from it.
#' @param n.cores The number of threads: by default all, or one for each worker of a plan.
#' @param verbose `FALSE` silences messages and the progress bar.
#'
#' @return A list of class `combiseq_power`, to print and [plot][plot.combiseq_power]. Its
#'   `results`, which `as.data.frame()` also gives, has a row for each combination and test:
#' \describe{
#'   \item{`n`, `fold.change`, `depth`, `overlap`}{The combination.}
#'   \item{`tables`}{The table that was tested, or `"both"` (`"all"` for more than two).}
#'   \item{`power`}{The share of data sets in which the global test rejects at `alpha`.}
#'   \item{`sensitivity`}{The mean share of the causal taxa that are detected.}
#'   \item{`fdr`}{The mean share of detections that are false.}
#'   \item{`power.se`, `sensitivity.se`, `fdr.se`}{Their standard errors, which come from the
#'     simulation and halve with four times `n.sim`.}
#' }
#' `out.of.reach` says for each row whether its design has too few distinct permutations to detect a
#' taxon by itself. The other fields are `n.sim`, `alpha`, `fdr.nominal`, `method`, `seed` and
#' `format.version`.
#' @seealso `vignette("planning")`
#' @examples
#' # A real plan needs more data sets: the default is 100.
#' power <- estimate_power(n = c(50, 100), community = 60, n.causal = 6, n.sim = 3, seed = 1)
#' power
#' plot(power)
#'
#' # From a pilot, with shotgun sequencing for a third of the samples or for all
#' estimate_power(example_study$amplicon,
#'   n = 90, overlap = c(1 / 3, 1), n.causal = 5, n.sim = 3, method = "score", seed = 1
#' )
#' @export
estimate_power <- function(
  pilot = NULL,
  n = c(50, 100, 200),
  fold.change = 2,
  depth = c(amplicon = 1e4, shotgun = 1e5),
  overlap = "complete",
  causal = "M1",
  n.causal = NULL,
  ...,
  n.sim = 100,
  alpha = 0.05,
  method = "locom",
  fdr.nominal = NULL,
  filter.thresh = NULL,
  n.perm.max = NULL,
  rank = NULL,
  seed = NULL,
  n.cores = NULL,
  verbose = TRUE
) {
  check_number(n.sim, "n.sim", 2, 1e6, whole = TRUE)
  check_number(alpha, "alpha", 0, 1)
  verbose <- check_flag(verbose, "verbose")
  seed <- check_seed(seed)
  has_plan <- has_future_plan()
  check_choice(method, "method", c("score", "locom"))
  given <- list(
    fdr.nominal = fdr.nominal,
    filter.thresh = filter.thresh,
    n.perm.max = n.perm.max,
    n.cores = n.cores %||% if (has_plan) 1,
    verbose = FALSE
  )
  given <- given[lengths(given) > 0]
  planning <- test_method(method)$planning
  testing <- list(method = method, settings = replace(planning, names(given), given))
  checked <- do.call(test_method(method)$settings, c(list(seed = seed), testing$settings))
  shares <- if (!is.null(pilot)) pilot_shares(pilot, rank, verbose)
  common <- c(list(causal = causal, n.causal = n.causal), simulation_arguments(list(...), shares))
  if (!is.null(common$trait) && missing(n)) {
    n <- list(NULL)
  }
  scenarios <- power_scenarios(n, fold.change, depth, overlap, common, shares)

  # Every combination has the same seeds, which makes the differences between them more precise.
  seeds <- with_seed(seed, sample.int(.Machine$integer.max, n.sim))
  bar <- if (verbose) cli::cli_progress_bar("Simulating", total = length(scenarios) * n.sim)
  results <- lapply(scenarios, \(scenario) {
    pilot <- if (!is.null(shares)) list(shares = shares, samples = scenario$labels$n)
    outcomes <- in_context(
      run_replicates(seeds, scenario$simulation, pilot, testing, has_plan, bar),
      "A simulated study of {scenario$labels$n} samples could not be tested."
    )
    list(
      rows = summarise_power(scenario, outcomes[, 1:3, , drop = FALSE], alpha),
      out.of.reach = apply(outcomes[, "out.of.reach", , drop = FALSE], 1, mean) > 1 / 2
    )
  })
  power <- list(
    results = do.call(rbind, lapply(results, `[[`, "rows")),
    out.of.reach = unlist(lapply(results, `[[`, "out.of.reach")),
    n.sim = n.sim,
    alpha = alpha,
    fdr.nominal = checked$fdr.nominal,
    method = method,
    seed = seed,
    format.version = 1L
  )
  if (any(power$out.of.reach)) {
    warn_combiseq("{describe_power_reach(power)}")
  }
  structure(power, class = "combiseq_power")
}

pilot_shares <- function(pilot, rank, verbose) {
  study <- prepare_study(list(pilot = pilot), NULL, list(C = NULL), rank = rank, verbose = verbose)
  if (nrow(study$tables$pilot) < 5) {
    abort_combiseq(c(
      "{.arg pilot} needs at least 5 samples, to show how much subjects differ.",
      i = "To use its mean abundances alone, give them as {.arg community}, without a pilot."
    ))
  }
  community_profiles(study$tables$pilot)
}

simulation_arguments <- function(given, shares) {
  unknown <- setdiff(rlang::names2(given), names(formals(simulate_study)))
  if (length(unknown) > 0) {
    abort_combiseq(
      "{.arg ...} takes named arguments of {.fn simulate_study}, not {.val {unknown}}."
    )
  }
  if (is.null(shares)) {
    return(given)
  }
  if ("community" %in% names(given)) {
    abort_combiseq("Give {.arg pilot} or {.arg community}, not both.")
  }
  utils::modifyList(list(tau = 0.001), given)
}

# Returns tests x measures x data sets.
run_replicates <- function(seeds, simulation, pilot, testing, has_plan, bar) {
  advance <- function(by) if (!is.null(bar)) cli::cli_progress_update(by, id = bar)
  if (has_plan) {
    # Each data set has its own seed, so future need neither make streams nor watch for their use.
    outcomes <- future.apply::future_lapply(
      seeds,
      power_replicate,
      simulation,
      pilot,
      testing,
      future.seed = NULL
    )
    advance(length(seeds))
  } else {
    outcomes <- lapply(seeds, \(seed) {
      advance(1)
      power_replicate(seed, simulation, pilot, testing)
    })
  }
  simplify2array(outcomes)
}

summarise_power <- function(scenario, outcomes, alpha) {
  tables <- simulated_table_names(scenario$simulation$depth)
  tables <- c(tables, if (length(tables) == 2) "both", if (length(tables) > 2) "all")
  outcomes[, "p.global", ] <- outcomes[, "p.global", ] <= alpha
  mean <- apply(outcomes, 1:2, mean)
  mean[is.nan(mean)] <- NA
  error <- apply(outcomes, 1:2, stats::sd) / sqrt(dim(outcomes)[3])
  measures <- c("power", "sensitivity", "fdr")
  dimnames(mean) <- list(NULL, measures)
  dimnames(error) <- list(NULL, paste0(measures, ".se"))
  data.frame(scenario$labels, tables, cbind(mean, error)[, c(1, 4, 2, 5, 3, 6), drop = FALSE])
}
