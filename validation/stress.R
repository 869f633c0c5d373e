# Error rates under default settings, on designs that real studies have.
#
#   Rscript validation/stress.R [--runs=N] [--fresh] [--saved] [PATTERN ...]

harness <- new.env()
sys.source(file.path("validation", "harness.R"), harness)

# Designs ------------------------------------------------------------------------------------------

# A design has `draw(seed, fold)`, and the methods to run. Those of one table take the first.
# `settings(seed)` gives arguments of simulate_study() that are drawn anew for each data set.
simulated <- function(..., settings = \(seed) NULL, methods = c("locom", "com2seq")) {
  fixed <- list(...)
  draw <- function(seed, fold) {
    set.seed(seed)
    do.call(harness$simulate, c(list(seed, fold.change = fold), fixed, settings(seed)))
  }
  list(draw = draw, methods = methods)
}

# Real tables, with the labels shuffled. Under M1 up to 20 taxa with a mean share above 0.005 lose
# reads at random in the controls, which plants the fold change and keeps the data's own noise.
# The cases, who are 47 of ORIGINS's 152, keep one read in `shallower`.
real <- function(study, shallower = 1, methods = c("locom", "com2seq")) {
  papers <- new.env()
  delayedAssign("original", {
    sys.source(harness$shared_path("reference", "cases.R"), papers)
    papers$paper_study(harness$shared_path(), study, overlap = TRUE)
  })
  draw <- function(seed, fold) {
    set.seed(seed)
    tables <- list(amplicon = original$table1, shotgun = original$table2)
    trait <- sample(original$Y1)
    share <- Reduce(`+`, lapply(tables, \(x) colMeans(x / rowSums(x)))) / 2
    causal <- if (fold != 1) utils::head(sample(names(which(share > 0.005))), 20)
    plant <- function(x) {
      counts <- x[trait == 0, causal]
      x[trait == 0, causal] <- stats::rbinom(length(counts), counts, 1 / fold)
      if (shallower > 1) {
        counts <- x[trait == 1, ]
        x[trait == 1, ] <- stats::rbinom(length(counts), counts, 1 / shallower)
      }
      x
    }
    list(
      tables = lapply(tables, plant),
      samples = data.frame(trait, row.names = rownames(tables$amplicon)),
      truth = data.frame(taxon = names(share), causal = names(share) %in% causal)
    )
  }
  list(draw = draw, methods = methods)
}

# 40 subjects with one to six samples, each of which is in one table or both.
uneven_subjects <- function(trait) {
  function(seed) {
    subject <- rep(1:40, sample(6, 40, replace = TRUE, prob = c(4, 3, 2, 1, 1, 1)))
    pattern <- sample(3, length(subject), replace = TRUE, prob = c(2, 1, 1))
    list(subject = subject, trait = trait(subject), overlap = cbind(pattern != 3, pattern != 2))
  }
}

# A confounder that explains three quarters of the trait's variance, and triples five taxa per unit.
strong_confounder <- function(seed) list(confounder = rep(0:1, each = 50) + runif(100, -0.5, 0.5))

# Log-normal, with the standard deviation of a trait of two equal groups.
skewed_trait <- function(seed) list(trait = as.vector(scale(rlnorm(100))) / 2)

case_rates <- rep(rep(0:1, 4), c(20, 5, 15, 10, 10, 15, 5, 20))

designs <- list(
  "n20" = simulated(n = 20),
  "groups-10-90" = simulated(n = c(10, 90)),
  "depth-3-one" = simulated(depth.ratio = c(3, 1), methods = "com2seq"),
  "depth-3-both" = simulated(depth.ratio = 3),
  "depth-10-one" = simulated(depth.ratio = c(10, 1), methods = "com2seq"),
  "depth-10-both" = simulated(depth.ratio = 10),
  "three-levels" = simulated(trait = gl(3, 33)),
  "relative" = simulated(relative = TRUE),
  "three-a-subject" = simulated(trait = rep(0:1, each = 51), subject = rep(1:34, each = 3)),
  "pairs" = simulated(trait = rep(0:1, 50), subject = rep(1:50, each = 2)),
  "origins" = real("origins"),
  "diet" = real("diet"),
  "confounder" = simulated(settings = strong_confounder, confounder.fold = 3),
  "skewed" = simulated(settings = skewed_trait),
  "batches" = simulated(trait = case_rates, batch = gl(4, 25))
)

uneven <- list(
  "uneven-between" = simulated(settings = uneven_subjects(\(subject) subject %% 2)),
  "uneven-within" = simulated(settings = uneven_subjects(\(subject) seq_along(subject) %% 2))
)

# Around the depth guard's thresholds: for equal groups, and for a smaller group that is shallower.
near_threshold <- list(
  "depth-1.5" = simulated(depth.ratio = 1.5),
  "depth-1.8" = simulated(depth.ratio = 1.8),
  "depth-2" = simulated(depth.ratio = 2)
)
shallow_cases <- lapply(c(1.25, 1.5, 2, 10), real, study = "origins")
names(shallow_cases) <- paste0("origins-depth-", c(1.25, 1.5, 2, 10))

# Cells --------------------------------------------------------------------------------------------

cell <- function(design, fold, runs, permutations, ...) {
  force(design)
  run <- function(seed) {
    drawn <- design$draw(seed, fold)
    study <- harness$package$prepare_simulated(drawn)
    test <- function(model) {
      tested <- if (model == "com2seq") study else harness$package$keep_tables(study, "amplicon")
      analysis <- harness$analyse(tested, harness$settings(model, seed, permutations, ...))
      harness$outcome(analysis, drawn$truth)
    }
    t(sapply(design$methods, test))
  }
  list(runs = runs, run = run)
}

grid <- function(designs, suffix = "", runs = c(1000, 300), ...) {
  pair <- function(design) {
    list(null = cell(design, 1, runs[1], 1000, ...), effect = cell(design, 2, runs[2], 2000, ...))
  }
  do.call(c, stats::setNames(lapply(designs, pair), paste0(names(designs), suffix)))
}

some <- designs[c("n20", "groups-10-90", "depth-10-both", "pairs", "origins")]
cells <- c(
  grid(designs),
  grid(c(uneven, near_threshold, shallow_cases), runs = c(400, 150)),
  grid(
    c(designs["depth-10-both"], shallow_cases[3:4]),
    "-unguarded",
    c(200, 100),
    balance.depth = FALSE
  ),
  grid(lapply(some, utils::modifyList, list(methods = "locom2")), "-locom2", c(200, 100))
)

# Report -------------------------------------------------------------------------------------------

report <- function(name, results) {
  null <- results[[paste0(name, ".null")]]
  effect <- results[[paste0(name, ".effect")]]
  lapply(rownames(if (is.null(null)) effect else null), \(method) {
    means <- \(result, measures) sapply(measures, \(x) harness$estimate(result, method, x)[[1]])
    # Com-2seq has three global tests, and each must hold.
    level <- means(null, c("p.global", if (method == "com2seq") c("p.count", "p.equal")))
    fdr <- harness$estimate(effect, method, "fdr")
    bound <- 0.02 + harness$settings(method, 1, 1)$fdr.nominal
    fails <- c(level = any(level > 0.07), FDR = fdr[["mean"]] - 2 * fdr[["se"]] > bound)
    rates <- harness$decimals(means(effect, c("sensitivity", "thinned", "replaced", "lopsided")), 2)
    c(
      Design = name,
      Test = method,
      `Data sets` = paste(max(dim(null)[3], 0), "+", max(dim(effect)[3], 0)),
      Level = toString(harness$decimals(level[!is.na(level)])),
      `FDR (SE)` = harness$with_error(fdr),
      Sensitivity = rates[[1]],
      Guards = toString(rates[-1][nzchar(rates[-1])]),
      Fails = toString(names(which(fails)))
    )
  })
}

results <- harness$run_cells("stress", cells)
chosen <- unique(sub("\\.(null|effect)$", "", names(results)))
harness$print_table(do.call(c, lapply(chosen, report, results)))
