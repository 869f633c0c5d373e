# The ordination. An input is a list of arguments that both we and the original accept.

run_combi <- function(input, threads = 1, ...) {
  fit <- suppressMessages(do.call(combiseq::combi, c(input, n.cores = threads, list(...))))
  stopifnot(fit$converged)
  fit
}

alone <- function(input, threads = 1, scaled = FALSE, ...) {
  force(threads)
  force(scaled)
  list(input = input, ours = function(x) run_combi(x, threads, scaleViews = scaled), ...)
}

# The original restarts at random, so its seed is fixed.
original <- function(fits = 1) {
  force(fits)
  run <- function(x) {
    set.seed(1)
    replicate(fits, suppressWarnings(do.call(combi::combi, x)))
  }
  list(package = "combi", run = run)
}

# MOFA runs in Python, on centred log ratios of the features that we keep, if PYTHON names an
# interpreter that has mofapy2. Its time is that of its fit alone. It has 10 factors by default.
mofa <- function(factors) {
  force(factors)
  seconds <- function(x) {
    methods <- new.env()
    sys.source(file.path("validation", "ordination-methods.R"), methods)
    fit <- run_combi(x)
    methods$by_mofa(methods$clr_views(fit$data, fit$distributions), NULL, factors)$seconds
  }
  if (nzchar(Sys.getenv("PYTHON"))) {
    list(package = "processx", label = paste("MOFA,", factors, "factors"), seconds = seconds)
  }
}

# Inputs ------------------------------------------------------------------------------------------

reference <- function(name) {
  function(papers) papers$reference_case(name, papers$folder)$args
}

# A count view and a Gaussian one, with two gradients. The depths keep every feature in.
simulated <- function(samples, features) {
  force(samples)
  force(features)
  function(papers) {
    set.seed(1)
    gradients <- matrix(rnorm(2 * samples, sd = 0.5), samples)
    study <- combiseq::simulate_views(
      features = rep(features, 2),
      gradients = gradients,
      effect = rbind(c(4, 1.5), c(3, 1)),
      depth = c(100, 1000) * features,
      seed = 1
    )
    study[c("data", "distributions")]
  }
}

# `use(fit, input)` is timed, and the fit is not.
on_fit <- function(input, use, ...) {
  force(input)
  force(use)
  list(
    input = function(papers) {
      arguments <- input(papers)
      list(arguments = arguments, fit = run_combi(arguments))
    },
    ours = function(x) use(x$fit, x$arguments),
    ...
  )
}

# Cases -------------------------------------------------------------------------------------------

zhang <- reference("combi-zhang")
constrained <- reference("combi-zhang-constrained")
tenfold <- function(input) alone(input, versus = "combi-scale-base", goal = list(speedup = 1 / 12))
beside_mofa <- function(input, factors = 2) {
  alone(input, scaled = TRUE, rival = mofa(factors), goal = list(speedup = 10))
}
large <- simulated(1000, 5000)
medium <- simulated(200, 1000)

five_fits <- list(
  package = "combi",
  run = local({
    run <- original(5)$run
    function(x) run(x$arguments)
  })
)
permute <- function(fit, ...) anova(fit, seed = 1, n.cores = 1)
validate <- function(fit, ...) combiseq::crossValidate(fit, seed = 1, n.cores = 1)
share <- function(fit, ...) combiseq::testSharedStructure(fit, seed = 1, n.cores = 1)
place <- function(fit, input) predict(fit, input$data, n.cores = 1)
draw <- function(picture) {
  force(picture)
  function(fit, ...) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    print(picture(fit))
  }
}

list(
  "combi-zhang" = alone(zhang, rival = original(), goal = list(speedup = 1000)),
  "combi-zhang-constrained" = alone(constrained, rival = original(), goal = list(speedup = 400)),
  "combi-r-share" = alone(constrained, without_core = TRUE, goal = list(seconds = 0.01)),
  "combi-mofa-zhang" = beside_mofa(zhang),
  "combi-mofa-40-by-1000" = beside_mofa(simulated(40, 1000)),
  "combi-mofa-200-by-1000" = beside_mofa(medium),
  "combi-mofa-1000-by-5000" = beside_mofa(large),
  "combi-mofa10-zhang" = beside_mofa(zhang, 10),
  "combi-mofa10-40-by-1000" = beside_mofa(simulated(40, 1000), 10),
  "combi-mofa10-200-by-1000" = beside_mofa(medium, 10),
  "combi-scale-base" = alone(simulated(200, 500)),
  "combi-scale-samples" = tenfold(simulated(2000, 500)),
  "combi-scale-features" = tenfold(simulated(200, 5000)),
  "combi-threads-1" = alone(large, wall = TRUE, goal = list(megabytes = 2000)),
  "combi-threads-2" = alone(
    large,
    2,
    wall = TRUE,
    versus = "combi-threads-1",
    goal = list(speedup = 1.8)
  ),
  "combi-simd-best" = alone(medium),
  "combi-simd-avx2" = alone(
    medium,
    env = c(COMBISEQ_SIMD = "avx2"),
    versus = "combi-simd-best",
    goal = list(speedup = 0.5)
  ),
  "combi-10000-by-2000" = alone(simulated(10000, 2000), goal = list(megabytes = 2000)),
  "anova-zhang" = on_fit(constrained, permute, rival = five_fits, goal = list(speedup = 1)),
  "crossValidate-zhang" = on_fit(zhang, validate),
  "crossValidate-200-by-1000" = on_fit(medium, validate),
  "testSharedStructure-zhang" = on_fit(zhang, share),
  "testSharedStructure-1000-by-5000" = on_fit(large, share),
  "predict-zhang" = on_fit(zhang, place),
  "predict-1000-by-5000" = on_fit(large, place),
  "plot-zhang" = on_fit(zhang, draw(plot)),
  "plot-1000-by-5000" = on_fit(large, draw(plot)),
  "inflPlot-zhang" = on_fit(zhang, draw(combiseq::inflPlot)),
  "inflPlot-1000-by-5000" = on_fit(large, draw(combiseq::inflPlot)),
  "simulate_views-40-by-1000" = list(ours = function(x) simulated(40, 1000)()),
  "simulate_views-1000-by-5000" = list(ours = function(x) large())
)
