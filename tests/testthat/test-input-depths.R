test_that("logarithms of counts are refused, and shares and fractional counts are not", {
  counts <- at_depths(rep(500, 8))
  logged <- list(log1p(counts), round(log2(counts + 1), 3), signif(log10(counts + 1), 7))
  Map(\(x, undo) expect_refused(one_table(x), undo), logged, c("expm1", "2\\^x", "10\\^x"))
  for (x in list(counts / 500, counts / 5, counts / 7, counts * 1.3, pmin(counts, 9))) {
    expect_equal(one_table(x)$tables[[1]], x)
  }
})

test_that("a few blanks as a level of the trait are refused by name, in counts and in shares", {
  group <- rep(c("case", "control", "blank"), c(20, 20, 2))
  counts <- at_depths(ifelse(group == "blank", 50, 1e4))
  for (x in list(counts, counts / rowSums(counts))) {
    expect_refused(one_table(x, group), "\"blank\" has about [0-9]+ reads.*\"s41\".*\"s42\"")
  }
  expect_length(one_table(counts, rep(0:1, 21))$samples, 42)
  expect_length(one_table(at_depths(rep(c(1e3, 1e4), c(6, 54))), rep(0:1, c(6, 54)))$samples, 60)
})
