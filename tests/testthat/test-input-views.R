test_that("a repeated feature is summed in counts, and numbered in measurements", {
  x <- tiny_counts(taxa = c("a", "b", "a"))
  views <- prepare_views(list(counts = x, levels = x + 0.5), verbose = FALSE)$views
  expect_identical(views$counts, cbind(a = x[, 1] + x[, 3], b = x[, 2]))
  expect_identical(colnames(views$levels), c("a", "b", "a.1"))
})

test_that("a view with its samples in columns is turned round by the names that it shares", {
  other <- tiny_counts(taxa = c("x", "y", "z"))
  views <- prepare_views(list(tiny_counts(), t(other)), verbose = FALSE)$views
  expect_identical(views$View2, other)
})

test_that("a view may have gaps, but no infinite value", {
  expect_true(anyNA(prepare_views(list(a = replace(tiny_counts(), 2, NA)))$views$a))
  expect_refused(prepare_views(list(a = replace(tiny_counts(), 2, Inf))), "1 infinite value")
})
