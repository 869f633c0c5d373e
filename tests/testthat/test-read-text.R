clean <- c("sample,Blautia,Dorea,Rothia", "S1,1200,0,2.5", "S2,3,4,5", "S3,6,7,8")
expected <- rbind(S1 = c(Blautia = 1200, Dorea = 0, Rothia = 2.5), S2 = 3:5, S3 = 6:8)

test_that("a table as people save it gives the clean table", {
  forms <- list(
    clean,
    gsub(",", "\t", clean),
    gsub(",", ";", clean),
    gsub(",", ", ", clean),
    gsub(",", " ", clean),
    chartr(",.", ";,", clean),
    gsub("([^,]+)", "\"\\1\"", clean),
    paste0(clean, ","),
    c(clean[1], paste0(clean[-1], ",")),
    c(paste0("\ufeff", clean[1]), clean[-1]),
    c("My study,,,", ",,,", clean),
    c("sep=,", clean),
    c("Exported,today", "By,me", "", clean),
    c("# a comment", "# another, with, some, commas", clean),
    c(",Gut,,Mouth", clean),
    c(clean[1:2], "", "   ", clean[3:4], ",,,", "# the end"),
    c("```csv", clean, "```"),
    c(sub("sample,", "", clean[1]), clean[-1]),
    c(sub("sample", "", clean[1]), clean[-1])
  )
  for (lines in forms) {
    expect_identical(read_lines(lines), expected, info = toString(lines))
  }
  for (eol in c("\r\n", "\r", "\r\r\n")) {
    expect_identical(read_quietly(text_file(c("# comment", clean), eol = eol)), expected)
  }
})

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

test_that("a cell that is no count is refused, with its place", {
  with_cell <- function(value) read_lines(sub(",4,", paste0(",", value, ","), clean, fixed = TRUE))
  for (value in c("", "NA", "n/a", "#DIV/0!", "about 4", "-4", "Inf", "NaN")) {
    expect_refused(with_cell(value), "in row \"S2\", column \"Dorea\"")
  }
  expect_refused(with_cell("\"1,234\""), "thousands separators")
  expect_refused(read_lines(c("sample;Dorea", "S1;1.200", "S2;15")), "could separate thousands")
  expect_refused(read_lines(c("sample | Dorea", "S1 | 1,200", "S2 | 15")), "thousands separators")
})

test_that("rows that do not fit are refused, and never skipped", {
  many <- c(clean[1], sprintf("S%d,1,2,3", 1:400))
  expect_refused(read_lines(replace(many, 2, "S1,1,2")), "no number in row \"S1\"")
  expect_refused(read_lines(replace(many, 3, "S2,1,2,3,4")), "no header for column 5")
  expect_refused(
    read_lines(replace(many, 300, "S299,1,2,3,4")),
    "does not fit|no header for column"
  )
  expect_refused(read_lines(replace(many, 300, "S299,1,2,\"3")), "not closed, on line 300")
  expect_refused(read_lines(replace(many, 300, ",1,2,3")), "no name for row 299")
  expect_refused(read_lines(clean[1]), "a header but no rows")
})
