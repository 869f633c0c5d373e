small_power <- function(..., n = 40, n.sim = 4, seed = 1) {
  estimate_power(
    ...,
    n = n,
    n.causal = 4,
    n.sim = n.sim,
    n.perm.max = 200,
    seed = seed,
    n.cores = 1,
    verbose = FALSE
  )
}

pilot <- example_study$amplicon

test_that("the results are the means of what locom() and com_seq() find in the same data", {
  power <- small_power(community = 40, fold.change = 1.6, n.sim = 6, alpha = 0.1)
  one <- function(seed) {
    study <- simulate_study(40, community = 40, n.causal = 4, fold.change = 1.6, seed = seed)
    run <- function(test, x) {
      test(x, ~trait, data = study$samples, seed = seed, n.perm.max = 200, verbose = FALSE)
    }
    causal <- study$truth$taxon[study$truth$causal]
    score <- function(p, found) {
      c(p <= 0.1, sum(found %in% causal) / 4, if (length(found)) mean(!found %in% causal) else 0)
    }
    alone <- lapply(study$tables, \(x) with(run(locom, x), score(p.global, detected.otu)))
    both <- with(run(com_seq, study$tables), score(p.global.omni, detected.taxa.omni))
    unname(rbind(alone$amplicon, alone$shotgun, both))
  }
  outcomes <- sapply(withr::with_seed(1, sample.int(2^31 - 1, 6)), one, simplify = "array")
  results <- as.data.frame(power)
  columns <- function(suffix) {
    unname(as.matrix(results[paste0(c("power", "sensitivity", "fdr"), suffix)]))
  }
  expect_equal(results$tables, c("amplicon", "shotgun", "both"))
  expect_equal(columns(""), apply(outcomes, 1:2, mean))
  expect_equal(columns(".se"), apply(outcomes, 1:2, sd) / sqrt(6))
  expect_gt(min(results$sensitivity), 0)
})

test_that("a large effect is found, and no effect has no sensitivity", {
  results <- small_power(community = 40, fold.change = c(1, 6), depth = c(stool = 1e4))$results
  expect_equal(results$tables, c("stool", "stool"))
  expect_equal(results$power, c(0, 1))
  expect_identical(results$sensitivity[1], NA_real_)
  expect_gt(results$sensitivity[2], 0.6)
})

test_that("a seed repeats the result and leaves R's stream alone", {
  withr::local_seed(5)
  before <- .Random.seed
  first <- small_power(pilot)
  expect_identical(.Random.seed, before)
  expect_identical(small_power(pilot), first)
  expect_false(identical(small_power(pilot, seed = 2)$results, first$results))
  drawn <- small_power(pilot, seed = NULL)
  expect_identical(small_power(pilot, seed = drawn$seed), drawn)
})

test_that("the result does not depend on the plan", {
  skip_if_not_installed("future.apply")
  before <- future::plan(future::sequential)
  withr::defer(future::plan(before))
  expect_false(has_future_plan())
  sequential <- small_power(pilot, fold.change = c(1.5, 3))
  future::plan(future::multisession, workers = 2)
  expect_true(has_future_plan())
  expect_identical(expect_silent(small_power(pilot, fold.change = c(1.5, 3))), sequential)
})

test_that("a pilot may be counts, shares or a data frame", {
  expected <- small_power(pilot)
  expect_equal(small_power(pilot / rowSums(pilot)), expected)
  expect_equal(small_power(data.frame(id = rownames(pilot), pilot, check.names = FALSE)), expected)
})

test_that("a trait and subjects take the place of n", {
  paired <- function(...) {
    estimate_power(
      community = 40,
      n.causal = 4,
      depth = c(stool = 1e4),
      trait = rep(0:1, 15),
      tau = 0.001,
      ...,
      theta = 0.05,
      n.sim = 6,
      n.perm.max = 500,
      seed = 1,
      verbose = FALSE
    )$results
  }
  results <- paired(subject = rep(1:15, each = 2))
  expect_equal(results$n, 30)
  expect_gt(results$sensitivity, paired()$sensitivity + 0.2)
})

test_that("bad arguments are named", {
  refuses <- function(call, text) expect_error(call, text, class = "combiseq_error")
  refuses(small_power(n.sim = 1), "n.sim")
  refuses(small_power(alpha = 5), "alpha")
  refuses(small_power(fdr.nominal = 0), "fdr.nominal")
  refuses(small_power(taus = 0.1), "taus")
  refuses(small_power(pilot, community = 40), "not both")
  refuses(small_power(pilot[1:3, ]), "at least 5 samples")
  refuses(small_power(n = 2), "2 samples could not be tested")
})

test_that("a study can be planned for the score test", {
  run <- \(...) {
    estimate_power(n = 60, community = 60, n.causal = 6, n.sim = 4, seed = 1, n.cores = 1, ...)
  }
  power <- run(method = "score", fold.change = c(1, 5), verbose = FALSE)
  expect_identical(power$fdr.nominal, 0.1)
  expect_identical(power$results$tables, rep(c("amplicon", "shotgun", "both"), 2))
  expect_gt(power$results$sensitivity[6], 0.7)
  expect_match(printed(power), "of the score test")
  expect_error(run(method = "locom2"), "`method` must be")
})
