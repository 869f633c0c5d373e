expect_plain_agrees <- function(tables, samples, is_range = FALSE) {
  result <- score_example(~trait, adjust = ~ age + site, tables = tables, data = samples)
  trait <- stats::setNames(as.double(samples$trait), rownames(samples))
  plain <- plain_test(tables, trait, samples[c("age", "site")])
  rows <- tidy(result)
  testthat::expect_identical(diff(result$analysis$baseline) > 0, is_range)
  testthat::expect_setequal(rows$taxon, plain$taxon)
  plain <- plain[match(rows$taxon, plain$taxon), ]
  testthat::expect_gt(sum(rows$detected), 2)
  # The core's searches for a root stop a step short.
  gaps <- list(
    p = log(rows$p.value / plain$p.value),
    q = log(rows$q.value / plain$q.value),
    estimate = stats::na.omit((rows$estimate - plain$estimate) / rows$std.error / 4)
  )
  for (gap in gaps) {
    testthat::expect_lt(stats::median(abs(gap)), 0.02)
    testthat::expect_lt(max(abs(gap)), 0.12)
  }
}

# Depth and age go with the trait, and the first taxon blooms with it.
plain_study <- function(trait, changed = 5) {
  n <- length(trait)
  age <- stats::rexp(n) + 0.3 * trait
  effects <- cbind(
    1.2 * trait,
    outer(trait, stats::runif(changed, 0.3, 0.8) * c(-1, -1, 1)[seq_len(changed) %% 3 + 1]),
    0.4 * age
  )
  counts <- planted_counts(
    n,
    effects,
    taxa = 30,
    depth = 120 * exp(stats::rnorm(n, -trait / 2, 0.4))
  )
  list(counts = counts, samples = sheet_for(counts, trait, age, site = gl(2, 1, n)))
}

test_that("plain R gives the core's results for two groups in one table", {
  withr::local_seed(1)
  study <- plain_study(rep(0:1, c(90, 50)))
  expect_plain_agrees(list(counts = study$counts), study$samples)
})

test_that("plain R gives the core's results for a number against a range of baselines", {
  withr::local_seed(2)
  study <- plain_study(stats::rnorm(120), changed = 16)
  expect_plain_agrees(list(counts = study$counts), study$samples, is_range = TRUE)
})

test_that("plain R gives the core's results for two tables that partly overlap", {
  withr::local_seed(3)
  study <- plain_study(rep(c(0, 0, 1, 1, 0), 36))
  again <- study$counts * exp(stats::rnorm(length(study$counts), sd = 0.5))
  again[] <- stats::rpois(length(again), again + 0.1)
  expect_plain_agrees(list(a = study$counts[1:140, -7], b = again[41:180, -9]), study$samples)
})
