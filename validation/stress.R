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
real <- function(study) {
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
      x
    }
    list(
      tables = lapply(tables, plant),
      samples = data.frame(trait, row.names = rownames(tables$amplicon)),
      truth = data.frame(taxon = names(share), causal = names(share) %in% causal)
    )
  }
  list(draw = draw, methods = c("locom", "com2seq"))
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
shallow <- c(amplicon = 1e3, shotgun = 1e4)

designs <- list(
  "n20" = simulated(n = 20),
  "groups-10-90" = simulated(n = c(10, 90)),
  "depth-3-one" = simulated(depth.ratio = c(3, 1), methods = "com2seq"),
  "depth-3-both" = simulated(depth.ratio = 3),
  "depth-10-one" = simulated(depth.ratio = c(10, 1), methods = "com2seq"),
  "depth-10-both" = simulated(depth.ratio = 10),
  "depth-10-shallow" = simulated(depth = shallow, depth.ratio = 10),
  "depth-1.5" = simulated(depth.ratio = 1.5),
  "depth-1.8" = simulated(depth.ratio = 1.8),
  "depth-2" = simulated(depth.ratio = 2),
  "depth-1.8-shallow" = simulated(depth = shallow, depth.ratio = 1.8),
  "three-levels" = simulated(trait = gl(3, 33)),
  "relative" = simulated(relative = TRUE),
  "three-a-subject" = simulated(trait = rep(0:1, each = 51), subject = rep(1:34, each = 3)),
  "pairs" = simulated(trait = rep(0:1, 50), subject = rep(1:50, each = 2)),
  "uneven-between" = simulated(settings = uneven_subjects(\(subject) subject %% 2)),
  "uneven-within" = simulated(settings = uneven_subjects(\(subject) seq_along(subject) %% 2)),
  "batches" = simulated(trait = case_rates, batch = gl(4, 25)),
  "origins" = real("origins"),
  "diet" = real("diet"),
  "confounder" = simulated(settings = strong_confounder, confounder.fold = 3),
  "skewed" = simulated(settings = skewed_trait)
)

# Cells --------------------------------------------------------------------------------------------

cell <- function(design, fold, runs, permutations, ...) {
  force(design)
  run <- function(seed) {
    drawn <- design$draw(seed, fold)
    study <- harness$prepare(drawn)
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

by_locom2 <- lapply(designs, utils::modifyList, list(methods = "locom2"))
cells <- c(
  grid(designs),
  grid(designs[grep("^depth-(3|10)-[bs]", names(designs))], "-unguarded", c(200, 100),
    balance.depth = FALSE
  ),
  grid(by_locom2[c("n20", "groups-10-90", "depth-10-both", "pairs", "origins")], "-locom2",
    runs = c(200, 100)
  )
)

# Report -------------------------------------------------------------------------------------------

report <- function(name, results) {
  null <- results[[paste0(name, ".null")]]
  effect <- results[[paste0(name, ".effect")]]
  lapply(rownames(if (is.null(null)) effect else null), \(method) {
    level <- harness$estimate(null, method, "rejected")[["mean"]]
    fdr <- harness$estimate(effect, method, "fdr")
    bound <- 0.02 + harness$settings(method, 1, 1)$fdr.nominal
    holds <- c(level = level <= 0.07, FDR = fdr[["mean"]] - 2 * fdr[["se"]] <= bound)
    rate <- \(measure) harness$decimals(harness$estimate(effect, method, measure)[["mean"]], 2)
    c(
      Design = name, Test = method, Level = harness$decimals(level),
      `FDR (SE)` = harness$with_error(fdr), Sensitivity = rate("sensitivity"),
      Thinned = rate("thinned"), Fails = toString(names(which(!holds)))
    )
  })
}

results <- harness$run_cells("stress", cells)
names <- unique(sub("\\.(null|effect)$", "", names(results)))
harness$print_table(do.call(c, lapply(names, report, results)))
