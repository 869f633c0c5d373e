woltka <- c(
  "#FeatureID | S01 | S02 | Name | Rank | Lineage",
  "561 | 20 | 45 | Escherichia | genus | Bacteria;Pseudomonadota;Escherichia",
  "543 | 5 | 10 | Enterobacteriaceae | family | Bacteria;Pseudomonadota;Enterobacteriaceae",
  "9615 | 1 | 1 | Canis | genus | Eukaryota;Opisthokonta;Metazoa;Canis",
  "Unassigned | 7 | 7 |  |  | "
)
first_columns <- function(n) {
  vapply(strsplit(woltka, " | ", fixed = TRUE), \(x) paste(x[1:n], collapse = " | "), "")
}

test_that("Rank says which rows are genera, and Lineage which are hosts", {
  expect_identical(read_lines(woltka), cbind(Escherichia = c(S01 = 20, S02 = 45)))
  expect_identical(colnames(read_lines(woltka, rank = "family")), "Enterobacteriaceae")
  expect_refused(read_lines(woltka, rank = "order"), "holds \"family\" and \"genus\"")
})

test_that("without Rank, the names are taken to be of the rank asked for", {
  expect_identical(
    colnames(read_lines(first_columns(4))),
    c("Escherichia", "Enterobacteriaceae", "Canis")
  )
  expect_identical(colnames(read_lines(first_columns(4), rank = "feature"))[1:2], c("561", "543"))
})
