genus_under <- function(genus, family = "Lachnospiraceae") {
  lineage_names(lineages_from_table(data.frame(Family = family, Genus = genus)), "genus")
}

test_that("what pipelines make from a higher rank is no name", {
  fillers <- c(
    paste0("Lachnospiraceae", c("", "_sp", " sp.", "_ge", "_X", "_XX", " Family", "_NA", " gen.")),
    paste0(c("f__", "f_", "Family:", "Family_", "NA_"), "Lachnospiraceae")
  )
  expect_identical(genus_under(fillers), rep(NA_character_, 14))
  species <- lineages_from_text(c("k__Fungi;g__;s__Fungi_sp", "g__Dorea;s__Dorea"))
  expect_identical(lineage_names(species, "species"), rep(NA_character_, 2))
})

test_that("databases' own labels are names", {
  labels <- c("Clostridium_X", "Family_XIII_AD3011_group", "Lachnospiraceae_UCG-001", "Spirochaeta")
  expect_identical(genus_under(labels), labels)
  expect_identical(genus_under("UBA1381", "UBA1381"), "UBA1381")
})
