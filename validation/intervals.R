# The coverage of tidy()'s 95% intervals, and the level of the large-sample test.
#
#   Rscript validation/intervals.R [--runs=N] [--fresh] [--saved] [PATTERN ...]

harness <- new.env()
sys.source(file.path("validation", "harness.R"), harness)

# `steps` is the share of a taxon's effect that each term of the trait has.
cell <- function(fold, ..., steps = 1) {
  design <- list(fold.change = fold, ...)
  run <- function(seed) {
    drawn <- do.call(harness$simulate, c(seed = seed, design))
    study <- harness$package$prepare_simulated(drawn)
    measure <- function(model) {
      tested <- if (model == "com2seq") study else harness$package$keep_tables(study, "amplicon")
      # Of several weightings, the permutations choose the one whose interval is given.
      permute <- model == "com2seq"
      settings <- harness$settings(model, seed, 1000, jackknife = TRUE, permute = permute)
      analysis <- harness$analyse(tested, settings)
      rows <- harness$package$new_abundance_result(list(analysis))$findings
      rows <- rows[!rows$joint, ]
      # The median taxon has no effect, since most have none.
      effect <- drawn$truth$effect[match(rows$taxon, drawn$truth$taxon)] * steps
      covers <- rows$conf.low <= effect & effect <= rows$conf.high
      is_null <- analysis$taxa %in% drawn$truth$taxon[!drawn$truth$causal]
      rejects <- rowMeans(analysis$p.asymptotic[, is_null, drop = FALSE] < 0.05, na.rm = TRUE)
      c(
        cover.all = mean(covers, na.rm = TRUE),
        cover.causal = mean(covers[effect != 0], na.rm = TRUE),
        null.rejected.first.weights = rejects[[1]],
        null.rejected.last.weights = rejects[[length(rejects)]],
        no.interval = mean(is.na(covers))
      )
    }
    t(sapply(c("locom", "com2seq", "locom2"), measure))
  }
  list(runs = 100, run = run)
}

designs <- list(
  "complete" = list(),
  "partial" = list(overlap = "partial"),
  "three-levels" = list(trait = gl(3, 1, 100), steps = c(0.5, 1)),
  "three-a-subject" = list(trait = rep(0:1, each = 51), subject = rep(1:34, each = 3)),
  "pairs" = list(trait = rep(0:1, 50), subject = rep(1:50, each = 2))
)
cells <- lapply(designs, \(design) do.call(cell, c(2, design)))

harness$report_cells(harness$run_cells("intervals", cells), "intervals")
