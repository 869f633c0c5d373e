# Tests with clusters and strata, against plain tests of the same data; and estimate_power().

# `...` goes to simulate_study().
study <- function(...) {
  settings <- list(..., community = 150, seed = 1)
  function(papers) do.call(combiseq::simulate_study, settings)
}

# Runs exactly 10,000 permutations.
test <- function(cluster = NULL) {
  function(study) {
    result <- combiseq::com_seq(
      study$tables,
      ~trait,
      C = if (!is.null(study$samples$confounder)) ~confounder,
      data = study$samples,
      cluster = cluster,
      n.perm.max = 10000,
      seed = 1,
      n.cores = 1,
      verbose = FALSE
    )
    stopifnot(result$n.perm.completed == 10000)
  }
}

pair <- function(name, input) {
  plain <- paste0("cluster-", name, "-plain")
  clustered <- list(
    input = input,
    ours = test(~subject),
    versus = plain,
    goal = list(speedup = 1 / 2)
  )
  setNames(list(list(input = input, ours = test()), clustered), c(plain, paste0("cluster-", name)))
}

triples <- rep(1:34, each = 3)
pairs <- rep(1:50, each = 2)
uneven <- rep(1:40, rep(1:4, 10))

power <- function(...) {
  settings <- list(..., n.sim = 20, seed = 1, n.cores = 1, verbose = FALSE)
  list(ours = function(input) do.call(combiseq::estimate_power, settings))
}

c(
  pair("between", study(trait = triples %% 2, subject = triples)),
  pair("between-confounder", study(trait = triples %% 2, subject = triples, confounder = TRUE)),
  pair("between-uneven", study(trait = uneven %/% 21, subject = uneven, overlap = "partial")),
  pair("pairs", study(trait = rep(0:1, 50), subject = pairs)),
  pair("pairs-confounder", study(trait = rep(0:1, 50), subject = pairs, confounder = TRUE)),
  pair("within-uneven", study(trait = rep(0:1, 50), subject = uneven, overlap = "partial")),
  list(
    "fn-estimate_power-small" = power(n = 100, pilot = combiseq::example_study$amplicon),
    "fn-estimate_power-large" = power(n = 1000)
  )
)
