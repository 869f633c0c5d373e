test_that("an empty cell of a combined table is 0", {
  expected <- cbind(Dorea = c(a = 4000.5, b = 0), Rothia = c(60, 5000))
  expect_identical(read_lines(tool_lines$emu), expected)
  copies <- paste(tool_lines$emu, "|", c("a-threshold-0.0001", 4000, 60, 15))
  expect_identical(read_lines(copies), expected)
  split <- some_columns(tool_lines$emu, c(2, 5, 6))
  expect_identical(read_lines(split, name = "emu-combined-abundance-genus.tsv"), expected)
})

test_that("one sample gives its estimated counts, or else its abundances", {
  lines <- c(
    "tax_id | abundance | species | genus | clade | superkingdom | subspecies | estimated counts",
    "7 | 0.25 | Dorea alba | Dorea |  | Bacteria |  | 100.5",
    "8 | 0.75 | Dorea nigra | Dorea |  | Bacteria |  | 301.5",
    "unmapped | 0.0 |  |  |  |  |  | 9.0"
  )
  name <- "bc1_rel-abundance.tsv"
  expect_identical(read_lines(lines, name = name), rbind(bc1 = c(Dorea = 402)))
  expect_identical(read_lines(some_columns(lines, 1:7), name = name), rbind(bc1 = c(Dorea = 1)))
})
