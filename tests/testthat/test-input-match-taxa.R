near_tables <- function() {
  taxa <- c(
    "g__Dorea",
    "g__[Prevotella]",
    "g__Prevotella_7",
    "g__Escherichia-Shigella",
    "g__Blautia_A"
  )
  list(
    a = tiny_counts(taxa = taxa),
    b = tiny_counts(
      taxa = c("Dorea", "Prevotella", "Escherichia", "Shigella", "Blautia", "Slackia")
    )
  )
}

test_that("near misses are shown with their share, and not merged", {
  tables <- near_tables()
  expect_match(
    said(matched <- match_taxa(tables)),
    "Taxa: 1 in both.*5 pairs.*% of a\\) and \"Prevotella\""
  )
  expect_identical(matched$a, tables$a)
  expect_identical(colnames(matched$b), replace(colnames(tables$b), 1, "g__Dorea"))
  near <- attr(matched, "near.misses")
  expect_setequal(
    paste(near$taxon, near$near),
    c(
      "g__[Prevotella] Prevotella",
      "g__Prevotella_7 Prevotella",
      "g__Blautia_A Blautia",
      "g__Escherichia-Shigella Escherichia",
      "g__Escherichia-Shigella Shigella"
    )
  )
  expect_equal(near$share, unname(colSums(tables$a)[near$taxon]) / sum(tables$a))
})

test_that("synonyms rename and sum, in any spelling", {
  tables <- near_tables()
  synonyms <- data.frame(
    from = c("[Prevotella]", "Prevotella 7", "Escherichia", "Shigella"),
    to = rep(c("Prevotella", "Escherichia-Shigella"), each = 2)
  )
  matched <- match_taxa(tables, synonyms, verbose = FALSE)
  expect_identical(matched$a[, "Prevotella"], tables$a[, 2] + tables$a[, 3])
  expect_identical(matched$b[, "g__Escherichia-Shigella"], tables$b[, 3] + tables$b[, 4])
  expect_identical(lapply(matched, rowSums), lapply(tables, rowSums))
})

test_that("synonyms that cannot be applied are reported", {
  tables <- near_tables()
  expect_refused(match_taxa(tables, c("a", "b")), "two columns")
  expect_refused(
    match_taxa(tables, cbind("Dorea", c("A", "B"))),
    "more than one name for \"Dorea\""
  )
  expect_match(
    said(match_taxa(tables, cbind("Doria", "A"), verbose = FALSE)),
    "No table has \"Doria\""
  )
  expect_refused(match_taxa(tables[1]), "at least two tables")
})

test_that("Greengenes2's numbered names are near misses of GTDB's", {
  tables <- list(
    a = tiny_counts(taxa = c("Blautia_A_141781", "Dorea_710834", "Rothia_B_12345 aeria")),
    b = tiny_counts(taxa = c("Blautia", "Blautia_A", "Dorea", "Rothia_B aeria"))
  )
  near <- attr(match_taxa(tables, verbose = FALSE), "near.misses")
  near <- near[near$table == "a", ]
  expect_identical(near$near[order(near$taxon)], c("Blautia_A", "Dorea", "Rothia_B aeria"))
})
