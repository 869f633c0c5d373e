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
