test_that("a number is refused with the range that it must be in", {
  expect_identical(check_number(3, "n", 1, 5, whole = TRUE), 3)
  for (x in list(0, 6, 2.5, NA, "3", 1:2, NULL)) {
    expect_refused(check_number(x, "n", 1, 5, whole = TRUE), "whole number, at least 1, at most 5")
  }
})

test_that("one number serves for several", {
  expect_identical(check_numbers(1L, "tau", 3, 0, 1), c(1, 1, 1))
  expect_refused(check_numbers(c(0, 1), "tau", 3, 0, 1), "1 or 3 numbers, from 0 to 1")
})

test_that("a flag may be 0 or 1, and a choice must be spelled out", {
  expect_true(check_flag(1, "verbose"))
  for (x in list(NA, "TRUE", 2, NULL)) {
    expect_refused(check_flag(x, "verbose"), "`verbose` must be TRUE or FALSE")
  }
  expect_refused(check_choice("vol", "type", c("effects", "volcano")), "\"effects\" or \"volcano\"")
})
