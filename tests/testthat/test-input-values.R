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
