test_that("the mechanisms choose the paper's causal and missing taxa", {
  paper <- list(
    M1 = list(n = 20, missed = 5, fits = function(share) share > 0.005),
    M2 = list(n = 5, missed = 2, fits = function(share) rank(-share) <= 5),
    M3 = list(n = 50, missed = 5, fits = function(share) share >= 0.0005 & share <= 0.001)
  )
  for (name in names(paper)) {
    for (seed in 1:5) {
      truth <- simulate_study(2, causal = name, seed = seed)$truth
      bias <- unname(as.matrix(truth[c("bias.amplicon", "bias.shotgun")]))
      missed <- bias == -5
      expect_equal(sum(truth$causal), paper[[name]]$n)
      expect_true(all(paper[[name]]$fits(truth$abundance)[truth$causal]))
      expect_equal(colSums(missed[truth$causal, ]), rep(paper[[name]]$missed, 2))
      expect_equal(max(rowSums(missed[truth$causal, ])), 1)
      expect_equal(colMeans(missed[!truth$causal, ]), c(0.2, 0.2), tolerance = 0.01)
      expect_equal(bias[1, ], c(1, 1))
      expect_equal(sd(bias[!missed]), 0.5, tolerance = 0.1)
    }
  }
})

test_that("causal taxa change with the seed, but not with the fold change or the samples", {
  causal <- function(...) which(simulate_study(..., n.causal = 8)$truth$causal)
  expect_length(causal(2, seed = 1), 8)
  expect_identical(causal(6, fold.change = 5, seed = 1), causal(2, seed = 1))
  expect_false(identical(causal(2, seed = 2), causal(2, seed = 1)))
})

test_that("a community keeps its names, on any scale", {
  truth <- simulate_study(2, community = c(a = 10, b = 0, c = 30), causal = "a", seed = 1)$truth
  expect_identical(truth$taxon, c("a", "b", "c"))
  expect_equal(truth$abundance, c(0.25, 0, 0.75))
  expect_identical(truth$causal, c(TRUE, FALSE, FALSE))
})

test_that("each row of a real table is the baseline of a sample", {
  study <- simulate_study(20, community = diag(20), causal = NULL, seed = 1)
  present <- max.col(study$tables$amplicon)
  expect_setequal(present, 1:20)
  expect_true(is.unsorted(present))
  expect_identical(study$tables$shotgun > 0, study$tables$amplicon > 0)
})

test_that("communities and causal taxa that cannot be used are refused", {
  expect_error(simulate_study(community = c(1, NA)), "finite abundances")
  expect_error(simulate_study(community = c(0, 0)), "positive abundance")
  expect_error(simulate_study(community = c(a = 1, a = 2)), "distinct")
  expect_error(simulate_study(community = 10), "needs 20 causal taxa, but only 10")
  expect_error(simulate_study(causal = "M4"), "Unknown or repeated: \"M4\"")
  expect_error(simulate_study(causal = 1:2, n.causal = 3), "no use")
  expect_error(simulate_study(causal = 1:2, fold.change = 1:3), "more values than the 2")
})
