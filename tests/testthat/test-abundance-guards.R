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

test_that("a small study's reference is replaced if it goes with the trait", {
  study <- small_study(20, causal = 1:3, fold.change = 3)
  messages <- capture_messages(result <- joint(study, verbose = TRUE))
  expect_match(messages, "may go with", all = FALSE)
  expect_false(names(result$ref.taxon) %in% study$truth$taxon[1:3])
  named <- joint(study, ref.taxon = names(result$ref.taxon))
  expect_identical(result$p.taxa.omni, named$p.taxa.omni)
  expect_named(joint(study, ref.taxon = "taxon01")$ref.taxon, "taxon01")
})

test_that("the usual reference stays if it is steady, or the study is large, or has one table", {
  expect_named(joint(small_study(20, causal = 19:20, fold.change = 3))$ref.taxon, "taxon01")
  expect_named(joint(small_study(60, causal = 1, fold.change = 3))$ref.taxon, "taxon01")
  alone <- small_study(20, causal = 1, fold.change = 3, depth = 1e4)
  expect_named(joint(alone)$ref.taxon, "taxon01")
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

test_that("effective units count clusters, and follow the smaller group", {
  units <- \(trait, cluster = NULL) {
    effective_units(cbind(trait), matrix(0, length(trait), 0), cluster)
  }
  expect_equal(units(rep(0:1, 30)), 60)
  expect_equal(units(rep(0:1, each = 30), cluster = gl(20, 3)), 20)
  expect_equal(units(rep(0:1, c(10, 90))), 9^2 / (10 * 0.9^4 + 90 * 0.1^4))
})

test_that("taxa that did not change are not detected because many others rose", {
  study <- simulate_study(
    200,
    community = rep(1, 40),
    causal = 1:19,
    missing = 0,
    depth = 1e4,
    theta = 0.002,
    tau = 0,
    seed = 1
  )
  test <- function(x, ...) {
    locom(x, study$samples$trait, seed = 1, n.perm.max = 1000, ref.taxon = "taxon40", ...)
  }
  counts <- study$tables[[1]]
  expect_message(result <- test(counts), "change the same way")
  causal <- study$truth$taxon[study$truth$causal]
  plain <- fit_and_permute(
    result$analysis[c("study", "design", "taxa", "reference")],
    settings = result$analysis$settings
  )
  expect_setequal(result$analysis$lopsided, causal)
  expect_gt(sum(plain$tests$count$q[-(1:19)] < 0.2), 5)
  expect_lt(length(setdiff(result$detected.otu, causal)), 4)
  expect_true(all(causal %in% result$detected.otu))
  expect_identical(result$analysis$effect, plain$effect)
  expect_identical(result$p.global, plain$tests$count$global)

  fell <- result$effect.size < 0
  without <- test(counts[, -(1:19)], balance.depth = FALSE)$p.otu[, colnames(fell)[fell]]
  expect_equal(result$p.otu[fell], pmax(plain$tests$count$p[fell], without))
})

test_that("changes both ways leave the p-values alone", {
  study <- simulate_study(
    community = rep(1, 40),
    causal = 1:16,
    fold.change = c(2, 1 / 2),
    depth = 1e4,
    seed = 1
  )
  result <- locom(study$tables[[1]], study$samples$trait, seed = 1, n.perm.max = 1000)
  expect_gt(length(result$detected.otu), 8)
  expect_null(result$analysis$lopsided)
})

test_that("a small difference in depth is balanced only if the shallow group is the smaller", {
  thinned <- function(n, ratio) {
    study <- simulate_study(
      n,
      community = 20,
      n.causal = 0,
      depth = 1e4,
      depth.ratio = ratio,
      seed = 1
    )
    result <- locom(study$tables[[1]], study$samples$trait, permute = FALSE, verbose = FALSE)
    length(result$analysis$depth) > 0
  }
  expect_true(thinned(c(50, 150), 1.5))
  expect_false(thinned(c(150, 50), 1.5))
  expect_false(thinned(c(100, 100), 1.5))
  expect_true(thinned(c(150, 50), 2.5))
})

# Samples of one community, at the given depths.
at_depths <- function(depths, taxa = 20) {
  withr::local_seed(1)
  shares <- exp(-seq_len(taxa) / 3)
  counts <- t(sapply(depths, \(depth) rmultinom(1, depth, shares * rgamma(taxa, 2))))
  structure(counts, dimnames = list(paste0("s", seq_along(depths)), paste0("t", seq_len(taxa))))
}

test_that("depths are balanced in a table that lacks a level, and within pairs", {
  group <- setNames(gl(3, 1, 60), paste0("s", 1:60))
  deep <- at_depths(ifelse(group == 2, 1e5, 1000))[group != 3, ]
  tables <- list(a = at_depths(rep(1000, 60)), b = deep)
  result <- example_result(tables = tables, Y = group, data = NULL)
  expect_equal(result$analysis$depth, c(b = 100))

  subject <- rep(1:12, each = 2)
  paired <- at_depths(round(exp(6 + subject / 2)) * c(1, 3))
  result <- amplicon_result(table = paired, Y = rep(0:1, 12), cluster = subject, data = NULL)
  expect_equal(unname(result$analysis$depth), 3)
})

test_that("a shallow level costs the other pairs nothing, and prevalences are as measured", {
  group <- factor(rep(c("a", "b", "blank"), c(20, 20, 12)))
  counts <- at_depths(ifelse(group == "blank", 100, 50000))
  result <- amplicon_result(table = counts, Y = group, data = NULL)
  rows <- tidy(result)
  expect_lt(length(unique(rows$taxon)), 20)
  expect_equal(rows$prevalence, unname(colMeans(counts > 0)[rows$taxon]))

  pair <- pairwise_contrasts(result, n.cores = 1, verbose = FALSE)$contrasts[[1]]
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

test_that("fewer taxa count as many in a small study", {
  many <- \(count, taxa, n) count >= lopsided_excess(list(taxa = 1:taxa, design = list(units = n)))
  expect_equal(c(many(12, 96, 100), many(11, 96, 100)), c(TRUE, FALSE))
  expect_equal(c(many(4, 128, 40), many(3, 128, 40)), c(TRUE, FALSE))
  expect_false(many(2, 8, 40))
})

test_that("when many taxa rise with a trait that has outliers, it is tested capped too", {
  trait <- c(seq(0, 1, length.out = 58), 4, 5)
  study <- simulate_study(
    trait = trait,
    community = rep(1, 40),
    causal = 1:8,
    fold.change = 4,
    missing = 0,
    depth = 1e4,
    theta = 0.002,
    tau = 0.002,
    seed = 1
  )
  test <- function(trait, ...) {
    locom(study$tables[[1]], trait, seed = 1, n.perm.max = 1000, ref.taxon = "taxon40", ...)
  }
  expect_match(capture_messages(result <- test(trait)), "capped", all = FALSE)
  capped <- test(pmin(trait, quantile(trait, 0.75) + 3 * IQR(trait)), verbose = FALSE)
  expect_true(result$analysis$capped)
  expect_output(print(result), "outliers")
  expect_null(capped$analysis$capped)
  expect_true(all(result$p.otu[1:8] >= capped$p.otu[1:8]))
  rose <- result$effect.size > 0 & capped$effect.size > 0
  plan <- result$analysis[c("study", "design", "taxa", "reference")]
  plain <- fit_and_permute(plan, result$analysis$settings)$tests$count$p
  expect_equal(result$p.otu[rose], pmax(plain, capped$p.otu)[rose])
  expect_true(any(result$p.otu[rose] > plain[rose]))
})

test_that("only the far values of a graded trait are capped", {
  expect_equal(cap_outliers(c(-50, 1:7, 50)), c(-10, 1:7, 18))
  for (x in list(rep(0:1, c(95, 5)), rep(0:1, c(75, 25)), c(rep(0, 90), 1:10))) {
    expect_identical(cap_outliers(x), x)
  }
})

test_that("absence from a small group is worth no more than its chance", {
  group <- rep(0:1, c(6, 54))
  # The small group is a little deeper, so its penalised share of `rare` is the lowest possible.
  counts <- cbind(at_depths(ifelse(group == 0, 1500, 1000), 6), rare = 0)
  counts[, 1] <- ifelse(group == 0, 900, 600)
  counts[7:21, "rare"] <- 3
  result <- amplicon_result(
    table = counts,
    Y = group,
    data = NULL,
    ref.taxon = "t1",
    balance.depth = FALSE,
    fdr.nominal = 0.5
  )
  expect_identical(result$analysis$absent, "rare")
  expect_equal(result$p.otu[[1, "rare"]], choose(45, 6) / choose(60, 6))
  expect_match(printed(result), "small group lacks")
})
