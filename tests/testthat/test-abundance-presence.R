test_that("presence counts a sample once, in dense and sparse tables alike", {
  skip_if_not_installed("Matrix")
  a <- tiny_counts()
  a[c(1, 3, 5, 7), "Dorea"] <- 0
  b <- tiny_counts(paste0("S", 5:10), c("Blautia", "Dorea", "Gemella"))
  b[c("S5", "S7", "S9"), "Dorea"] <- 0
  b["S6", c("Dorea", "Gemella")] <- 0
  taxa <- c("Dorea", "Rothia", "Gemella")
  for (as_table in c(identity, \(x) Matrix::Matrix(x, sparse = TRUE))) {
    study <- two_tables(as_table(a), as_table(b))
    expect_equal(
      taxon_presence(study, taxa),
      list(tables = c("a, b", "a", "b"), prevalence = c(0.5, 1, 5 / 6))
    )
    expect_identical(
      in_one_group(study, taxa, build_design(study)$terms)[1, ],
      c(TRUE, FALSE, FALSE)
    )
  }
})
