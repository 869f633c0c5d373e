sequences <- strrep(c("AC", "GT", "AT"), 20)
seqtab <- matrix(1:6, 2, dimnames = list(c("m1", "m2"), sequences))
taxa <- cbind(Kingdom = "Bacteria", Genus = c("Dorea", NA, "Dorea"), Species = c("alba", NA, NA))
rownames(taxa) <- sequences
expected <- cbind(Dorea = c(m1 = 6, m2 = 8))

test_that("DADA2's tables are read from memory, or however R wrote them", {
  expect_identical(read_quietly(seqtab, taxa[3:1, ]), expected)
  expect_identical(
    read_quietly(t(seqtab), data.frame(id = sequences, taxa, row.names = NULL)),
    expected
  )
  expect_identical(colnames(read_quietly(seqtab, taxa, rank = "species")), "Dorea alba")
  paths <- c(withr::local_tempfile(), withr::local_tempfile())
  for (write in list(write.csv, write.csv2, write.table, \(...) {
    write.table(..., sep = "\t", quote = FALSE)
  })) {
    write(seqtab, paths[1])
    write(taxa[3:1, ], paths[2])
    expect_identical(read_quietly(paths[1], paths[2]), expected)
  }
})

test_that("a file of lineages needs no header", {
  rows <- paste(sequences, "|", c("f__F; g__Dorea", "Unassigned", "f__F; g__Dorea"))
  forms <- list(
    rows,
    c("Feature ID | Taxon", "#q2:types | categorical", rows),
    c("OTU | best hit", rows)
  )
  for (lines in forms) {
    expect_identical(read_quietly(seqtab, text_file(lines)), expected)
  }
})

test_that("a taxonomy that does not fit the table is reported", {
  expect_match(said(read_quietly(seqtab, taxa[-3, ])), "lacks 1 feature.*\"ATAT")
  expect_refused(
    read_quietly(seqtab, example_file("taxonomy.tsv")),
    "no feature that is in `taxonomy`"
  )
  expect_refused(read_quietly(seqtab, example_file("metadata.tsv")), "is not a taxonomy")
  twice <- text_file(paste(sequences[1], "|", c("f__F; g__A", "f__F; g__B")))
  expect_refused(read_quietly(seqtab, twice), "more than one lineage")
  expect_refused(read_quietly(seqtab, 1), "`taxonomy` must be")
})

test_that("of two columns of species, it says which was used", {
  for (second in c("Species", "Species.1", "Species_exact")) {
    both <- cbind(taxa, `colnames<-`(cbind(c("nigra", NA, NA)), second))
    expect_match(said(table <- read_taxa(seqtab, both, rank = "species")), "Used the first")
    expect_identical(colnames(table), "Dorea alba")
  }
})
