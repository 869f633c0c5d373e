test_that("names that look like numbers, or like NA, stay text", {
  names <- c("001", "11808.30", "1e5", "NA")
  expect_identical(rownames(read_lines(c("sample,Dorea", paste0(names, ",1")))), names)
  across <- c(paste(c("#OTU ID", names), collapse = " | "), "0012 | 1 | 2 | 3 | 4")
  expect_identical(dimnames(read_lines(across)), list(names, "0012"))
})

test_that("quotes and accents in names come out as written", {
  lines <- c("sample,\"a, \"\"b\"\"\",c", "\"S,\"\"1\"\"\",1,2", "Rene\u0301,3,4")
  expect_identical(dimnames(read_lines(lines)), list(c("S,\"1\"", "Ren\u00e9"), c("a, \"b\"", "c")))
})

test_that("rows that do not fit are refused, and never skipped", {
  many <- c(clean_lines[1], sprintf("S%d,1,2,3", 1:400))
  expect_refused(read_lines(replace(many, 2, "S1,1,2")), "no number in row \"S1\"")
  expect_refused(read_lines(replace(many, 3, "S2,1,2,3,4")), "no header for column 5")
  expect_refused(
    read_lines(replace(many, 300, "S299,1,2,3,4")),
    "does not fit|no header for column"
  )
  expect_refused(read_lines(replace(many, 300, "S299,1,2,\"3")), "not closed, on line 300")
  expect_refused(read_lines(replace(many, 300, ",1,2,3")), "no name for row 299")
  expect_refused(read_lines(clean_lines[1]), "a header but no rows")
})
