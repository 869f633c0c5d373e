test_that("taxa in rows are turned round, by names or by the trait's length", {
  x <- tiny_counts()
  expect_match(said(study <- one_table(t(x), verbose = TRUE)), "`x` .* turned round")
  expect_identical(study, one_table(x))
  square <- tiny_counts(taxa = letters[1:8])
  expect_identical(one_table(t(square), ~group, data = tiny_sheet())$tables$x, square)
  expect_identical(one_table(square)$tables$x, square)
  expect_identical(prepare_study(list(a = x, b = t(x)), NULL, NULL, verbose = FALSE)$tables$b, x)
})

test_that("a repeated taxon is summed, and a repeated sample refused", {
  x <- tiny_counts(taxa = c("Dorea", "Rothia", "Dorea"))
  expect_match(said(study <- one_table(x, verbose = TRUE)), "summed: \"Dorea\"")
  expect_identical(study$tables$x, cbind(Dorea = x[, 1] + x[, 3], Rothia = x[, 2]))
  expect_refused(one_table(tiny_counts(paste0("S", c(1:7, 2)))), "repeated sample names: \"S2\"")
  expect_refused(one_table(tiny_counts(c(paste0("S", 1:7), ""))), "no name, at positions 8")
})

test_that("a value that is no count is refused, with its sample and taxon", {
  for (case in list(list(NA, "missing"), list(-1, "negative"), list(Inf, "infinite"))) {
    x <- tiny_counts()
    x["S4", "Rothia"] <- case[[1]]
    expect_refused(one_table(x), paste0("`x` has 1 ", case[[2]], " value.*\"S4\".*\"Rothia\""))
  }
  expect_refused(one_table(tiny_counts()[, 0]), "`x` is empty")
})

test_that("only a single table may do without names", {
  study <- one_table(unname(tiny_counts()))
  expect_identical(dimnames(study$tables$x), list(paste0("Sample", 1:8), paste0("Taxon", 1:3)))
  expect_refused(two_tables(b = unname(tiny_counts())), "`b` has no sample names")
  expect_refused(two_tables(b = `colnames<-`(tiny_counts(), NULL)), "`b` has no taxon names")
})

test_that("shares and percentages are relative, and other fractions are counts", {
  x <- tiny_counts()
  relative <- vapply(
    list(x, x / rowSums(x), 100 * x / rowSums(x), x + 0.5, x %/% 50),
    is_relative,
    NA
  )
  expect_identical(relative, c(FALSE, TRUE, TRUE, FALSE, FALSE))
})
