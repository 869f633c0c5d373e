# The steps behind every test of differential abundance:
#   test_settings()  checks the arguments that all of them share
#   plan_test()      builds the design, balances depths, filters taxa and picks the reference
#   run_test()       has the core estimate and test, and names what comes back

# `model` is "locom" (count weights), "equal", "com2seq" (both of those) or "locom2" (shares).
test_settings <- function(model, fdr.nominal, seed, n.perm.max, n.rej.stop, n.cores, verbose,
                          filter.thresh = NULL, permute = TRUE, ref.taxon = NULL,
                          balance.depth = TRUE, Firth.thresh = 0.4, jackknife = TRUE) {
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
    Firth.thresh = check_number(Firth.thresh, "Firth.thresh", 0, 1),
    jackknife = jackknife,
    seed = optional(seed, "seed", -largest, largest) %||% as.double(sample.int(1e6, 1))
  )
}

max_permutations <- 1e9

# Returns the `study` as it will be tested, its `design`, the kept `taxa`, the `reference` among
# them, all possible `references` (the best first), and the `depth` ratio of each thinned table.
plan_test <- function(study, settings) {
  design <- build_design(study, settings$verbose)
  depth <- numeric()
  if (settings$balance.depth) {
    balanced <- balance_depth(study, design, settings)
    study <- balanced$study
    depth <- balanced$ratio
  }
  selection <- select_taxa(study, settings)
  if (any(lengths(selection$empty) > 0)) {
    for (k in seq_along(study$tables)) {
      empty <- rownames(study$tables[[k]])[selection$empty[[k]]]
      study <- drop_samples(study, empty, "no reads in the taxa that pass the filter", k)
    }
    design <- build_design(study, verbose = FALSE)
    selection <- select_taxa(study, settings)
  }
  plan <- list(
    study = study, design = design, taxa = selection$taxa,
    reference = choose_reference(settings$ref.taxon, selection),
    references = selection$references, depth = depth
  )
  if (is.null(settings$ref.taxon)) {
    plan$reference <- steady_reference(plan, settings)
  }
  plan
}

all_taxa <- function(tables) unique(unlist(lapply(tables, colnames), use.names = FALSE))

select_taxa <- function(study, settings) {
  n <- length(study$samples)
  prevalence <- settings$filter.thresh %||% (min(ceiling(n / 10), 10) / n)
  taxa <- all_taxa(study$tables)
  control <- job_control(settings$n.cores)
  selection <- from_core(.Call(wrap__select_taxa, table_requests(study), prevalence, control))
  if (length(selection$taxa) < 2 || length(selection$references) == 0) {
    few <- length(selection$taxa) < 2
    abort_with_taxa(
      study$tables,
      if (few) "Fewer than two taxa pass the filter." else "No shared taxon passes the filter.",
      sprintf("It keeps taxa seen in %.3g%% of samples. Use a lower threshold.", 100 * prevalence)
    )
  }
  list(taxa = taxa[selection$taxa], references = taxa[selection$references], empty = selection$empty)
}

choose_reference <- function(wanted, selection) {
  if (is.null(wanted)) {
    return(selection$references[1])
  }
  if (!rlang::is_string(wanted)) {
    abort_combiseq("{.arg ref.taxon} must be the name of one taxon.")
  }
  if (!wanted %in% selection$references) {
    abort_combiseq(c(
      "{.arg ref.taxon} must pass the filter and be listed by every table: {.val {wanted}} is not.",
      i = "Good choices are {first_few(selection$references)}."
    ))
  }
  wanted
}

# Thins the tables whose depth goes with the trait. Shares carry no depth, so they stay as they are.
balance_depth <- function(study, design, settings) {
  counted <- which(!study$relative)
  thinned <- from_core(.Call(
    wrap__balance_depth, study_request(study, design), unname(counted), as.integer(settings$seed),
    job_control(settings$n.cores)
  ))
  names(thinned) <- names(study$tables)[counted]
  thinned <- Filter(Negate(is.null), thinned)
  for (name in names(thinned)) {
    if (is.matrix(study$tables[[name]])) {
      study$tables[[name]][] <- thinned[[name]]$values
    } else {
      study$tables[[name]]@x <- thinned[[name]]$values
    }
    if (settings$verbose) {
      inform_combiseq(c(
        "In {.arg {name}}, depth differs {signif(thinned[[name]]$ratio, 2)}-fold with the trait,
         which would give false discoveries. The deeper samples were thinned to match.",
        i = "{.code balance.depth = FALSE} tests the counts as they are."
      ))
    }
  }
  list(study = study, ratio = vapply(thinned, `[[`, 0, "ratio"))
}

# Returns the plan, with `settings` and:
#   effect, df    trait columns x weightings x taxa; `df` and the next two need the jackknife
#   covariance    columns x columns x weightings x taxa
#   p.asymptotic  weightings x taxa
#   tests         by name ("count", "equal", "omnibus", "share", "wald"): `p`, `q` and `global`
#   wald          LOCOM2's transformed `effect` and its `covariance`
#   permutations, arrangements (how many distinct ones there are), within.clusters
#   untestable    kept taxa that have no estimate; they are no longer in `taxa`
#   lopsided      see discount_lopsided()
run_test <- function(plan, settings) discount_lopsided(fit_and_permute(plan, settings))

fit_and_permute <- function(plan, settings) {
  study <- plan$study
  taxa <- all_taxa(study$tables)
  weightings <- switch(settings$model,
    locom = "count",
    locom2 = "share",
    equal = "equal",
    com2seq = c(if (!any(study$relative)) "count", "equal")
  )
  options <- list(
    taxa = match(plan$taxa, taxa), reference = match(plan$reference, taxa),
    weightings = weightings, penalise_below = settings$Firth.thresh,
    jackknife = settings$jackknife, seed = as.integer(settings$seed),
    stopping = if (settings$permute) stopping_rule(plan, settings)
  )
  control <- job_control(settings$n.cores, if (settings$verbose) "Permuting")
  answer <- from_core(
    .Call(wrap__analyse_abundance, study_request(study, plan$design), options, control),
    explain = \(error) {
      if (error$kind == "cluster") {
        clusters <- unique(as.character(study$cluster[error$index]))
        abort_combiseq(c("{error$message}", x = "Clusters at fault: {first_few(clusters)}."))
      }
    }
  )
  plan$untestable <- setdiff(plan$taxa, taxa[answer$taxa])
  plan$taxa <- taxa[answer$taxa]
  warn_of_limits(plan$untestable, answer)
  terms <- plan$design$terms$term
  c(plan, list(settings = settings), name_answer(answer, terms, weightings, plan$taxa))
}

stopping_rule <- function(plan, settings) {
  enough <- ceiling(signif(length(plan$taxa) * settings$n.rej.stop / settings$fdr.nominal, 12))
  if (settings$model == "locom2") {
    enough <- max(enough, 1000)
  }
  list(
    fdr = settings$fdr.nominal, rejections = settings$n.rej.stop,
    at_least = max(if (length(plan$study$tables) > 1) 10000 else 0, settings$n.perm.min),
    at_most = settings$n.perm.max %||% min(enough, max_permutations)
  )
}

warn_of_limits <- function(untestable, answer) {
  if (length(untestable) > 0) {
    warn_combiseq("Left out {length(untestable)} tax{?on/a} whose own samples cannot show the
                   trait's effect apart from the confounders: {first_few(untestable)}.")
  }
  if (answer$permutations > 0 && answer$arrangements < 1000) {
    # The observed arrangement comes up once in so many, and counts on both sides.
    smallest <- max(min(2 / answer$arrangements, 1), 1 / (answer$permutations + 1))
    warn_combiseq("This design has only {answer$arrangements} distinct permutations, so the smallest
                   p-value that a taxon can reach is about {signif(smallest, 2)}.")
  }
}

name_answer <- function(answer, terms, weightings, taxa) {
  shaped <- function(values, ...) {
    values[is.nan(values)] <- NA
    if (length(values) > 0) array(values, lengths(list(...)), list(...))
  }
  tests <- answer$tests
  names(tests) <- c(weightings, "omnibus")[seq_along(tests)]
  wald <- answer$wald
  if (length(wald$p) > 0) {
    tests$wald <- list(p = wald$p, q = stats::p.adjust(wald$p, "BH"), global = tests$share$global)
  }
  list(
    effect = shaped(answer$effects, terms, weightings, taxa),
    df = shaped(answer$jackknife$df, terms, weightings, taxa),
    covariance = shaped(answer$jackknife$covariance, terms, terms, weightings, taxa),
    p.asymptotic = shaped(answer$jackknife$p, weightings, taxa),
    tests = tests,
    wald = list(
      effect = shaped(wald$effect, terms, taxa),
      covariance = shaped(wald$covariance, terms, terms, taxa)
    ),
    permutations = answer$permutations, arrangements = answer$arrangements,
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
    tables = table_requests(study), trait = design$trait, confounders = design$confounders,
    cluster = codes(study$cluster), strata = codes(study$strata)
  )
}
