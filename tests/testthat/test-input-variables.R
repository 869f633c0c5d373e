test_that("numbers and logicals stay as they are, and text becomes a factor", {
  frame <- data.frame(
    a = 1:8,
    b = c(TRUE, FALSE),
    c = c("y ", "x"),
    d = as.Date("1970-01-01") + 1:8
  )
  expect_identical(
    as.list(one_table(Y = frame)$trait),
    list(a = 1:8 + 0, b = frame$b, c = factor(rep(c("y", "x"), 4)), d = 1:8 + 0)
  )
  expect_named(one_table(Y = cbind(1:8, 8:1))$trait, c("Y.1", "Y.2"))
})

test_that("text that is nearly all numbers is refused, with the other values", {
  bmi <- c(21.5, 30.1, "missing", 25, 27.7, 19, 33, 24)
  expect_refused(one_table(Y = bmi), "numbers, but for \"missing\"")
  expect_refused(one_table(Y = factor(bmi)), "\"missing\"")
  expect_refused(one_table(C = ~ log(bmi), data = cbind(tiny_sheet()[1:8, ], bmi)), "\"missing\"")
  expect_refused(one_table(Y = replace(bmi, 3, "20")), "numbers stored as text")
  expect_identical(nlevels(one_table(Y = rep(c("1", "2"), 4))$trait$Y), 2L)
})

test_that("values that differ only in spelling are not taken for groups", {
  group <- c("Case", rep(c("control", "case"), length.out = 7))
  expect_refused(one_table(Y = group), "differ only in spelling")
  expect_warning(one_table(Y = factor(group)), class = "combiseq_warning")
  expect_silent(one_table(Y = rep(c("AA", "Aa"), 4)))
})

test_that("a missing value drops its sample with a warning, and an infinite one is refused", {
  expect_match(said(study <- one_table(C = c(NA, 2:8))), "1 sample with a missing value in `C`")
  expect_identical(study$samples, paste0("S", 2:8))
  expect_match(said(one_table(Y = c("", rep(c("a", "b"), length.out = 7)))), "missing value in `Y`")
  expect_refused(one_table(C = log(0:7)), "infinite for \"S1\"")
})

test_that("each table's own trait is joined along the samples", {
  sheet <- tiny_sheet()
  study <- two_tables(Y1 = sheet$age[1:8], Y2 = sheet$age[5:10], data = NULL)
  expect_identical(study$trait$Y, sheet$age)
  expect_identical(two_tables(Y1 = setNames(sheet$age, rownames(sheet)), data = NULL), study)
  expect_refused(two_tables(Y1 = sheet$age[1:8], data = NULL), "matched by name")
  swapped <- two_tables(C1 = sheet[1:8, 2:3], C2 = sheet[5:10, 3:2])
  expect_identical(swapped, two_tables(C1 = ~ age + site))
})

test_that("a level that the first table lacks can still be the baseline", {
  study <- two_tables(
    Y1 = factor(rep(c("b", "c"), each = 4)),
    Y2 = factor(rep(c("c", "a"), c(4, 2)))
  )
  expect_identical(levels(study$trait$Y), c("a", "b", "c"))
})

test_that("tables that disagree about a sample are refused", {
  expect_refused(two_tables(Y1 = 1:8, Y2 = c(5, 6, 0, 8:10)), "differs between the tables.*\"S7\"")
  expect_refused(two_tables(Y1 = letters[1:8], Y2 = letters[1:6]), "for 4 samples")
  expect_refused(two_tables(Y1 = 1:8, Y2 = letters[1:6]), "Code it in the same way")
  expect_refused(two_tables(C1 = cbind(1:8, 1:8), C2 = 5:10), "same variables")
})

test_that("a list gives each table its own, by name or in order", {
  tables <- list(a = tiny_counts(), b = tiny_counts(paste0("S", 5:10)))
  trait <- function(Y) prepare_study(tables, list(Y = Y), NULL, verbose = FALSE)$trait$Y
  expect_identical(trait(list(1:8, 5:10)), 1:10 + 0)
  expect_identical(trait(list(b = 5:10, a = 1:8)), 1:10 + 0)
  expect_refused(trait(list(1:8)), "one element for each table")
  expect_refused(trait(list(a = 1:8, c = 5:10)), "must be \"a\", \"b\"")
})
