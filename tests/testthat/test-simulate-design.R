small_study <- function(...) simulate_study(..., community = 20, causal = "M2", seed = 1)

# For each pattern of tables, such as "10" for the first only, its samples at each trait value.
pattern_counts <- function(study) {
  has <- lapply(study$tables, function(table) 0 + rownames(study$samples) %in% rownames(table))
  counts <- table(do.call(paste0, has), study$samples$trait)
  lapply(asplit(counts, 1), as.vector)
}

test_that("the partial design is the paper's, and scales with n", {
  paper <- list(`01` = c(15, 5), `10` = c(10, 30), `11` = c(25, 15))
  expect_equal(pattern_counts(small_study(overlap = "partial")), paper)
  expect_equal(pattern_counts(small_study(20, "partial")), lapply(paper, "/", 5))
  expect_equal(pattern_counts(small_study(c(10, 90))), list(`11` = c(10, 90)))
})

test_that("patterns name their tables, which may be any number", {
  patterns <- data.frame(
    c = c(TRUE, FALSE),
    a = TRUE,
    b = c(FALSE, TRUE),
    controls = c(3, 0),
    cases = c(4, 5)
  )
  study <- small_study(overlap = patterns, depth = c(a = 100, b = 100, c = 100))
  expect_equal(pattern_counts(study), list(`101` = c(3, 4), `110` = c(0, 5)))
  expect_named(small_study(depth = 100)$tables, "table1")
})

test_that("a logical matrix places each sample", {
  study <- small_study(overlap = cbind(c(TRUE, TRUE, FALSE), c(FALSE, TRUE, TRUE)))
  expect_identical(
    lapply(study$tables, rownames),
    list(amplicon = c("sample1", "sample2"), shotgun = c("sample2", "sample3"))
  )
})

test_that("patterns spread evenly over a trait that is not binary", {
  study <- small_study(overlap = "partial", trait = rep(c("a", "b", "c"), 20))
  expect_equal(pattern_counts(study), list(`01` = rep(4, 3), `10` = rep(8, 3), `11` = rep(8, 3)))
})

test_that("dealt places are within one of their exact shares", {
  withr::local_seed(1)
  for (n in 1:60) {
    weights <- c(0, sample(50, 3))
    expect_lt(max(abs(tabulate(deal(weights, n), 4) - n * weights / sum(weights))), 1)
  }
})

test_that("depth goes with the trait in the tables asked for", {
  study <- small_study(2000, depth.ratio = c(1, 10))
  means <- sapply(study$tables, function(table) tapply(rowSums(table), study$samples$trait, mean))
  expect_equal(c(means) / c(1e4, 1e4, 1e5, 1e6), rep(1, 4), tolerance = 0.03)
  expect_equal(sd(rowSums(study$tables$amplicon)), 1e4 / 3, tolerance = 0.07)
})

test_that("designs that cannot be drawn are refused", {
  patterns <- function(...) data.frame(amplicon = TRUE, controls = 5, ...)
  expect_error(small_study(10, trait = 1:10), "not both")
  expect_error(small_study(1), "at least two values")
  expect_error(small_study(1e8), "at most")
  expect_error(small_study(trait = c(0, 1, NA)), "missing")
  expect_error(small_study(overlap = "some"), "logical matrix")
  expect_error(small_study(overlap = "partial", depth = 100), "two tables")
  expect_error(small_study(overlap = patterns(cases = 5)), "shotgun")
  expect_error(small_study(overlap = patterns(cases = 0)), "both controls and cases")
  expect_error(small_study(overlap = patterns(cases = 5, shotgun = FALSE)), "without samples")
  expect_error(small_study(overlap = matrix(FALSE, 4, 2)), "at least one table")
  expect_error(small_study(6, matrix(TRUE, 4, 2)), "4 rows for 6 samples")
})
