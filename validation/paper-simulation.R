# The simulation of the Com-2seq paper, beside the authors' results.
#
#   Rscript validation/paper-simulation.R [--runs=N] [--fresh] [--saved] [PATTERN ...]

harness <- new.env()
sys.source(file.path("validation", "harness.R"), harness)

cell <- function(overlap, mechanism, fold) {
  run <- function(seed) {
    drawn <- harness$simulate(seed, overlap = overlap, causal = mechanism, fold.change = fold)
    study <- harness$package$prepare_simulated(drawn)
    settings <- \(model) harness$settings(model, seed, if (fold == 1) 1000 else 2000)
    com_p <- harness$package$run_com_p(study, settings("locom"))
    analyses <- list(
      "com2seq" = harness$analyse(study, settings("com2seq")),
      "com-p" = com_p,
      "com-count" = if (overlap == "complete") {
        harness$package$run_com_count(study, settings("locom"))
      },
      "16s" = com_p$parts$amplicon,
      "shotgun" = com_p$parts$shotgun
    )
    t(sapply(analyses[lengths(analyses) > 0], harness$outcome, drawn$truth))
  }
  list(runs = if (fold == 1) 1000 else 400, run = run)
}

# Two fold changes on the steep part of each power curve.
folds <- list(M1 = c(1, 1.6, 2), M2 = c(1, 1.4, 1.6), M3 = c(1, 6, 10))
plan <- data.frame(
  overlap = rep(c("complete", "partial"), each = 9), mechanism = rep(names(folds), each = 3),
  fold = unlist(folds, use.names = FALSE)
)
rownames(plan) <- do.call(paste, c(plan, sep = "-"))
cells <- stats::setNames(do.call(Map, c(cell, plan)), rownames(plan))

paper <- utils::read.delim(harness$shared_path("reference", "paper-simulation.tsv"))
rownames(paper) <- do.call(paste, c(paper[1:4], sep = "-"))
methods <- unique(paper$method)
results <- harness$run_cells("paper-simulation", cells)

compare <- function(measure, column, names) {
  figures <- function(name) {
    ours <- vapply(methods, \(method) harness$estimate(results[[name]], method, measure)[[1]], 0)
    rbind(ours, theirs = paper[paste(name, methods, sep = "-"), column])
  }
  figures <- sapply(intersect(names, names(results)), figures, simplify = FALSE)
  row <- function(name) {
    x <- figures[[name]]
    both <- ifelse(is.na(x[1, ]), "", sprintf("%.3f (%.3f)", x[1, ], x[2, ]))
    c(Cell = name, stats::setNames(both, methods))
  }
  if (length(figures) > 0) {
    gaps <- range(sapply(figures, \(x) x[1, ] - x[2, ]), na.rm = TRUE)
    cat(sprintf("%s: ours (the paper's). Differences %+.3f to %+.3f.\n\n", column, gaps[1], gaps[2]))
    harness$print_table(lapply(names(figures), row))
  }
}

compare("p.global", "global_rejection", rownames(plan)[plan$fold == 1])
compare("p.global", "global_rejection", rownames(plan)[plan$fold > 1])
compare("sensitivity", "sensitivity", rownames(plan)[plan$fold > 1])
compare("fdr", "fdr", rownames(plan)[plan$fold > 1])
