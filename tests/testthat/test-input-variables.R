test_that("a missing value drops its sample with a warning, and an infinite one is refused", {
  expect_match(said(study <- one_table(C = c(NA, 2:8))), "1 sample with a missing value in `C`")
  expect_identical(study$samples, paste0("S", 2:8))
  expect_match(said(one_table(Y = c("", rep(c("a", "b"), length.out = 7)))), "missing value in `Y`")
  expect_refused(one_table(C = log(0:7)), "infinite for \"S1\"")
})

test_that("a list gives each table its own, by name or in order", {
  tables <- list(a = tiny_counts(), b = tiny_counts(paste0("S", 5:10)))
  trait <- function(Y) prepare_study(tables, list(Y = Y), NULL, verbose = FALSE)$trait$Y
  expect_identical(trait(list(1:8, 5:10)), 1:10 + 0)
  expect_identical(trait(list(b = 5:10, a = 1:8)), 1:10 + 0)
  expect_refused(trait(list(1:8)), "one element for each table")
  expect_refused(trait(list(a = 1:8, c = 5:10)), "must be \"a\", \"b\"")
})
