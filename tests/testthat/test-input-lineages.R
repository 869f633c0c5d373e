name_at <- function(text, rank = "genus") {
  lineages <- lineages_from_text(text)
  lineage_names(lineages, rank)[lineages$of]
}

test_that("every database's way to write a lineage gives the genus", {
  lineages <- c(
    "k__Bacteria; p__P; c__C; o__O; f__F; g__Dorea; s__",
    "d__Bacteria|p__P|g__Dorea",
    "D_0__Bacteria;D_1__P;D_2__C;D_3__O;D_4__F;D_5__Dorea",
    "d:Bacteria,p:P,g:Dorea(0.97)",
    "Bacteria(100);\"P\"(99);C(99);O(99);F(98);Dorea(97);",
    "Root;Bacteria;P;C;O;F;Dorea",
    make.names("k__Bacteria; p__P; g__Dorea")
  )
  expect_identical(name_at(lineages), rep("Dorea", 7))
})

test_that("fillers are no names, and labels are", {
  fillers <- c(
    "",
    "uncultured",
    "uncultured_bacterium",
    "Lachnospiraceae_unclassified",
    "Clostridiales_noname",
    "Incertae_Sedis",
    "gut metagenome",
    "NA",
    "Unknown Family"
  )
  expect_identical(name_at(paste0("f__F;g__", fillers)), rep(NA_character_, 9))
  labels <- c("[Prevotella]", "UCG-005", "GGB25847", "Escherichia/Shigella", "Naumannella")
  expect_identical(name_at(paste0("f__F;g__", labels)), labels)
})

test_that("an epithet gets its genus", {
  lineages <- c("g__Dorea;s__longicatena", "g__Dorea;s__Dorea longicatena", "g__;s__longicatena")
  expect_identical(name_at(lineages, "species"), c("Dorea longicatena", "Dorea longicatena", NA))
  expect_identical(name_at("k__Bacteria;p__P", "domain"), "Bacteria")
})

test_that("a table of ranks goes by its headers, or else by prefix or position", {
  genus <- function(x) lineage_names(lineages_from_table(x), "genus")
  expect_identical(genus(data.frame(GENUS = "g__Dorea", Phylum = "P", confidence = 1)), "Dorea")
  expect_identical(genus(cbind(Rank1 = "k__Bacteria", Rank2 = "g__Dorea")), "Dorea")
  numbered <- function(top) {
    matrix(c(top, LETTERS[2:6]), 1, dimnames = list(NULL, paste0("ta", 1:6)))
  }
  expect_identical(genus(numbered("Bacteria")), "F")
  expect_identical(genus(numbered("A")), NA_character_)
  expect_null(lineages_from_table(data.frame(symbol = "TP53")))
})
