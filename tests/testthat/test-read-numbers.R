test_that("a cell that is no count is refused, with its place", {
  with_cell <- function(value) {
    read_lines(sub(",4,", paste0(",", value, ","), clean_lines, fixed = TRUE))
  }
  for (value in c("", "NA", "n/a", "#DIV/0!", "about 4", "-4", "Inf", "NaN")) {
    expect_refused(with_cell(value), "in row \"S2\", column \"Dorea\"")
  }
  expect_refused(with_cell("\"1,234\""), "thousands separators")
  expect_refused(read_lines(c("sample;Dorea", "S1;1.200", "S2;15")), "could separate thousands")
  expect_refused(read_lines(c("sample | Dorea", "S1 | 1,200", "S2 | 15")), "thousands separators")
})
