lineages <- c("f__A;g__Blautia", "f__A;g__Dorea", "f__B;g__Rothia", "f__C;g__Vibrio")
x <- tiny_counts(taxa = lineages)
families <- cbind(A = x[, 1] + x[, 2], B = x[, 3], C = x[, 4])

test_that("a table that was read can be summed further", {
  genera <- read_taxa(x, verbose = FALSE)
  for (table in list(genera, t(genera), `colnames<-`(genera, letters[1:4]))) {
    expect_identical(one_table(table, rank = "family")$tables$x, families)
  }
  expect_identical(read_quietly(genera, rank = "family"), families)
  expect_identical(one_table(genera, rank = "genus")$tables$x, `attr<-`(genera, "taxonomy", NULL))
  expect_refused(one_table(genera[, 1:3], rank = "family"), "loses its taxonomy")
})

test_that("reports keep the ranks above each clade", {
  reports <- list.files(example_file("kraken"), full.names = TRUE)
  genera <- read_taxa(reports, verbose = FALSE)
  expect_identical(read_quietly(genera, rank = "domain")[, "Bacteria"], rowSums(genera))
})

test_that("a name under two families has none", {
  genera <- read_taxa(tiny_counts(taxa = c(lineages, "f__D;g__Dorea")), verbose = FALSE)
  expect_identical(unname(attr(genera, "taxonomy")[, "family"]), c("A", NA, "B", "C"))
})

test_that("matched tables keep their taxonomies", {
  other <- tiny_counts(taxa = sub("Dorea", "DOREA", lineages))
  tables <- match_taxa(lapply(list(a = x, b = other), read_taxa, verbose = FALSE), verbose = FALSE)
  expect_identical(one_table(tables$b, rank = "family")$tables$x, families)
})
