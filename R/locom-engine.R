# The steps behind the published tests:
#   test_settings()  checks the arguments that all of them share
#   plan_test()      builds the design, filters taxa, picks the reference and applies the safeguards
#   run_test()       has the core estimate and test, and names what comes back

# `model` is "locom" (count weights), "equal", "com2seq" (both of those) or "locom2" (shares).
test_settings <- function(
  model,
  fdr.nominal = if (model == "locom2") 0.1 else 0.2,
  seed = NULL,
  n.perm.max = if (model == "locom2") 1000,
  n.rej.stop = 100,
  n.cores = NULL,
  verbose = TRUE,
  filter = TRUE,
  filter.thresh = if (model != "locom2") 0.2,
  permute = TRUE,
  ref.taxon = NULL,
  balance.depth = safeguards,
  safeguards = TRUE,
  Firth.thresh = 0.4, # nolint: object_name_linter.
  jackknife = TRUE
) {
  largest <- .Machine$integer.max
  list(
    model = model,
    fdr.nominal = check_number(fdr.nominal, "fdr.nominal", 1e-12, 1),
    n.perm.max = check_optional_number(n.perm.max, "n.perm.max", 1, max_permutations, whole = TRUE),
    n.rej.stop = check_number(n.rej.stop, "n.rej.stop", 1),
    n.cores = check_optional_number(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"),
    # NULL stands for LOCOM2's rule, which depends on the number of samples.
    filter.thresh = if (model != "locom2") {
      check_number(filter.thresh, "filter.thresh", 0, 1)
    } else if (!check_flag(filter, "filter")) {
      0
    },
    permute = check_flag(permute, "permute"),
    ref.taxon = ref.taxon,
    safeguards = check_flag(safeguards, "safeguards"),
    balance.depth = check_flag(balance.depth, "balance.depth"),
    Firth.thresh = check_number(Firth.thresh, "Firth.thresh", 0, 1),
    jackknife = jackknife,
    seed = check_optional_number(seed, "seed", -largest, largest) %||%
      as.double(sample.int(1e6, 1))
  )
}

# Returns the `study` as it will be tested, its `design`, the kept `taxa`, the `reference` among
# them, all possible `references` (the best first), and what the safeguards add.
plan_test <- function(study, settings, pool = FALSE) {
  plan <- balanced_plan(study, settings, pool)
  plan <- filter_plan(plan, \(study) least_prevalence(study, settings), settings$n.cores)
  plan$references <- rank_references(plan$study, plan$taxa, settings)
  plan$reference <- choose_reference(settings$ref.taxon, plan$references)
  safeguard_taxa(plan, settings, may_replace = is.null(settings$ref.taxon))
}

# With `pool`, the tables are added up. Each has its own bias, so depths are balanced before that:
# totals that look alike can hide cases that are mostly one table and controls mostly the other.
balanced_plan <- function(study, settings, pool) {
  design <- build_design(study, settings$verbose)
  plan <- balance_depth(study, design, settings)
  if (pool && length(study$tables) > 1) {
    plan[c("study", "measured")] <- list(pool_tables(plan$study), study)
    design <- build_design(plan$study, verbose = FALSE)
  }
  c(plan, list(design = design))
}

# The taxa that may serve as the reference, the best first.
rank_references <- function(study, taxa, settings) {
  all <- all_taxa(study$tables)
  control <- job_control(settings$n.cores)
  ranked <- .Call(wrap__rank_references, table_requests(study), match(taxa, all), control)
  references <- all[from_core(ranked)]
  if (length(references) == 0) {
    abort_filter(study, "No shared taxon passes the filter.", least_prevalence(study, settings))
  }
  references
}

least_prevalence <- function(study, settings) {
  n <- length(study$samples)
  settings$filter.thresh %||% (min(ceiling(n / 10), 10) / n)
}

choose_reference <- function(wanted, possible) {
  if (is.null(wanted)) {
    return(possible[1])
  }
  if (!rlang::is_string(wanted)) {
    abort_combiseq("{.arg ref.taxon} must be the name of one taxon.")
  }
  find_references(wanted, possible, "ref.taxon")
}

find_references <- function(wanted, possible, arg) {
  find_taxa(wanted, possible, "pass the filter and are listed by every table", arg)
}

# Returns the plan, with `settings` and:
#   effect, df    trait columns x weightings x taxa; `df` and the next two need the jackknife
#   covariance    columns x columns x weightings x taxa
#   p.asymptotic  weightings x taxa
#   tests         by name ("count", "equal", "omnibus", "share", "wald"): `p`, `q` and `global`
#   wald          LOCOM2's transformed `effect` and its `covariance`
#   permutations, arrangements (how many distinct ones there are), within.clusters
#   shuffles      how many distinct shuffles within clusters there are, if flips were not enough
#   untestable    kept taxa that have no estimate; they are no longer in `taxa`
run_test <- function(plan, settings) {
  study <- plan$study
  taxa <- all_taxa(study$tables)
  weightings <- switch(
    settings$model,
    locom = "count",
    locom2 = "share",
    equal = "equal",
    com2seq = c(if (!any(study$relative)) "count", "equal")
  )
  options <- list(
    taxa = match(plan$taxa, taxa),
    reference = match(plan$reference, taxa),
    weightings = weightings,
    penalise_below = settings$Firth.thresh,
    seed = as.integer(settings$seed),
    # A small group's variance is uncertain, even when its few samples happen to look alike.
    jackknife_df = if (settings$jackknife) max(effective_units(plan$study, plan$design) - 1, 1),
    stopping = if (settings$permute) stopping_rule(plan, settings),
    leeway = plan$leeway %||% 0,
    set_aside = match(plan$lopsided, taxa),
    factors = if (has_safeguards(settings)) factor_columns(plan$design) else list(),
    mend_locom2 = has_safeguards(settings)
  )
  control <- job_control(settings$n.cores, if (settings$verbose) "Permuting")
  request <- study_request(study, plan$design)
  answer <- from_test(.Call(wrap__analyse_locom, request, options, control), study)
  plan$untestable <- setdiff(plan$taxa, taxa[answer$taxa])
  plan$taxa <- taxa[answer$taxa]
  warn_of_limits(plan, answer)
  plan$within.clusters <- plan$design$within
  terms <- plan$design$terms$term
  analysis <- c(plan, list(settings = settings), name_answer(answer, terms, weightings, plan$taxa))
  analysis$shuffles <- answer$shuffles
  if (length(options$factors) > 0) {
    unknown <- in_neither_level(study, plan$design, plan$taxa)
    analysis$effect[unknown[, rep(seq_along(plan$taxa), each = length(weightings))]] <- NA
  }
  analysis
}

# The trait's columns of each factor of three or more levels.
factor_columns <- function(design) {
  columns <- unname(split(seq_along(design$terms$variable), design$terms$variable))
  columns[lengths(columns) > 1]
}

stopping_rule <- function(plan, settings) {
  enough <- ceiling(signif(length(plan$taxa) * settings$n.rej.stop / settings$fdr.nominal, 12))
  if (settings$model == "locom2") {
    enough <- max(enough, 1000)
  }
  list(
    fdr = settings$fdr.nominal,
    rejections = settings$n.rej.stop,
    at_least = max(if (length(plan$study$tables) > 1) 10000 else 0, settings$n.perm.min),
    at_most = settings$n.perm.max %||% min(enough, max_permutations)
  )
}

name_answer <- function(answer, terms, weightings, taxa) {
  shaped <- function(values, ...) {
    values[is.nan(values)] <- NA
    if (length(values) > 0) array(values, lengths(list(...)), list(...))
  }
  wald <- answer$wald
  list(
    effect = shaped(answer$effects, terms, weightings, taxa),
    df = shaped(answer$jackknife$df, terms, weightings, taxa),
    covariance = shaped(answer$jackknife$covariance, terms, terms, weightings, taxa),
    p.asymptotic = shaped(answer$jackknife$p, weightings, taxa),
    tests = answer$tests,
    wald = list(
      effect = shaped(wald$effect, terms, taxa),
      covariance = shaped(wald$covariance, terms, terms, taxa)
    ),
    permutations = answer$permutations,
    arrangements = answer$arrangements
  )
}
