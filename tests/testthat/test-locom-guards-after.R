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

test_that("every test of a joint analysis is centred anew, as if the many had been left out", {
  study <- simulate_study(
    trait = gl(3, 1, 120),
    community = rep(1, 40),
    causal = 1:17,
    fold.change = 3,
    missing = 0,
    theta = 0.002,
    tau = 0.002,
    seed = 2
  )
  arguments <- list(study$tables, ~trait, data = study$samples, seed = 1, n.perm.max = 1000)
  analysis <- do.call(com_seq, c(arguments, verbose = FALSE))$analysis
  plan <- analysis[c("study", "design", "taxa", "reference")]
  plain <- run_aside(plan, analysis$settings)
  plan$taxa <- setdiff(plan$taxa, analysis$lopsided)
  without <- run_aside(plan, analysis$settings)
  for (test in c("count", "equal", "omnibus")) {
    p <- analysis$tests[[test]]$p
    raised <- p > plain$tests[[test]]$p
    expect_gt(sum(raised), 5)
    expected <- without$tests[[test]]$p[match(analysis$taxa[raised], without$taxa)]
    expect_lt(max(abs(p[raised] - expected)), 0.005)
  }
})
