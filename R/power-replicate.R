# One data set of a power study: draw it, test it, and score the tests against its truth.

# Returns tests x measures: each table alone by LOCOM, and then all together by Com-2seq.
# `simulation` holds arguments of simulate_study(), and `testing` those of the methods' settings.
power_replicate <- function(seed, simulation, pilot, testing) {
  if (!is.null(pilot)) {
    simulation <- utils::modifyList(simulation, with_seed(seed, draw_from_pilot(pilot, simulation)))
  }
  simulated <- do.call(simulate_study, c(simulation, list(seed = seed, n.cores = testing$n.cores)))
  test <- function(study, method) {
    settings <- do.call(test_method(method)$settings, c(list(seed = seed), testing))
    score_test(run_method(method, study, settings), simulated$truth)
  }
  # What a warning would say of one data set, such as a sample with no reads, shows in the power.
  suppressWarnings(classes = "combiseq_warning", {
    study <- prepare_simulated(simulated)
    alone <- lapply(names(study$tables), \(table) test(keep_tables(study, table), "locom"))
    do.call(rbind, c(alone, if (length(alone) > 1) list(test(study, "com_seq"))))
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
score_test <- function(analysis, truth) {
  test <- headline(analysis)
  detected <- analysis$taxa[test$detected]
  causal <- truth$taxon[truth$causal]
  c(
    p.global = test$global,
    sensitivity = mean(causal %in% detected),
    fdr = sum(!detected %in% causal) / max(length(detected), 1)
  )
}

# Evaluates `code` under R's default generator, and puts the caller's stream back.
with_seed <- function(seed, code) {
  state <- globalenv()
  before <- state$.Random.seed
  on.exit(if (is.null(before)) rm(".Random.seed", envir = state) else state$.Random.seed <- before)
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  code
}
