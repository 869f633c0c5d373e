# Loading the package, and its simulator.

simulation <- function(...) {
  list(ours = function(input) combiseq::simulate_study(..., seed = 1, n.cores = 1))
}

list(
  "load" = list(
    ours = function(input) library(combiseq),
    cold = TRUE,
    wall = TRUE,
    goal = list(seconds = 0.5)
  ),
  "fn-host_lineages-small" = list(ours = function(input) combiseq::host_lineages()),
  "fn-simulate_study-small" = simulation(),
  "fn-simulate_study-large" = simulation(n = 2000, community = 5000)
)
