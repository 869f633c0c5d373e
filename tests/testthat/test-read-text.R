test_that("a table as people save it gives the clean table", {
  expected <- rbind(S1 = c(Blautia = 1200, Dorea = 0, Rothia = 2.5), S2 = 3:5, S3 = 6:8)
  forms <- list(
    clean_lines,
    gsub(",", "\t", clean_lines),
    gsub(",", ";", clean_lines),
    gsub(",", ", ", clean_lines),
    gsub(",", " ", clean_lines),
    chartr(",.", ";,", clean_lines),
    gsub("([^,]+)", "\"\\1\"", clean_lines),
    paste0(clean_lines, ","),
    c(clean_lines[1], paste0(clean_lines[-1], ",")),
    c(paste0("\ufeff", clean_lines[1]), clean_lines[-1]),
    c("My study,,,", ",,,", clean_lines),
    c("sep=,", clean_lines),
    c("Exported,today", "By,me", "", clean_lines),
    c("# a comment", "# another, with, some, commas", clean_lines),
    c(",Gut,,Mouth", clean_lines),
    c(clean_lines[1:2], "", "   ", clean_lines[3:4], ",,,", "# the end"),
    c("```csv", clean_lines, "```"),
    c(sub("sample,", "", clean_lines[1]), clean_lines[-1]),
    c(sub("sample", "", clean_lines[1]), clean_lines[-1])
  )
  for (lines in forms) {
    expect_identical(read_lines(lines), expected, info = toString(lines))
  }
  for (eol in c("\r\n", "\r", "\r\r\n")) {
    expect_identical(read_quietly(text_file(c("# comment", clean_lines), eol = eol)), expected)
  }
})

test_that("`sep` gives a separator that would not be found", {
  expect_identical(read_lines(chartr(",", "|", clean_lines), sep = "|"), read_lines(clean_lines))
  expect_refused(read_lines(clean_lines, sep = "||"), "`sep` must be one character")
})
