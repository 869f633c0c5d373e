# One data set of a power study: draw it, test it, and score the tests against its truth.

# Returns tests x measures: each table alone, and then all together.
# `simulation` holds arguments of simulate_study(), and `testing` the `method` and its `settings`.
power_replicate <- function(seed, simulation, pilot, testing) {
  if (!is.null(pilot)) {
    simulation <- utils::modifyList(simulation, with_seed(seed, draw_from_pilot(pilot, simulation)))
  }
  simulated <- do.call(
    simulate_study,
    c(simulation, list(seed = seed, n.cores = testing$settings$n.cores))
  )
  test <- function(study) {
    name <- method_for(testing$method, study)
    settings <- do.call(test_method(name)$settings, c(list(seed = seed), testing$settings))
    analysis <- run_method(name, study, settings)
    c(against_truth(analysis, simulated$truth), out.of.reach = is_out_of_reach(analysis))
  }
  # What a warning would say of one data set, such as a sample with no reads, shows in the power.
  suppressWarnings(classes = "combiseq_warning", {
    study <- prepare_simulated(simulated)
    alone <- lapply(names(study$tables), \(table) test(keep_tables(study, table)))
    do.call(rbind, c(alone, if (length(alone) > 1) list(test(study))))
  })
}

# Subjects are drawn with replacement, so that they are independent however small the pilot is. The
# candidates for causal taxa are those of the whole pilot.
draw_from_pilot <- function(pilot, simulation) {
  mechanism <- causal_mechanism(
    simulation$causal,
    simulation$n.causal,
    simulation$fold.change,
    colMeans(pilot$shares)
  )
  rows <- sample.int(nrow(pilot$shares), max(pilot$samples, 2), replace = TRUE)
  list(
    community = pilot$shares[rows, , drop = FALSE],
    causal = mechanism$candidates[sample.int(length(mechanism$candidates), mechanism$n)],
    n.causal = NULL,
    missing = simulation$missing %||% c(mechanism$missing, 0.2)
  )
}

# Adjusts for whatever confounder, subjects and batches a simulated study has.
prepare_simulated <- function(simulated) {
  given <- function(column) if (column %in% names(simulated$samples)) stats::reformulate(column)
  prepare_study(
    simulated$tables,
    list(Y = ~trait),
    list(C = given("confounder")),
    simulated$samples,
    cluster = given("subject"),
    strata = given("batch"),
    verbose = FALSE
  )
}

# A causal taxon that the filter leaves out counts as missed. Without causal taxa the sensitivity is
# NaN, and without detections the share of false ones is 0.
against_truth <- function(analysis, truth) {
  test <- headline(analysis)
  detected <- analysis$taxa[test$detected]
  causal <- truth$taxon[truth$causal]
  c(
    p.global = test$global,
    sensitivity = mean(causal %in% detected),
    fdr = sum(!detected %in% causal) / max(length(detected), 1)
  )
}
