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

test_that("tables of the same taxa that are all the wrong way round are noticed", {
  x <- planted()$views$a
  views <- list(first = x, second = x + 1)
  fit_with <- function(views, ...) combi(views, distributions = "quasi", ...)
  expect_no_condition(fit_with(views, prevCutOff = 1))
  expect_refused(fit_with(lapply(views, t)), "rows of `first` and `second` look like features")
  expect_warning(suppressMessages(fit_with(list(t(x)))), "look like features")
  sheet <- data.frame(row.names = rownames(x), order = 1:40)
  turned <- suppressMessages(fit_with(lapply(views, t), sampleData = sheet))
  expect_identical(rownames(turned$latentVars), rownames(x))
  levels <- lapply(views, \(x) scale(log1p(x))[, TRUE])
  expect_message(
    combi(levels, distributions = "gaussian"),
    "rows were taken as samples.*\"sample01\""
  )
})

test_that("a sparse table past the limit is refused", {
  skip_if_not_installed("Matrix")
  huge <- Matrix::sparseMatrix(1:30000, 1:30000, x = 1)
  expect_refused(combi(list(huge = huge)), "`huge` is a sparse table of 30,000 x 30,000")
})

test_that("messages do not call features taxa", {
  x <- tiny_counts(taxa = c("a", "b", "a"))
  expect_message(prepare_views(list(levels = x)), "Summed the features of `levels`")
  expect_refused(prepare_views(list(levels = replace(x, 1, Inf))), "Features: \"a\"")
})
