# The tests of differential abundance. An input is a call: the name of a function, and arguments
# that both we and the original accept.

# Runs exactly `permutations`: with `n.rej.stop` that high, the stopping rule is not met.
run_test <- function(package, input, permutations, threads = 1) {
  settings <- list(
    n.perm.max = permutations,
    n.rej.stop = permutations,
    n.cores = threads,
    verbose = FALSE
  )
  result <- do.call(getExportedValue(package, input$fun), modifyList(input$args, settings))
  stopifnot(result$n.perm.completed == permutations)
}

alone <- function(input, permutations = 10000, threads = 1, ...) {
  force(permutations)
  force(threads)
  list(input = input, ours = function(x) run_test("combiseq", x, permutations, threads), ...)
}

# LOCOM fails on fewer than 1,000 permutations.
beside_original <- function(input, speedup, permutations = 10000, package = "LOCOM") {
  force(package)
  rival <- list(
    package = package,
    run = function(x) run_test(package, x, 1000),
    permutations = if (permutations > 1000) c(rival = 1000, ours = permutations)
  )
  alone(input, permutations, rival = rival, goal = list(speedup = speedup))
}

# Inputs ------------------------------------------------------------------------------------------

paper <- function(study) {
  function(papers) list(fun = "Com2seq", args = papers$paper_study(papers$folder, study))
}

reference <- function(name) {
  function(papers) papers$reference_case(name, papers$folder)
}

# `...` goes to simulate_study(). Confounders after the first are noise.
simulated <- function(fun, ..., community = 150, confounders = 1) {
  settings <- list(..., community = community, confounder = confounders > 0, seed = 1)
  force(fun)
  function(papers) {
    study <- do.call(combiseq::simulate_study, settings)
    samples <- study$samples
    trait <- model.matrix(~trait, samples)[, -1, drop = FALSE]
    set.seed(1)
    adjust <- if (confounders > 0) {
      cbind(samples$confounder, matrix(rnorm(nrow(samples) * (confounders - 1)), nrow(samples)))
    }
    variables <- function(table) {
      rows <- match(rownames(table), rownames(samples))
      list(table, unname(trait[rows, ]), adjust[rows, ])
    }
    parts <- lapply(study$tables, variables)
    args <- if (fun == "Com2seq") {
      setNames(c(parts[[1]], parts[[2]]), c("table1", "Y1", "C1", "table2", "Y2", "C2"))
    } else {
      setNames(parts[[1]], c("otu.table", "Y", "C"))
    }
    list(fun = fun, args = c(args, seed = 1))
  }
}

# Every taxon is common enough to pass the filter, so that the work is what the sizes say.
even <- function(fun, taxa, ...) {
  simulated(
    fun,
    ...,
    community = rep(1, taxa),
    causal = seq_len(taxa / 20),
    depth = c(100, 1000) * taxa,
    theta = 0.5 / taxa,
    tau = 0.1 / taxa,
    missing = 0
  )
}

normal_trait <- function(n) qnorm(ppoints(n))

# Cases -------------------------------------------------------------------------------------------

real_studies <- list(
  "com2seq-origins" = beside_original(paper("origins"), 500, 50000),
  "com2seq-diet" = beside_original(paper("diet"), 250),
  "locom-throat-continuous" = beside_original(reference("locom-throat-continuous"), 60),
  "locom2-throat" = beside_original(reference("locom2-throat"), 150, 1000, "LOCOM2"),
  "locom2-origins-shotgun" = beside_original(
    reference("locom2-origins-shotgun"),
    150,
    1000,
    "LOCOM2"
  )
)

designs <- list(
  "continuous" = list(trait = normal_trait(100)),
  "three-levels" = list(trait = gl(3, 1, 100)),
  "five-confounders" = list(confounders = 5),
  "sparse" = list(theta = 0.03, tau = 0.02),
  "n30" = list(n = 30),
  "n1000" = list(n = 1000, community = 50)
)

# The overlap is complete, since the original fails on the small strata of a partial one at n = 30.
design_cases <- function(fun) {
  case <- function(design) beside_original(do.call(simulated, c(fun, design)), 60)
  setNames(lapply(designs, case), paste(tolower(fun), names(designs), sep = "-"))
}

# LinDA does not permute. Each side runs as a user would run it, on the taxa that pass our filter.
run_default <- function(input) {
  fun <- getExportedValue("combiseq", input$fun)
  do.call(fun, modifyList(input$args, list(n.perm.max = NULL, n.cores = 1, verbose = FALSE)))
}

run_linda <- function(input) {
  args <- input$args
  samples <- data.frame(cbind(trait = args$Y, confounder = args$C))
  formula <- paste("~", paste(names(samples), collapse = " + "))
  MicrobiomeStat::linda(
    t(args$otu.table),
    samples,
    formula,
    feature.dat.type = "count",
    prev.filter = 0.2,
    verbose = FALSE
  )
}

beside_linda <- function(input) {
  list(input = input, ours = run_default, rival = list(package = "MicrobiomeStat", run = run_linda))
}

alternatives <- list(
  "linda-throat" = beside_linda(reference("locom-throat")),
  "linda-n1000" = beside_linda(simulated("locom", n = 1000, community = 856))
)

scaled <- function(n = 100, taxa = 100, permutations = 10000, ...) {
  alone(even("Com2seq", taxa, trait = normal_trait(n)), permutations, ...)
}

two_groups <- function(n, taxa, permutations, ...) {
  alone(even("Com2seq", taxa, n = n, confounders = 0), permutations, ...)
}

# A base case, and ten times each of its sizes.
tenfold <- function(label, case, ...) {
  base <- list(...)
  larger <- lapply(names(base), \(size) {
    goal <- list(versus = paste0(label, "-base"), goal = list(speedup = 1 / 12))
    do.call(case, c(replace(base, size, 10 * base[[size]]), goal))
  })
  setNames(c(list(case(...)), larger), paste(label, c("base", names(base)), sep = "-"))
}

scaling <- c(
  tenfold("scale-continuous", scaled, n = 100, taxa = 100, permutations = 10000),
  tenfold("scale-two-groups", two_groups, n = 200, taxa = 100, permutations = 10000),
  tenfold("scale-large", scaled, n = 1000)
)

machine <- list(
  "threads-1" = scaled(200, 500, wall = TRUE),
  "threads-2" = scaled(
    200,
    500,
    threads = 2,
    wall = TRUE,
    two_threads = TRUE,
    versus = "threads-1",
    goal = list(speedup = 1.8)
  ),
  "simd-avx2" = scaled(
    200,
    500,
    env = c(COMBISEQ_SIMD = "avx2"),
    versus = "threads-1",
    goal = list(speedup = 0.5)
  ),
  "memory-2000-by-5000" = list(
    input = even("locom", 5000, n = c(1000, 1000), confounders = 0),
    ours = run_default,
    goal = list(megabytes = 2000)
  )
)

r_share <- function(fun) {
  input <- simulated(fun, overlap = "partial")
  alone(input, 1000, without_core = TRUE, goal = list(seconds = 0.01))
}

c(
  real_studies,
  design_cases("locom"),
  design_cases("Com2seq"),
  alternatives,
  scaling,
  machine,
  list("r-share-locom" = r_share("locom"), "r-share-com2seq" = r_share("Com2seq"))
)
