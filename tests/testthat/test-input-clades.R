test_that("a lineage's parent is the nearest that is listed", {
  expect_identical(lineage_parents(c("a|b|c|d", "a", "a|b", "a|bc", "e|f")), c(3L, NA, 2L, 2L, NA))
})

test_that("`rank` counts a clade once in a table that lists every clade", {
  names <- c("k__B", "k__B|f__F", "k__B|f__F|g__A", "k__B|f__F|g__A|s__A_a", "k__B|f__F|g__C")
  x <- outer(1:8, c(10, 9, 5, 5, 4))
  dimnames(x) <- list(paste0("S", 1:8), names)
  expect_match(said(study <- one_table(x, rank = "genus", verbose = TRUE)), "10% of the reads")
  expect_identical(study$tables$x, cbind(A = x[, 3], C = x[, 5]))
})
