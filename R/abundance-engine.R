# The steps behind every test of differential abundance:
#   test_settings()  checks the arguments that all of them share
#   plan_test()      builds the design, balances depths, filters taxa and picks the reference
#   run_test()       has the core estimate and test, and names what comes back

# `model` is "locom" (count weights), "equal", "com2seq" (both of those) or "locom2" (shares).
test_settings <- function(
  model,
  fdr.nominal,
  seed,
  n.perm.max,
  n.rej.stop,
  n.cores,
  verbose,
  filter.thresh = NULL,
  permute = TRUE,
  ref.taxon = NULL,
  balance.depth = TRUE,
  firth.thresh = 0.4,
  jackknife = TRUE
) {
  optional <- function(x, ...) if (!is.null(x)) check_number(x, ...)
  largest <- .Machine$integer.max
  list(
    model = model,
    fdr.nominal = check_number(fdr.nominal, "fdr.nominal", 1e-12, 1),
    n.perm.max = optional(n.perm.max, "n.perm.max", 1, max_permutations, whole = TRUE),
    n.rej.stop = check_number(n.rej.stop, "n.rej.stop", 1),
    n.cores = optional(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"),
    # NULL stands for LOCOM2's rule, which depends on the number of samples.
    filter.thresh = if (model != "locom2" || !is.null(filter.thresh)) {
      check_number(filter.thresh, "filter.thresh", 0, 1)
    },
    permute = check_flag(permute, "permute"),
    ref.taxon = ref.taxon,
    balance.depth = check_flag(balance.depth, "balance.depth"),
    Firth.thresh = check_number(firth.thresh, "Firth.thresh", 0, 1),
    jackknife = jackknife,
    seed = optional(seed, "seed", -largest, largest) %||% as.double(sample.int(1e6, 1))
  )
}

max_permutations <- 1e9

# Returns the `study` as it will be tested, its `design`, the kept `taxa`, the `reference` among
# them, all possible `references` (the best first), and what balance_depth() adds.
plan_test <- function(study, settings) {
  design <- build_design(study, settings$verbose)
  plan <- balance_depth(study, design, settings)
  selection <- select_taxa(plan$study, settings)
  if (any(lengths(selection$empty) > 0)) {
    reason <- "no reads in the taxa that pass the filter"
    for (k in seq_along(study$tables)) {
      empty <- rownames(study$tables[[k]])[selection$empty[[k]]]
      plan$study <- drop_samples(plan$study, empty, reason, k)
      if (!is.null(plan$measured)) {
        plan$measured <- drop_samples(plan$measured, empty, reason, k, warn = FALSE)
      }
    }
    design <- build_design(plan$study, verbose = FALSE)
    selection <- select_taxa(plan$study, settings)
  }
  plan <- c(
    plan,
    list(
      design = design,
      taxa = selection$taxa,
      references = selection$references,
      reference = choose_reference(settings$ref.taxon, selection$references)
    )
  )
  if (is.null(settings$ref.taxon)) {
    usual <- plan$reference
    plan$reference <- steady_reference(plan, settings)
    plan$passed.over <- if (plan$reference != usual) usual
  }
  plan
}

# The tables as they were measured: the test may have seen them thinned, or added up.
measured_study <- function(analysis) analysis$measured %||% analysis$study

all_taxa <- function(tables) unique(unlist(lapply(tables, colnames), use.names = FALSE))

select_taxa <- function(study, settings) {
  n <- length(study$samples)
  prevalence <- settings$filter.thresh %||% (min(ceiling(n / 10), 10) / n)
  taxa <- all_taxa(study$tables)
  control <- job_control(settings$n.cores)
  selection <- from_core(.Call(wrap__select_taxa, table_requests(study), prevalence, control))
  selection$references <- from_core(
    .Call(wrap__rank_references, table_requests(study), selection$taxa, control)
  )
  if (length(selection$taxa) < 2 || length(selection$references) == 0) {
    few <- length(selection$taxa) < 2
    abort_with_taxa(
      study$tables,
      if (few) "Fewer than two taxa pass the filter." else "No shared taxon passes the filter.",
      sprintf("It keeps taxa seen in %.3g%% of samples. Use a lower threshold.", 100 * prevalence)
    )
  }
  list(
    taxa = taxa[selection$taxa],
    references = taxa[selection$references],
    empty = selection$empty
  )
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
#   untestable    kept taxa that have no estimate; they are no longer in `taxa`
#   lopsided      set if many taxa change the same way: those that the others were tested without
#   capped, absent  set if those guards acted
run_test <- function(plan, settings) {
  analysis <- fit_and_permute(plan, settings, lopsided_excess(plan))
  tell_of_lopsided(analysis)
  discount_absences(discount_outliers(analysis))
}

fit_and_permute <- function(plan, settings, lopsided_excess = NULL) {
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
    jackknife_df = if (settings$jackknife) max(plan$design$units - 1, 1),
    stopping = if (settings$permute) stopping_rule(plan, settings),
    lopsided = lopsided_excess
  )
  control <- job_control(settings$n.cores, if (settings$verbose) "Permuting")
  answer <- from_core(
    .Call(wrap__analyse_locom, study_request(study, plan$design), options, control),
    explain = \(error) {
      if (error$kind == "cluster") {
        abort_combiseq(c(
          "{error$message}",
          x = "Clusters at fault: {first_few(unique(study$cluster[error$index]))}."
        ))
      }
    }
  )
  answer$within_clusters <- plan$design$within
  plan$untestable <- setdiff(plan$taxa, taxa[answer$taxa])
  plan$taxa <- taxa[answer$taxa]
  plan$lopsided <- if (answer$is_lopsided) taxa[answer$set_aside]
  warn_of_limits(plan, answer)
  terms <- plan$design$terms$term
  c(plan, list(settings = settings), name_answer(answer, terms, weightings, plan$taxa))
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

warn_of_limits <- function(plan, answer) {
  if (length(plan$untestable) > 0) {
    warn_combiseq(c(
      "Left out {length(plan$untestable)} tax{?on/a} whose own tables cannot show the trait's
       effect: {first_few(plan$untestable)}.",
      i = "Those tables lack a level of the trait, or the confounders determine it there."
    ))
  }
  if (answer$permutations > 0 && answer$arrangements < 1000) {
    warn_few_permutations(
      answer$arrangements,
      smallest = max(answer$least_p, 1 / (answer$permutations + 1)),
      varying = if (answer$within_clusters) varying_clusters(plan$design$trait, plan$study$cluster)
    )
  }
}

# The clusters within which the trait varies, as a factor with the levels of all.
varying_clusters <- function(trait, cluster) {
  unique(cluster[rowSums(trait != trait[match(cluster, cluster), ]) > 0])
}

warn_few_permutations <- function(arrangements, smallest, varying) {
  warn_combiseq(c(
    "This design has only {arrangements} distinct permutations, so the smallest p-value that a taxon
     can reach is about {signif(smallest, 2)}.",
    i = if (!is.null(varying)) {
      "The trait is permuted within clusters, since it varies in {length(varying)} of
       {nlevels(varying)}: {first_few(varying)}."
    }
  ))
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
    arrangements = answer$arrangements,
    within.clusters = answer$within_clusters
  )
}

table_requests <- function(study) {
  taxa <- all_taxa(study$tables)
  request <- function(x, relative) {
    cells <- if (is.matrix(x)) list(values = x) else list(values = x@x, starts = x@p, rows = x@i)
    ids <- list(samples = match(rownames(x), study$samples), taxa = match(colnames(x), taxa))
    c(cells, ids, relative = relative)
  }
  Map(request, study$tables, unname(study$relative))
}

study_request <- function(study, design) {
  codes <- function(groups) if (!is.null(groups)) as.integer(groups)
  list(
    tables = table_requests(study),
    trait = design$trait,
    confounders = design$confounders,
    cluster = codes(study$cluster),
    within = design$within,
    strata = codes(study$strata)
  )
}
