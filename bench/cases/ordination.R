# The ordination. An input is a list of arguments that both we and the original accept.

run_combi <- function(input, threads = 1, ...) {
  fit <- suppressMessages(do.call(combiseq::combi, c(input, n.cores = threads, list(...))))
  stopifnot(fit$converged)
  fit
}

alone <- function(input, threads = 1, scaled = TRUE, ...) {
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
simulated <- function(samples, features, constrained = FALSE) {
  force(samples)
  force(features)
  force(constrained)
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
    sheet <- data.frame(gradient = gradients[, 1], group = rep_len(c("a", "b"), samples))
    rownames(sheet) <- rownames(study$data[[1]])
    c(study[c("data", "distributions")], if (constrained) list(covariates = sheet))
  }
}

# `use(prepare(fit), input)` is timed. The fit and `prepare()` are not.
on_fit <- function(input, use, prepare = identity, ...) {
  force(input)
  force(use)
  force(prepare)
  list(
    input = function(papers) {
      arguments <- input(papers)
      list(arguments = arguments, fit = prepare(run_combi(arguments)))
    },
    ours = function(x) use(x$fit, x$arguments),
    ...
  )
}

# Cases -------------------------------------------------------------------------------------------

zhang <- reference("combi-zhang")
constrained <- reference("combi-zhang-constrained")
published <- function(input, speedup) {
  alone(input, scaled = FALSE, rival = original(), goal = list(speedup = speedup))
}
tenfold <- function(input) alone(input, versus = "combi-scale-base", goal = list(speedup = 1 / 12))
beside_mofa <- function(input, factors = 2) {
  alone(input, rival = mofa(factors), goal = list(speedup = 10))
}
large <- simulated(1000, 5000)
larger <- simulated(4000, 5000)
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
resample <- function(fit, ...) combiseq::bootstrapLoadings(fit, seed = 1, n.cores = 1)
share <- function(fit, ...) combiseq::testSharedStructure(fit, seed = 1, n.cores = 1)
place <- function(fit, input) predict(fit, input$data, n.cores = 1)
coordinates <- function(fit) plot(fit, returnCoords = TRUE)
link <- function(drawn) {
  features <- drawn$featureData[[1]]$featNames[1:2]
  combiseq::addLink(drawn, features, samples = rownames(drawn$latentData)[1])
}

# Ways to use `f` on a fit, or on its input.
call_on <- function(f) {
  force(f)
  function(fit, ...) f(fit)
}
show <- function(f) {
  force(f)
  function(fit, ...) utils::capture.output(print(f(fit)))
}
on_device <- function(use) {
  force(use)
  function(...) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    use(...)
  }
}
draw <- function(f) on_device(show(f))
check_trend <- function(fit, input) {
  suppressMessages(combiseq::checkMeanVarTrend(input$data[[1]], n.cores = 1))
}

# A small and a large case of one function.
sizes <- function(name, use, inputs = list(zhang, large), ...) {
  cases <- lapply(inputs, on_fit, use, ...)
  stats::setNames(cases, paste0("fn-", name, c("-small", "-large")))
}
validated <- function(name, use) sizes(name, use, list(zhang, medium), prepare = validate)
resampled <- function(name, use) sizes(name, use, list(zhang, medium), prepare = resample)

by_function <- c(
  list(
    "fn-combi-small" = alone(zhang),
    "fn-combi-large" = alone(simulated(10000, 2000), goal = list(megabytes = 2000)),
    "fn-anova.ordination-small" = on_fit(
      constrained,
      permute,
      rival = five_fits,
      goal = list(speedup = 1)
    ),
    "fn-anova.ordination-large" = on_fit(simulated(200, 1000, constrained = TRUE), permute),
    "fn-simulate_views-small" = list(ours = function(x) simulated(40, 1000)()),
    "fn-simulate_views-large" = list(ours = function(x) large())
  ),
  sizes("crossValidate", validate, list(zhang, medium)),
  sizes("bootstrapLoadings", resample, list(zhang, medium)),
  sizes("testSharedStructure", share),
  sizes("predict.ordination", place),
  sizes("fitted.ordination", call_on(stats::fitted)),
  sizes("residuals.ordination", call_on(stats::residuals)),
  sizes("influence.ordination", call_on(stats::influence)),
  sizes("print.ordination", show(identity)),
  sizes("summary.ordination", show(summary)),
  sizes("tidy.ordination", \(fit, ...) combiseq::tidy(fit, "loadings")),
  sizes("glance.ordination", \(fit, ...) combiseq::glance(fit)),
  sizes("scores.ordination", \(fit, ...) vegan::scores(fit, display = c("sites", "species"))),
  sizes("extractCoords", \(fit, ...) combiseq::extractCoords(fit)),
  sizes("extractData", \(fit, input) combiseq::extractData(input$data)),
  sizes("plot.ordination", draw(plot)),
  sizes("addLink", draw(link), prepare = coordinates),
  sizes("inflPlot", draw(\(fit) combiseq::inflPlot(fit))),
  sizes("convPlot", draw(\(fit) combiseq::convPlot(fit))),
  sizes("contribPlot", draw(\(fit) combiseq::contribPlot(fit))),
  sizes("checkMeanVarTrend", on_device(check_trend)),
  resampled("print.bootstrap", show(identity)),
  resampled("tidy.bootstrap", \(x, ...) combiseq::tidy(x)),
  resampled("glance.bootstrap", \(x, ...) combiseq::glance(x)),
  resampled("plot.bootstrap", draw(plot)),
  validated("print.cross_validation", show(identity)),
  validated("plot.cross_validation", draw(plot))
)

by_target <- list(
  "combi-zhang" = published(zhang, 1000),
  "combi-zhang-constrained" = published(constrained, 400),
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
  "combi-threads-1" = alone(larger, wall = TRUE),
  "combi-threads-2" = alone(
    larger,
    2,
    wall = TRUE,
    two_threads = TRUE,
    versus = "combi-threads-1",
    goal = list(speedup = 1.8)
  ),
  "combi-simd-best" = alone(medium),
  "combi-simd-avx2" = alone(
    medium,
    env = c(COMBISEQ_SIMD = "avx2"),
    versus = "combi-simd-best",
    goal = list(speedup = 0.5)
  )
)

c(by_target, by_function)
