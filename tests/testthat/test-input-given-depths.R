test_that("shares with their depths give the result of the counts", {
  counts <- example_study$amplicon
  samples <- example_study$samples
  samples[rownames(counts), "reads"] <- rowSums(counts)
  rows <- \(x, ...) score_rows(x, ~group, samples, ...)
  shares <- proportions(counts, 1)
  expected <- rows(counts)
  for (total in c(1, 100, 1e6)) {
    expect_identical(rows(signif(total * shares, 7), depth = ~reads), expected)
  }
  expect_identical(rows(shares[, -1], depth = ~reads), rows(counts[, -1]))
  expect_identical(
    rows(list(a = example_study$shotgun, b = shares), depth = list(b = ~reads)),
    rows(list(a = example_study$shotgun, b = counts))
  )
  features <- example_study$metabolome[, 1:3]
  links <- \(x, ...) suppressWarnings(test_links(x, features, samples, verbose = FALSE, ...))
  expect_identical(links(shares, depth = ~reads), links(counts))
  skip_if_not_installed("Matrix")
  expect_equal(rows(Matrix::Matrix(shares, sparse = TRUE), depth = rowSums(counts)), expected)
})

test_that("depths that cannot be right are refused", {
  counts <- tiny_counts()
  shares <- proportions(counts, 1)
  reads <- rowSums(counts)
  expect_refused(one_table(counts, depth = reads), "holds counts")
  expect_refused(one_table(shares, depth = replace(reads, 2:3, c(NA, 0))), "\"S2\".*\"S3\"")
  expect_refused(one_table(shares, depth = reads[-1]), "missing.*\"S1\"")
  expect_refused(one_table(shares, depth = log10(reads)), "logarithm")
  expect_refused(one_table(shares, depth = ~site, data = tiny_sheet()), "one number")
  expect_refused(one_table(shares, depth = list(y = reads)), "The tables are \"x\"")
})
