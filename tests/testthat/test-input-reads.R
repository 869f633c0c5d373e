# Species of four phyla, so that no phylum is rare. The second half is ten times as deep.
lineage_counts <- function(floor = 1) {
  withr::local_seed(1)
  shares <- proportions(matrix(stats::rlnorm(60 * 80, -rep(1:80, each = 60) / 10, 0.7), 60), 1)
  counts <- matrix(stats::rpois(60 * 80, shares * rep(c(2000, 20000), each = 30)), 60)
  taxa <- sprintf("k__Bacteria|p__P%d|s__Species %d", 1:4, 1:80)
  dimnames(counts) <- list(paste0("s", 1:60), taxa)
  counts * (counts >= floor)
}

study_of <- function(x, ...) prepare_study(list(x = x), NULL, NULL, verbose = FALSE, ...)

test_that("shares show their depth, also when they are rounded, summed or lack singletons", {
  for (counts in list(lineage_counts(), lineage_counts(10))) {
    percent <- 100 * proportions(counts, 1)
    phyla <- study_of(percent, rank = "phylum")
    for (x in list(percent, signif(percent, 5), percent * 1e4)) {
      expect_equal(table_depths(study_of(x))$x, unname(rowSums(counts)), tolerance = 0.01)
    }
    expect_equal(table_depths(phyla)$x, unname(rowSums(counts)))
    fewer <- drop_samples(phyla, c("s1", "s60"), "a reason", warn = FALSE)
    expect_equal(table_depths(fewer)$x, unname(rowSums(counts))[2:59])
  }
})

test_that("a fold change of a phylum is right in shares that show no depth", {
  withr::local_seed(2)
  group <- rep(0:1, 60)
  logs <- cbind(matrix(0, 120, 7), -4 - log(8) * group, -8) + stats::rnorm(120 * 9, sd = 0.7)
  shares <- proportions(exp(logs), 1)
  dimnames(shares) <- list(paste0("s", 1:120), paste0("t", 1:9))
  shares[, 9] <- shares[, 9] * (stats::runif(120) < 0.3)
  expect_covers(score_rows(shares, ~group, sheet_for(shares, group))[8, ], -log(8))
})

test_that("the floor is found before a sum, whose parts are kept only if it is over 1", {
  expect_identical(study_of(lineage_counts(), rank = "phylum")$reads$x$floor, 1L)
  expect_null(study_of(lineage_counts(), rank = "phylum")$reads$x$parts)
  counts <- lineage_counts(10)
  expect_null(study_of(counts)$reads$x$parts)
  for (x in list(counts, proportions(counts, 1))) {
    study <- study_of(x, rank = "phylum")
    expect_identical(study$reads$x$floor, 10L)
    expect_equal(sum_columns(study$reads$x$parts, colnames(study$reads$x$parts)), study$tables$x)
  }
})

test_that("parts follow their taxa and samples into a joint study, its terms and its cohorts", {
  counts <- lineage_counts(10)
  other <- sum_columns(lineage_counts(), paste0("p", rep(1:4, 20)))
  study <- prepare_study(list(a = other, b = counts), NULL, NULL, rank = "phylum", verbose = FALSE)
  expect_identical(unique(colnames(study$reads$b$parts)), colnames(other))
  expect_equal(table_depths(keep_tables(study, "b"))$b, unname(rowSums(counts)))

  samples <- sheet_for(counts, u = rep(0:1, 30), v = rep(1:3, 20), site = gl(2, 30))
  result <- score_example(~ u + v, tables = counts, data = samples, strata = ~site, rank = "phylum")
  expect_identical(result$analyses$v$study$reads, NA)
  cohorts <- cohort_study(analyses_of(result)$v$study)
  expect_equal(unlist(table_depths(cohorts), use.names = FALSE), unname(rowSums(counts)))
})

test_that("a study that was stored without its reads has them found again", {
  study <- study_of(proportions(lineage_counts(), 1))
  expect_identical(table_depths(study[names(study) != "reads"]), table_depths(study))
})
