sheet_from <- function(lines, ...) read_samples(text_file(lines), ...)

test_that("a QIIME 2 sheet keeps its names as text, and follows its types", {
  sheet <- sheet_from(c(
    "# made by hand",
    "sample-id | body-site | age | cage | ok | code",
    "#q2:types | categorical | numeric | categorical |  | ",
    "001 | gut | 31.5 | 10 | TRUE | 07",
    "#002 is lost",
    "11808.30 | left palm |  | 9 | false | 12"
  ))
  expected <- data.frame(
    `sample-id` = c("001", "11808.30"),
    `body-site` = c("gut", "left palm"),
    age = c(31.5, NA),
    cage = factor(c(10, 9)),
    ok = c(TRUE, FALSE),
    code = c("07", "12"),
    row.names = c("001", "11808.30"),
    check.names = FALSE
  )
  expect_identical(sheet, expected)
})

test_that("Qiita's words for missing values are NA, and None is not", {
  values <- c("21.5", "Not applicable", "Missing: Not provided", "not collected", "NA", "missing")
  lines <- c("sample_name | bmi | drug", paste0("S", 1:6, " | ", values, " | None"))
  expect_match(said(sheet <- sheet_from(lines)), "\"Not applicable\".* as missing")
  expect_identical(sheet$bmi, c(21.5, rep(NA, 5)))
  expect_identical(sheet$drug, rep("None", 6))
})

test_that("the sample names are found in any column", {
  forms <- list(
    c("#SampleID,age", "a,1", "b,2"),
    c("age,Sample ID", "1,a", "2,b"),
    c(",age", "a,1", "b,2"),
    c("age", "\"a\",1", "\"b\",2"),
    c(",sample,age", "1,a,1", "2,b,2"),
    c("tube,age", "a,1", "b,2"),
    c("subject,sample,age", "x,a,1", "y,b,2"),
    c("tube,subject,age", "a,x,1", "b,y,2"),
    c("Our cohort", "", "sample,age", "a,1", "b,2", "Total,3")
  )
  for (lines in forms) {
    expect_identical(sheet_from(lines, verbose = FALSE)["age"], data.frame(age = c(a = 1, b = 2)))
  }
})

test_that("a decimal comma is read, and doubtful numbers stay text with a warning", {
  expect_identical(sheet_from(c("id;age", "a;31,5", "b;40"))$age, c(31.5, 40))
  for (value in c("1,200", "1.200", "1.200,5")) {
    expect_match(said(sheet <- sheet_from(c("id;age", paste0("a;", value), "b;40"))), "thousands")
    expect_type(sheet$age, "character")
  }
  expect_match(
    said(sheet_from(c("id,age", paste0(letters[1:6], ",", c(1:5, ">90"))))),
    "but for \">90\""
  )
})

test_that("a sheet that is ambiguous is refused", {
  expect_refused(sheet_from(c("id,age", "a,1", "a,2")), "repeated sample names.*\"a\"")
  expect_refused(sheet_from(c("id,age,age", "a,1,2")), "more than one column called \"age\"")
  expect_refused(sheet_from(c("id | age", "#q2:types | numeric")), "no rows")
  expect_refused(sheet_from('{"a": 1}'), "not a CSV or TSV")
  expect_refused(sheet_from(c("id,\"age", "a,1")), "not closed, on line 1")
  expect_refused(read_samples(c("a", "b")), "one file")
})

test_that("values that differ only in spelling are pointed out", {
  expect_match(
    said(sheet_from(c("id,group", "a,case", "b,Case."))),
    "spelling: \"case\", \"Case.\""
  )
})

test_that("short rows are filled, comments passed over, and long rows refused", {
  lines <- c("sample-id | group | note", paste0("s", 1:150, c("", " | a")), "late | b | a note")
  sheet <- sheet_from(c(lines, "#12 | b", "# a | b | c | d | e"), verbose = FALSE)
  expect_identical(dim(sheet), c(151L, 3L))
  expect_identical(sheet$note, c(rep(NA, 150), "a note"))
  expect_refused(sheet_from(c(lines, "x | b | c | d")), "no header for column 4.*line 153")
})

test_that("a row is a total only if it holds the sums", {
  lines <- c("id,group,age", "a,x,30", "b,y,40")
  expect_identical(nrow(sheet_from(c(lines, "Total,,70"), verbose = FALSE)), 2L)
  for (row in c("Total,x,70", "SUM,,35", "Total")) {
    expect_identical(nrow(sheet_from(c(lines, row))), 3L)
  }
})
