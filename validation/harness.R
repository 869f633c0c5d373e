# Runs the cells of a simulation study, and summarises them.
#
# A cell is a list of `runs`, the number of data sets, and `run(seed)`, which draws one data set and
# returns a matrix of outcomes: methods by measures. The scripts that use this take:
#   PATTERN    regular expressions that choose cells by name; by default, all
#   --runs=N   at most N data sets a cell
#   --fresh    start again, and do not resume from validation/cache
#   --saved    run nothing, and report on what is saved
# Data sets run on two cores, or on as many as the environment variable MC_CORES says.

package <- asNamespace("combiseq")
`%||%` <- package$`%||%`

sys.source(file.path("validation", "results.R"), environment())

public <- new.env()
sys.source(file.path("validation", "data.R"), public)
shared_path <- public$shared_path
throat <- public$throat_means()

simulate <- function(seed, ...) {
  combiseq::simulate_study(..., community = throat, seed = seed, n.cores = 1)
}

# Running ------------------------------------------------------------------------------------------

# Runs the cells that the command line chooses. Returns, for each, methods x measures x data sets.
run_cells <- function(study, cells, arguments = commandArgs(trailingOnly = TRUE)) {
  is_option <- startsWith(arguments, "--")
  stopifnot("Unknown option" = grepl("^--(fresh|saved|ours|runs=[0-9]+)$", arguments[is_option]))
  most <- min(as.numeric(sub("--runs=", "", grep("^--runs=", arguments, value = TRUE))), Inf)
  patterns <- if (all(is_option)) "" else arguments[!is_option]
  chosen <- lapply(patterns, grep, names(cells), value = TRUE)
  if (any(lengths(chosen) == 0)) {
    stop("No cell matches ", toString(patterns[lengths(chosen) == 0]), ".", call. = FALSE)
  }
  folder <- file.path("validation", "cache", study)
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  results <- lapply(stats::setNames(nm = unique(unlist(chosen))), \(name) {
    file <- file.path(folder, paste0(name, ".rds"))
    done <- if (file.exists(file) && !"--fresh" %in% arguments) readRDS(file)
    runs <- min(cells[[name]]$runs, most, if ("--saved" %in% arguments) length(done))
    simplify2array(resume(cells[[name]]$run, done, runs, file), except = NULL)
  })
  results[lengths(results) > 0]
}

# Data set i has seed i, so a pilot is the start of the full run.
resume <- function(run, done, runs, file) {
  started <- proc.time()
  before <- length(done)
  while (length(done) < runs) {
    done <- c(done, on_cores(seq(length(done) + 1, min(length(done) + 100, runs)), run))
    saveRDS(done, paste0(file, ".part"))
    file.rename(paste0(file, ".part"), file)
  }
  if (runs > before) {
    seconds <- (proc.time() - started)[["elapsed"]]
    message(sprintf("%s: %d data sets in %.0f s", basename(file), runs - before, seconds))
  }
  done[seq_len(runs)]
}

# mclapply() gives a worker's error as its result, and NULL if the worker died.
on_cores <- function(seeds, run) {
  outcomes <- parallel::mclapply(seeds, run)
  for (failed in Filter(\(x) is.null(x) || inherits(x, "try-error"), outcomes)) {
    stop("A data set has no outcome. ", failed, call. = FALSE)
  }
  outcomes
}

# Testing ------------------------------------------------------------------------------------------

# The defaults of locom(), Com2seq() or locom2().
settings <- function(model, seed, permutations, jackknife = FALSE, ...) {
  is_locom2 <- model == "locom2"
  package$test_settings(
    model,
    fdr.nominal = if (is_locom2) 0.1 else 0.2,
    seed = seed,
    n.rej.stop = 100,
    n.cores = 1,
    n.perm.max = if (is_locom2) 1000 else permutations,
    filter.thresh = if (!is_locom2) 0.2,
    verbose = FALSE,
    jackknife = jackknife,
    ...
  )
}

analyse <- function(study, settings) {
  name <- c(locom = "locom", locom2 = "locom2", com2seq = "com_seq")[[settings$model]]
  package$run_method(name, study, settings)
}

# The reported test's global p-value and scores, each weighting's, and which safeguards acted.
outcome <- function(analysis, causal) {
  test <- package$reported_test(analysis)
  detected <- analysis$taxa[test$q < analysis$settings$fdr.nominal]
  c(
    p.global = test$global,
    p.count = analysis$tests$count$global %||% NA,
    p.equal = analysis$tests$equal$global %||% NA,
    sensitivity = mean(causal %in% detected),
    fdr = sum(!detected %in% causal) / max(length(detected), 1),
    depth = length(analysis$depth) > 0,
    reference = !is.null(analysis$passed.over),
    centre = length(analysis$lopsided) > 0
  )
}
