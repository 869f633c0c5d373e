shared <- c(
  "label | Group | numOtus | Otu1 | Otu2",
  "0.03 | 01 | 2 | 5 | 6",
  "0.03 | 02 | 2 | 7 | 8"
)

test_that("a shared file is summed by its consensus taxonomy", {
  taxonomy <- text_file(c(
    "OTU | Size | Taxonomy",
    "Otu1 | 12 | Bacteria(100);P(100);C(100);O(100);F(100);Dorea(98);",
    "Otu2 | 14 | Bacteria(100);P(100);C(100);O(100);F(100);F_unclassified(100);"
  ))
  expect_identical(read_lines(shared, taxonomy), cbind(Dorea = c(`01` = 5, `02` = 7)))
  expect_identical(colnames(read_lines(shared)), c("Otu1", "Otu2"))
})

test_that("several distances are refused", {
  expect_refused(
    read_lines(c(shared, "0.05 | 01 | 1 | 11")),
    "several distances: \"0.03\", \"0.05\""
  )
  expect_refused(read_lines(c("sample,a", "S1,1"), format = "mothur"), "not a mothur shared file")
})
