# Error rates of the published tests under default settings, on every design of designs.R, and on
# those of hard-designs.R that have clusters.
#
#   Rscript validation/stress.R [--runs=N] [--fresh] [--saved] [PATTERN ...]
#
# A cell is named by its design, its test, and whether it has effects: `n20.locom2.null`.

harness <- new.env()
sys.source(file.path("validation", "harness.R"), harness)
studies <- new.env()
for (file in c("designs.R", "hard-designs.R")) {
  sys.source(file.path("validation", file), studies)
}

designs <- c(
  studies$scoreboard_designs(),
  studies$stress_designs(),
  studies$hard_designs()[c("matched-1-4", "one-visit")]
)

# `locom` is com_seq() where there are several tables. locom2() takes the first.
nominal <- c(locom = 0.2, locom2 = 0.1)

# Cells --------------------------------------------------------------------------------------------

run_test <- function(study, test, seed, permutations) {
  joins <- test == "locom" && length(study$tables) > 1
  suppressWarnings(getExportedValue("combiseq", if (joins) "com_seq" else test)(
    if (joins) study$tables else study$tables[[1]],
    Y = ~trait,
    C = study$adjust,
    data = study$samples,
    cluster = study$cluster,
    strata = study$strata,
    seed = seed,
    n.perm.max = permutations,
    n.cores = 1,
    verbose = FALSE
  ))
}

# Seeds under 10,000 were used in developing the safeguards.
cell <- function(design, test, null, runs = if (null) 300 else 150, first = 10000) {
  run <- function(i) {
    study <- designs[[design]](first + i, null)
    result <- run_test(study, test, first + i, if (null) 1000 else 2000)
    rbind(test = harness$outcome(result$analysis, study$causal))
  }
  list(runs = runs, run = run)
}

grid <- expand.grid(
  null = c(FALSE, TRUE),
  test = names(nominal),
  design = names(designs),
  stringsAsFactors = FALSE
)
same_null <- studies$same_null(designs)
grid <- grid[!grid$null | grid$design %in% same_null, ]
rownames(grid) <- with(grid, paste(design, test, ifelse(null, "null", "effect"), sep = "."))
cells_of <- \(grid) stats::setNames(do.call(Map, c(cell, grid)), rownames(grid))

fails <- function(result, name) {
  if (grid[name, "null"]) {
    return(harness$estimate(result, "test", "p.global")[["mean"]] > 0.07)
  }
  fdr <- harness$estimate(result, "test", "fdr")
  fdr[["mean"]] - 2 * fdr[["se"]] > nominal[[grid[name, "test"]]] + 0.02
}

arguments <- commandArgs(trailingOnly = TRUE)
results <- harness$run_cells("stress", cells_of(grid), arguments)

# A valid test fails a cell now and then, so three times as many fresh data sets decide.
failed <- grid[names(results)[mapply(fails, results, names(results))], ]
again <- if (nrow(failed) > 0 && !any(startsWith(arguments, "--runs"))) {
  larger <- cbind(failed, runs = ifelse(failed$null, 900, 450), first = 20000)
  harness$run_cells("stress-again", cells_of(larger), grep("^--", arguments, value = TRUE))
}

# Report -------------------------------------------------------------------------------------------

report <- function(design, test) {
  names <- paste(c(same_null[[design]], design), test, c("null", "effect"), sep = ".")
  decisive <- c(again, results)[names]
  rate <- \(k, measure) harness$estimate(decisive[[k]], "test", measure)
  acted <- sapply(c("depth", "reference", "centre"), \(x) rate(2, x)[["mean"]])
  data.frame(
    design,
    test,
    nominal = nominal[[test]],
    level = rate(1, "p.global")[["mean"]],
    fdr = rate(2, "fdr")[["mean"]],
    fdr.se = rate(2, "fdr")[["se"]],
    sensitivity = rate(2, "sensitivity")[["mean"]],
    safeguard = as.list(acted),
    run.again = any(names %in% names(again)),
    valid = !any(mapply(fails, decisive, names))
  )
}

chosen <- unique(grid[names(results), c("design", "test")])
harness$report_rows(do.call(rbind, do.call(Map, c(report, chosen))), "stress")
