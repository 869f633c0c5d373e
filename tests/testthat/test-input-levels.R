names_at <- function(text, rank = "genus", ranks = NULL) {
  lineages <- lineages_from_text(text, ranks)
  lineage_names(lineages, rank)[lineages$of]
}

pr2 <- c(
  "Eukaryota;Alveolata;Ciliophora;Spirotrichea;Euplotia;Euplotidae;Euplotes;Euplotes_raikovi",
  "Eukaryota;Alveolata;Dinoflagellata;Syndiniales;Dino-Group-I;Clade-1;Clade-1_X;Clade-1_X_sp.",
  "Eukaryota;Rhizaria;Cercozoa;Filosa;Cryomonadida;Protaspa-lineage;Protaspa",
  "Eukaryota;Archaeplastida;Chlorophyta;M;Mamiellales;Mamiellaceae;Micromonas;Micromonas_pusilla"
)

test_that("the names show the ranks in schemes of any depth or root", {
  genera <- c("Euplotes", NA, "Protaspa", "Micromonas")
  expect_identical(names_at(pr2), genera)
  expect_identical(names_at(pr2, "phylum")[1], "Ciliophora")
  expect_identical(names_at(sub(";", ";TSAR;", pr2)), genera)
  for (top in c("Bacteria;Bacillati;Bacillota;", "Root;Bacteria;Bacillota;", "Bacillota;")) {
    lineage <- paste0(top, "Clostridia;Lachnospirales;Lachnospiraceae;Dorea")
    expect_identical(c(names_at(lineage), names_at(lineage, "phylum")), c("Dorea", "Bacillota"))
  }
})

test_that("a kingdom is no phylum", {
  expect_identical(names_at("Bacteria;Bacillati;Bacillota", "phylum"), "Bacillota")
})

test_that("in NCBI's lineages, each shows its own", {
  lineages <- paste0(
    "cellular organisms;",
    c(
      "Bacteria;FCB group;Bacteroidota;Bacteroidia;Bacteroidales;Prevotellaceae;Prevotella",
      "Bacteria;Pseudomonadota;G;Enterobacterales;Enterobacteriaceae;A/B group;Klebsiella",
      "Bacteria;Pseudomonadota;G;Pasteurellales;Pasteurellaceae;Haemophilus;Haemophilus ducreyi",
      "Bacteria;Terrabacteria group;Bacillota;Clostridia;Eubacteriales;Lachnospiraceae",
      "Eukaryota;Opisthokonta;Metazoa;Primates;Hominidae;Homininae;Pan"
    )
  )
  expect_identical(names_at(lineages), c("Prevotella", "Klebsiella", "Haemophilus", NA, "Pan"))
  expect_identical(names_at(lineages, "phylum")[c(1, 4)], c("Bacteroidota", "Bacillota"))
})

test_that("where they do not, reading stops, and `ranks` gives them", {
  lines <- c("#OTU ID | S1 | taxonomy", "a | 5 | Eukaryota;SAR;Ciliophora;A;B;C;Euplotes")
  ranks <- c("Domain", NA, "phylum", "class", "order", "family", "genus")
  expect_refused(read_lines(lines), "do not show their ranks.*`ranks`")
  expect_identical(colnames(read_lines(lines, ranks = ranks)), "Euplotes")
  expect_identical(names_at("Root;Bacteria;Dorea", ranks = c("root", "domain", "genus")), "Dorea")
  expect_refused(read_lines(lines, ranks = ranks[-2]), "names 6 levels, but a lineage has more")
  expect_refused(read_lines(lines, ranks = 1:7), "`ranks` must")
})

test_that("columns and containers go the same way as text", {
  skip_if_not_installed("phyloseq")
  x <- tiny_counts(taxa = letters[1:4])
  levels <- t(vapply(strsplit(pr2, ";"), `[`, character(8), 1:8))
  container <- function(levels, headers) {
    dimnames(levels) <- list(colnames(x), headers)
    phyloseq::phyloseq(phyloseq::otu_table(x, FALSE), phyloseq::tax_table(levels))
  }
  genera <- c("Euplotes", "Protaspa", "Micromonas")
  dada2 <- c("Kingdom", "Phylum", "Class", "Order", "Family", "Genus", "Species", "NA")
  for (headers in list(paste0("Rank", 1:8), dada2)) {
    expect_identical(
      colnames(one_table(container(levels, headers), rank = "genus")$tables$x),
      genera
    )
    expect_identical(colnames(read_quietly(container(levels, headers))), genera)
  }
  blind <- container(matrix(paste0("n", 1:32), 4), paste0("Rank", 1:8))
  expect_refused(one_table(blind, rank = "genus"), "`ranks` of `read_taxa")
  expect_identical(colnames(read_quietly(blind, ranks = c("genus", rep(NA, 7)))), paste0("n", 1:4))
})
