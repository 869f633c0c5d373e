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

test_that("a large value late in a column is read as it is", {
  lines <- c("#OTU ID | S1", paste0("ASV", 1:200, " | ", c(rep("7", 198), "3000000000", "2.5")))
  expect_identical(unname(read_lines(lines)[1, 198:200]), c(7, 3e9, 2.5))
})

test_that("a mark that could separate thousands needs `dec`, with any separator", {
  for (sep in c("\t", ";", ",", " ")) {
    lines <- gsub("/", sep, c("taxon/S1/S2", "Dorea/2.850/971", "Rothia/12/13.000"))
    expect_refused(read_lines(lines), "thousands.*\"2.850\"")
    expect_identical(c(read_lines(lines, dec = ",")), c(2850, 971, 12, 13000))
    expect_identical(c(read_lines(lines, dec = ".")), c(2.85, 971, 12, 13))
    expect_identical(read_lines(sub("971", "0.971", lines))[1], 2.85)
  }
  expect_refused(read_lines(c("taxon;S1;S2", "Dorea;2.850;0,5")), "points and commas")
  expect_identical(
    c(read_lines(c("taxon;S1;S2", "Dorea;1.234.567,5;1 200"), dec = ",")),
    c(1234567.5, 1200)
  )
})
