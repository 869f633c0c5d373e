test_that("a sheet keeps its names, numbers and dates", {
  sheet <- data.frame(
    sample = c("001", "Ren\u00e9 \"2\"", "c"),
    subject = c(100000, 2, 3),
    od = c(1.234, 2.345, NA),
    day = as.Date("2024-03-01") + 0:2,
    note = c("two\nlines", "a\tb", NA),
    ok = c(TRUE, FALSE, NA)
  )
  path <- workbook_file(list(first = data.frame(id = "x", age = 1), second = sheet), startRow = 3)
  expect_identical(read_samples(path, sheet = "second"), `rownames<-`(sheet, sheet$sample))
  expect_match(said(read_samples(path)), "sheet \"first\".*\"second\"")
  expect_refused(read_samples(path, sheet = "third"), "third")
})

test_that("a table of counts is read, and numbers typed as text are not guessed at", {
  counts <- data.frame(taxon = c("Dorea", "Rothia"), S1 = c(2.85, 3e9), S2 = c(1.234, 0))
  expected <- rbind(S1 = c(Dorea = 2.85, Rothia = 3e9), S2 = c(1.234, 0))
  expect_identical(read_quietly(workbook_file(list(data.frame(Notes = "none"), counts))), expected)
  typed <- data.frame(taxon = c("Dorea", "Rothia"), S1 = c("2.850", "12"))
  expect_refused(read_quietly(workbook_file(typed)), "thousands")
})

test_that("the old format is read, and a damaged workbook refused", {
  skip_if_not_installed("readxl")
  skip_if_not_installed("callr")
  cells <- \(name) {
    with_file(
      readxl::readxl_example(name),
      file_options(NULL, NULL, "UTF-8", "mtcars", FALSE),
      \(file) readLines(file$path)
    )
  }
  expect_identical(cells("datasets.xls"), cells("datasets.xlsx"))
  expect_length(cells("datasets.xls"), 33)
  expect_refused(read_quietly(zip_file(list(`xl/workbook.xml` = text_file("a")))), "Excel workbook")
})
