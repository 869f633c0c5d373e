test_that("each interval goes with its own p-value, and no estimate with the level", {
  result <- score_example(adjust = ~age, against = "typical")
  fixed <- c("estimate", "presence", "p.value", "q.value", "p.abundance", "direction", "evidence")
  for (level in c(0.8, 0.99)) {
    rows <- tidy(result, conf.level = level)
    expect_agrees <- function(low, high, p) {
      clear <- abs(p / (1 - level) - 1) > 0.2
      expect_identical((low > 0 | high < 0)[clear], p[clear] < 1 - level)
    }
    with(rows, expect_agrees(conf.low, conf.high, p.abundance))
    with(rows, expect_agrees(presence.low, presence.high, p.presence))
    expect_true(all(rows$conf.low <= rows$estimate & rows$estimate <= rows$conf.high))
    expect_equal(rows[fixed], tidy(result)[fixed])
  }
  expect_identical(is.finite(rows$std.error), is.finite(rows$estimate))
  expect_identical(
    tidy(score_example(adjust = ~age, against = "typical", control = list(conf.level = NULL))),
    tidy(result)
  )
})

test_that("a change of presence is named, and has its own size", {
  withr::local_seed(1)
  group <- rep(0:1, 80)
  counts <- planted_counts(160, cbind(group))
  counts[group == 0 & seq_len(160) <= 80, 10] <- 0
  counts[group == 1, 11] <- 0
  counts[1, 12] <- 1e6
  result <- score_example(tables = counts, data = sheet_for(counts, group))
  rows <- tidy(result)
  expect_identical(rows$evidence[c(1, 10)], c("abundance", "presence"))
  expect_identical(rows$direction[c(1, 10, 11)], c(1, 1, -1))
  expect_equal(rows$presence[c(1, 10, 11)], c(0, 0.5, -1), tolerance = 0.05)
  expect_identical(rows$estimate[11], -Inf)
  expect_true(rows$presence.low[10] > 0.3 && rows$conf.high[11] < -3)
  expect_lt(abs(rows$estimate[12]), 0.5)
  expect_equal(rows$prevalence.baseline[10], 0.5)
  expect_equal(rows$share.level, unname(colMeans(proportions(counts, 1)[group == 1, ])))
  expect_match(printed(result), "t10 +more often present.* [+]50 ")
  for (type in c("effects", "volcano")) {
    expect_true(-Inf %in% drawn_layer(plot(result, type), "GeomPoint")$x)
  }
})

test_that("a tenfold change is not overestimated where reads are copies of few molecules", {
  planted <- function(seed, ...) {
    study <- simulate_study(..., fold.change = 10, depth = c(x = 2e4), missing = 0, seed = seed)
    rows <- score_rows(study$tables, ~trait, study$samples)
    rows[rows$taxon %in% study$truth$taxon[study$truth$causal], ]
  }
  rare <- do.call(rbind, lapply(1:8, planted, causal = "M3"))
  common <- do.call(rbind, lapply(1:12, planted, causal = "M2", n = 200))
  expect_lt(abs(stats::median(rare$estimate) / log(10) - 1), 0.15)
  for (rows in list(rare, common)) {
    expect_gt(mean(rows$conf.low < log(10) & log(10) < rows$conf.high), 0.88)
  }
})

test_that("a taxon that every sample has gets an interval that no one sample decides", {
  rows <- tidy(score_example(tables = "amplicon", adjust = ~age))
  rows <- rows[rows$p.value < 1e-6, ]
  expect_gt(nrow(rows), 5)
  expect_lt(max(rows$conf.high - rows$conf.low), 1)
})

test_that("presence is the evidence only if it is the clearer effect and goes the taxon's way", {
  answer <- list(
    taxa = letters[1:3],
    direction = c(1, 1, 1),
    log_fold = list(p = c(0.1, 0.1, 0.001)),
    presence = list(estimate = c(0.2, -0.2, 0.2), p = c(0.01, 0.01, 0.01))
  )
  evidence <- column_effects(answer, letters[1:4])$evidence
  expect_identical(evidence, c("presence", "abundance", "abundance", NA))
})

test_that("plain Benjamini-Hochberg can be asked for", {
  plain <- score_example(~diet, control = list(fdr.method = "BH"))
  rows <- tidy(plain)
  expect_equal(rows$q.value, ave(rows$p.value, rows$term, FUN = \(p) p.adjust(p, "BH")))
  expect_gt(max(abs(rows$q.value - tidy(score_example(~diet))$q.value)), 0.01)
  expect_says(printed(plain), "plain Benjamini-Hochberg")
  expect_no_match(sentences(abundance_methods(plain)), "weights")
  expect_error(score_example(control = list(fdr.method = "holm")), "fdr.method")
})
