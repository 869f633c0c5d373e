wide <- tool_lines$taxpasta
expected <- cbind(Rothia = c(a = 5100, b = 3200), Dorea = c(1700, 0))

test_that("direct reads are summed along lineages, in each layout", {
  expect_identical(read_lines(wide), expected)
  one <- c("taxonomy_id | name | rank | lineage | count", some_columns(wide[-1], 1:5))
  expect_identical(read_lines(one, name = "a.tsv"), expected[1, , drop = FALSE])
  long <- c(paste(one, "|", c("sample", rep("a", 5))), paste(some_columns(wide[-1], -5), "| b"))
  expect_identical(read_lines(long), expected)
  expect_identical(read_lines(some_columns(wide, -(2:3))), expected)
})

test_that("a lineage of ranks counts for more than the names", {
  lines <- c(
    "taxonomy_id | lineage | rank_lineage | a",
    "1 | Viruses;Tequatrovirus;T4 | superkingdom;genus;species | 5"
  )
  expect_identical(read_lines(lines), rbind(a = c(Tequatrovirus = 5)))
})

test_that("MetaPhlAn's rows, which include each other, count once", {
  lines <- replace(wide, 4, sub("100 | 200", "5000 | 3000", wide[4], fixed = TRUE))
  lines <- c(lines[-6], "14 | Micrococcaceae | family | Bacteria;Micrococcaceae | 5000 | 3000")
  expect_identical(read_lines(lines[-5]), cbind(Rothia = c(a = 5000, b = 3000)))
})

test_that("a table that cannot be summed says how to write it", {
  expect_refused(read_lines(some_columns(wide, -4)), "--add-lineage")
  expect_refused(read_lines(some_columns(wide, -(2:4))), "--add-name")
  expect_identical(ncol(read_lines(some_columns(wide, -(2:4)), rank = "feature")), 4L)
})
