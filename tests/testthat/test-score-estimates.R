test_that("an interval excludes zero exactly when the p-value is small enough", {
  result <- score_example(adjust = ~age)
  for (level in c(0.8, 0.95, 0.99)) {
    rows <- tidy(result, conf.level = level)
    clear <- abs(rows$p.value / (1 - level) - 1) > 0.1
    excludes <- rows$conf.low > 0 | rows$conf.high < 0
    expect_identical(excludes[clear], rows$p.value[clear] < 1 - level)
    expect_true(all(rows$conf.low <= rows$estimate & rows$estimate <= rows$conf.high))
  }
  expect_identical(
    tidy(score_example(adjust = ~age, control = list(conf.level = NULL))),
    tidy(result)
  )
})

test_that("a change of presence is named, and given no false precision", {
  withr::local_seed(1)
  group <- rep(0:1, 80)
  counts <- planted_counts(160, cbind(group))
  counts[group == 0 & seq_len(160) <= 80, 10] <- 0
  counts[group == 1, 11] <- 0
  counts[1, 12] <- 1e6
  result <- score_example(tables = counts, data = sheet_for(counts, group))
  rows <- tidy(result)
  expect_identical(rows$evidence[c(1, 10, 11)], c("abundance", "presence", "presence"))
  expect_identical(c(rows$conf.high[10], rows$estimate[11], rows$std.error[11]), c(Inf, -Inf, NA))
  expect_true(rows$conf.low[10] > 0 && rows$conf.high[11] < -3)
  expect_lt(abs(rows$estimate[12]), 0.5)
  expect_equal(rows$prevalence.baseline[10], 0.5)
  expect_equal(rows$share.level, unname(colMeans(proportions(counts, 1)[group == 1, ])))
  expect_match(printed(result), "t10 +more often present")
  for (type in c("effects", "volcano")) {
    expect_true(-Inf %in% drawn_layer(plot(result, type), "GeomPoint")$x)
  }
})
