test_that("a table past the limit is refused", {
  expect_silent(check_dense_size(2L^16L, 2L^15L, "x"))
  expect_refused(check_dense_size(50000L, 50000L, "x"), "50,000 x 50,000.*2\\^31 cells")
})

test_that("a missing package is named, with how to install it", {
  expect_refused(check_suggested("not.there", "for this"), "install\\(\"not.there\"\\)")
})

test_that("names are shown as text, and only the first few", {
  expect_identical(first_few(1:7, 2), "\"1\", \"2\" and 5 more")
  expect_identical(nchar(first_few(strrep("A", 500))), 120L)
  name <- "50% {stop('run')} %s"
  expect_refused(
    one_table(tiny_counts(c(paste0("S", 1:6), name, name))),
    "50% \\{stop\\('run'\\)\\} %s"
  )
  expect_match(
    said(one_table(tiny_counts(taxa = c("a", name, name)), verbose = TRUE)),
    name,
    fixed = TRUE
  )
})
