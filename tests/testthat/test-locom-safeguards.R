# Twenty taxa in two tables, of which the first is the usual reference.
small_study <- function(n, causal, ...) {
  simulate_study(
    n,
    community = c(30, 20:2),
    causal = causal,
    missing = 0,
    bias.sd = 0,
    seed = 1,
    theta = 0.002,
    tau = 0.002,
    ...
  )
}

joint <- function(study, ..., verbose = FALSE) {
  com_seq(
    study$tables,
    ~trait,
    data = study$samples,
    seed = 1,
    n.perm.max = 500,
    ...,
    verbose = verbose
  )
}

test_that("a reference that goes with the trait is replaced, unless it is asked for", {
  study <- small_study(60, causal = 1:3, fold.change = 3)
  expect_match(said(result <- joint(study, verbose = TRUE)), "the usual one, \"taxon01\"")
  expect_false(names(result$ref.taxon) %in% study$truth$taxon[1:3])
  expect_identical(result$analysis$passed.over, "taxon01")
  expect_match(printed(result), "the usual reference, taxon01")
  named <- joint(study, ref.taxon = names(result$ref.taxon))
  expect_identical(result$p.taxa.omni, named$p.taxa.omni)
  expect_named(joint(study, ref.taxon = "taxon01")$ref.taxon, "taxon01")
  expect_named(joint(study, safeguards = FALSE)$ref.taxon, "taxon01")
})

test_that("a small change in the reference matters only in a small study", {
  reference <- \(...) names(joint(small_study(...))$ref.taxon)
  expect_identical(reference(20, causal = 19:20, fold.change = 3), "taxon01")
  expect_identical(reference(60, causal = 1, fold.change = 1.6), "taxon01")
  expect_false(reference(40, causal = 1, fold.change = 1.6) == "taxon01")
})

test_that("the reference is well measured in every table", {
  # Every common taxon varies by more than its mean, so the published rule takes the rarest.
  withr::local_seed(1)
  tables <- lapply(c(a = 0, b = 30, c = 60), \(first) {
    counts <- cbind(matrix(rpois(600, 100 * rlnorm(600, sdlog = 2)), 30), 0)
    counts[1:10, 21] <- first == 0
    structure(counts, dimnames = list(first + 1:30, paste0("t", 1:21)))
  })
  reference <- function(...) {
    result <- example_result(tables = tables, Y = setNames(1:90 %% 2, 1:90), data = NULL, ...)
    names(result$ref.taxon)
  }
  expect_identical(reference(safeguards = FALSE), "t21")
  expect_false(reference() == "t21")
})

test_that("a bloom at unchanged depth does not make the other taxa seem to change", {
  group <- rep(0:1, each = 40)
  withr::local_seed(1)
  shares <- c(0.3, 0.7 * proportions(exp(-(1:60) / 7)))
  sample_of <- \(fold) rmultinom(1, 3000, shares * c(fold, rep(1, 60)) * rgamma(61, 2))
  counts <- t(sapply(30^group, sample_of))
  run <- \(...) locom2(counts, group, verbose = FALSE, n.cores = 1, ...)
  expect_gt(length(run(safeguards = FALSE)$detected.otu.Wald), 8)
  expect_identical(run()$detected.otu.Wald, "Taxon1")
  expect_gt(run()$analysis$depth, 4)
})

test_that("shares are thinned as their counts would be", {
  group <- rep(0:1, c(45, 15))
  counts <- at_depths(ifelse(group == 1, 300, 3000), 40)
  counts[, 40] <- 1
  tested <- function(table) {
    analysis <- amplicon_result(table = table, Y = group, data = NULL)$analysis
    list(analysis$depth, proportions(analysis$study$tables[[1]], 1))
  }
  expect_equal(tested(counts)[[1]][[1]], 10, tolerance = 0.2)
  for (total in c(1, 100, 1e6)) {
    expect_equal(tested(total * proportions(counts, 1)), tested(counts))
  }
})

test_that("taxa that did not change are not detected because many others rose", {
  study <- simulate_study(
    200,
    community = rep(1, 40),
    causal = 1:17,
    missing = 0,
    depth = 1e4,
    theta = 0.002,
    tau = 0,
    seed = 1
  )
  run <- \(table = study$tables[[1]], ...) {
    amplicon_result(table = table, Y = study$samples$trait, data = NULL, ref.taxon = "taxon40", ...)
  }
  causal <- study$truth$taxon[study$truth$causal]
  result <- run()
  expect_true(all(causal %in% intersect(result$detected.otu, result$analysis$lopsided)))
  expect_lt(length(setdiff(result$detected.otu, causal)), 5)
  typical <- \(x) mean(x$effect.size[, !colnames(x$effect.size) %in% causal])
  expect_lt(typical(run(safeguards = FALSE)), -0.03)
  expect_lt(abs(typical(result)), 0.015)
  expect_equal(median(result$effect.size[, causal]), log(2), tolerance = 0.05)
  expect_match(printed(result), "median is taken without")

  # The others' tests are those of a table without the taxa that were set aside.
  kept <- union(setdiff(result$analysis$taxa, result$analysis$lopsided), "taxon40")
  without <- run(result$analysis$study$tables[[1]][, kept], safeguards = FALSE)
  expect_equal(result$p.otu[, kept], without$p.otu[1, ], tolerance = 0.01)
})

test_that("changes both ways leave the published test alone", {
  study <- simulate_study(
    community = rep(1, 40),
    causal = 1:16,
    fold.change = c(2, 1 / 2),
    depth = 1e4,
    seed = 1
  )
  run <- \(...) {
    amplicon_result(table = study$tables[[1]], Y = study$samples$trait, data = NULL, ...)
  }
  expect_gt(length(run()$detected.otu), 8)
  expect_identical(run()$p.otu, run(ref.taxon = run()$analysis$reference, safeguards = FALSE)$p.otu)
  expect_match(printed(run(safeguards = FALSE)), "as published")
})

test_that("absence from a small group is worth about its chance, whatever the others do", {
  group <- rep(0:1, c(6, 54))
  counts <- at_depths(rep(1000, 60), 12)
  counts[, 1] <- ifelse(group == 0, 100, 900)
  counts <- cbind(counts, rare = replace(numeric(60), 7:21, 3))
  p <- \(...) locom2(counts, group, ref.taxon = "t2", verbose = FALSE, ...)$p.otu.perm[[13]]
  expect_lt(p(safeguards = FALSE), 0.01)
  expect_gt(p(), choose(45, 6) / choose(60, 6) / 2)
})

test_that("a taxon that many samples lack does not become the reference", {
  study <- simulate_study(
    trait = rep(1:34, each = 3) %% 2,
    subject = rep(1:34, each = 3),
    community = 150,
    seed = 1
  )
  analysis <- joint(study, cluster = ~subject)$analysis
  presence <- \(taxon) min(sapply(study$tables, \(x) mean(x[, taxon] > 0)))
  expect_lt(min(sapply(analysis$references[1:6], presence)), 0.5)
  expect_false(analysis$reference == analysis$references[1])
  expect_gte(presence(analysis$reference), 0.9)
})

test_that("a small difference in depth is balanced only if the shallow group is the smaller", {
  thinned <- function(n, ratio) {
    group <- rep(0:1, n)
    result <- locom(at_depths(1e4 * ratio^group), group, permute = FALSE, verbose = FALSE)
    length(result$analysis$depth) > 0
  }
  expect_true(thinned(c(40, 160), 1.3))
  expect_false(thinned(c(150, 50), 1.3))
  expect_false(thinned(c(100, 100), 1.3))
  expect_true(thinned(c(150, 50), 1.6))
})

test_that("depths are balanced in a table that lacks a level, and within pairs", {
  group <- setNames(gl(3, 1, 60), paste0("s", 1:60))
  deep <- at_depths(ifelse(group == 2, 1e5, 1000))[group != 3, ]
  tables <- list(a = at_depths(rep(1000, 60)), b = deep)
  result <- example_result(tables = tables, Y = group, data = NULL)
  expect_equal(result$analysis$depth, c(b = 100), tolerance = 0.1)

  subject <- rep(1:12, each = 2)
  paired <- at_depths(round(exp(6 + subject / 2)) * c(1, 3))
  result <- amplicon_result(table = paired, Y = rep(0:1, 12), cluster = subject, data = NULL)
  expect_equal(unname(result$analysis$depth), 3, tolerance = 0.1)
})

test_that("a shallow level costs the other pairs nothing, and prevalences are as measured", {
  group <- factor(rep(c("a", "b", "shallow"), c(20, 20, 15)))
  counts <- at_depths(ifelse(group == "shallow", 100, 50000))
  result <- amplicon_result(table = counts, Y = group, data = NULL)
  rows <- tidy(result)
  expect_lt(length(unique(rows$taxon)), 20)
  expect_equal(rows$prevalence, unname(colMeans(counts > 0)[rows$taxon]))

  pair <- pairwise_contrasts(result, n.cores = 1, verbose = FALSE)$analyses[[1]]
  alone <- amplicon_result(
    table = counts[1:40, ],
    Y = group[1:40],
    ref.taxon = pair$reference,
    data = NULL
  )
  expect_equal(pair$effect, alone$analysis$effect)
})

test_that("the choice of reference does not depend on the seed", {
  tables <- lapply(on_shared_samples(), \(x) x[c(1:10, 51:60), ])
  effects <- function(seed) {
    sheet <- example_study$samples
    com_seq(tables, ~group, data = sheet, seed = seed, n.perm.max = 1, verbose = FALSE)
  }
  effects <- lapply(1:6, \(seed) effects(seed)$effect.size.we)
  expect_length(unique(effects), 1)
})

test_that("when a quarter of the taxa change, the best measured have no say in a fragile median", {
  p <- replace(rep(0.5, 24), 2 * 1:6, 0.001)
  screen <- list(p = p, steady = p > 0.05, presence = 24:1 / 24, misled = 0, shift_p = 1)
  expect_identical(set_aside(screen, 1:24, fragile = TRUE), c(1:8, 10L, 12L))
  expect_null(set_aside(screen, 1:24, fragile = FALSE))
})
