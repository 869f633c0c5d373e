column_from <- function(cells, ..., directive = NULL) {
  lines <- c("id | x", directive, paste0("s", seq_along(cells), " | ", cells))
  read_samples(text_file(lines), ...)$x
}

test_that("codes that would merge as numbers stay apart", {
  for (codes in list(c("1.1", "1.10", "2"), c("1E1", "10"))) {
    expect_match(said(x <- column_from(codes)), "would be the same")
    expect_identical(x, codes)
  }
  expect_identical(column_from(c("7", "7.0", "0.5", ".5", "-0.0", "0")), c(7, 7, 0.5, 0.5, 0, 0))
})

test_that("ISO dates are dates, and others are not guessed at", {
  expect_identical(column_from(c("2024-03-01", "")), as.Date(c("2024-03-01", NA)))
  times <- column_from(c("2024-03-01", "2024-03-01 10:30", "2024-03-01T12:30:00+02:00"))
  expect_identical(format(times, "%H:%M"), c("00:00", "10:30", "10:30"))
  for (date in c("01/02/2024", "1.2.24", "1 Feb 2024", "2024-02-30")) {
    expect_match(said(x <- column_from(c("2024-03-01", date))), "no ISO date")
    expect_type(x, "character")
  }
})

test_that("a point that could separate thousands is settled by the sheet, or by `dec`", {
  expect_match(said(x <- column_from(c("2.850", "971"))), "thousands")
  expect_type(x, "character")
  expect_identical(column_from(c("2.850", "971"), dec = ","), c(2850, 971))
  expect_identical(read_samples(text_file(c("id | x | y", "a | 2.850 | 0.5")))$x, 2.85)
  expect_identical(read_samples(text_file(c("id,x", "a,2.850")))$x, 2.85)
})

test_that("declared types hold", {
  declared <- function(type, cells) column_from(cells, directive = paste("#q2:types |", type))
  expect_identical(declared("Numeric", c("07", "1.1", "1.10", "2.850")), c(7, 1.1, 1.1, 2.85))
  expect_identical(levels(declared("categorical", c("10", "1.1", "1.10"))), c("1.1", "1.10", "10"))
  expect_identical(declared("categorical", "2024-03-01"), "2024-03-01")
  expect_refused(declared("numeric", c("1", ">90")), "declares \"x\" numeric, but has \">90\"")
  expect_refused(declared("number", "1"), "declares the type \"number\"")
  expect_identical(
    column_from(c("NA", "EU"), directive = "#q2:missing | no-missing"),
    c("NA", "EU")
  )
})
