woltka <- tool_lines$woltka

test_that("rows of any rank are summed along their lineages, without hosts", {
  expect_identical(read_lines(woltka), cbind(Escherichia = c(S01 = 21, S02 = 47)))
  expect_identical(read_lines(woltka, rank = "family")[, 1], c(S01 = 26, S02 = 57))
  expect_identical(read_lines(some_columns(woltka, -5)), read_lines(woltka))
  expect_refused(read_lines(woltka, rank = "order"), "holds .*\"family\", \"genus\"")
})

test_that("lineages of taxids serve as far as the rows name them", {
  taxids <- paste(some_columns(woltka, 1:5), "|", c("Lineage", "2;543", "2;543;561", "2", "1", ""))
  expect_identical(read_lines(taxids[-5]), read_lines(woltka))
  expect_refused(read_lines(taxids[-2]), "rows below the rank \"genus\".*--name-as-id")
  expect_refused(read_lines(some_columns(woltka, 1:5)), "rows below the rank \"genus\"")
  expect_identical(colnames(read_lines(some_columns(woltka[-3], c(1:3, 5)))), c("561", "9615"))
})

test_that("without Rank, names are of the rank asked for, unless they show another", {
  expect_identical(colnames(read_lines(some_columns(woltka[-3], 1:4))), c("Escherichia", "Canis"))
  expect_refused(read_lines(some_columns(woltka[c(1, 4)], 1:4)), "holds \"family\"")
  expect_identical(colnames(read_lines(woltka, rank = "feature")), c("561", "562", "543"))
})

test_that("with names for identifiers, the lineage leaves the feature out", {
  lines <- c(
    "#FeatureID | S01 | Lineage",
    "Rothia | 3 | cellular organisms;Bacteria;Terrabacteria group;A;B;Micrococcales;Micrococcaceae",
    "Gemella | 4 | cellular organisms;Bacteria;Terrabacteria group;Firmicutes;Bacilli;Bacillales",
    "Unassigned | 3 | "
  )
  expect_match(said(table <- read_taxa(text_file(lines))), "30% of the reads")
  expect_identical(table[1, ], c(Rothia = 3, Gemella = 4))
})

test_that("stratified features stay apart", {
  lines <- c("#FeatureID | S01 | Name", "Rothia|K1 | 3 | kinase", "Dorea|K1 | 4 | kinase")
  expect_identical(colnames(read_lines(lines)), c("Rothia|K1", "Dorea|K1"))
})

test_that("an identifier is no level of its lineage", {
  lineages <- paste0("Bacteria;P;C;Oales;Faceae", c(";Dorea", ""))
  lines <- c("#FeatureID | S01 | Lineage", paste(c("G001", "G002"), "| 5 |", lineages))
  expect_identical(read_lines(lines), rbind(S01 = c(Dorea = 5)))
})
