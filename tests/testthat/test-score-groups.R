test_that("shares and prevalences are adjusted like the effects", {
  withr::local_seed(1)
  cohort <- rep(0:1, each = 100)
  group <- rep(c(0, 1, 0, 1), c(80, 20, 20, 80))
  # The cases have more of the first taxon in each cohort, and less over both.
  counts <- planted_counts(200, cbind(0.7 * group - 3 * cohort))
  counts[cohort == 1, 2] <- 0
  samples <- sheet_for(counts, group, cohort)
  run <- \(tables = counts, ...) score_rows(tables, ~group, samples, ...)
  pooled <- run()
  expect_lt(pooled$share.level[1], pooled$share.baseline[1])
  expect_equal(c(pooled$prevalence.level[2], pooled$prevalence.baseline[2]), c(0.2, 0.8))
  apart <- list(a = counts[1:100, ], b = counts[101:200, ])
  for (rows in list(run(strata = ~cohort), run(adjust = ~cohort), run(apart))) {
    expect_gt(rows$share.level[1], 1.3 * rows$share.baseline[1])
    expect_equal(c(rows$prevalence.level[2], rows$prevalence.baseline[2]), c(0.5, 0.5))
  }
})

test_that("within clusters, only those that have both groups count", {
  withr::local_seed(2)
  counts <- planted_counts(60)
  counts[41:60, 2] <- 0
  samples <- sheet_for(counts, subject = gl(30, 2), visit = c(rep(0:1, 20), rep(0, 20)))
  rows <- suppressWarnings(score_rows(counts, ~visit, samples, cluster = ~subject))
  expect_equal(rows$prevalence.baseline[2], 1)
})

test_that("the difference in presence is a share of the samples", {
  withr::local_seed(3)
  samples <- data.frame(group = rep(0:1, 20), age = stats::rnorm(40), row.names = paste0("s", 1:40))
  counts <- planted_counts(40, depth = exp(stats::rnorm(40, 8)))
  counts[samples$group == 0, 2] <- 0
  rows <- score_rows(counts, ~ factor(group), samples, adjust = ~age)
  expect_identical(rows$presence[1], 0)
  expect_gt(rows$presence[2], 0.9)
  expect_identical(rows$presence.high[2], 1)
})
