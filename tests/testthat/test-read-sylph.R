test_that("a profile gives genomes, which a taxonomy names", {
  expected <- cbind(GCF_000001.1 = c(a = 70.25, b = 0), bin7 = c(29.75, 100))
  expect_identical(read_lines(tool_lines$sylph), expected)
  taxonomy <- text_file(c("GCF_000001.1 | d__B;g__Dorea", "bin7 | d__B;g__Rothia"))
  expect_identical(colnames(read_lines(tool_lines$sylph, taxonomy)), c("Dorea", "Rothia"))
  pooled <- sub("db/[^ ]+", "viruses.fna", tool_lines$sylph)
  expect_identical(colnames(read_lines(pooled)), c("NZ_1", "contig_1"))
  expect_refused(read_lines(some_columns(tool_lines$sylph, -3)), "sylph profile")
})

test_that("sylph-tax names a sample alike in single and merged tables", {
  clades <- c("d__Bacteria", "d__Bacteria|g__Dorea", "d__Bacteria|g__Dorea|t__GCF_1")
  single <- c(
    "#SampleID | in/a.fq.gz | Taxonomies_used:['GTDB_r220']",
    "clade_name | relative_abundance | sequence_abundance | ANI (if strain-level)",
    paste(clades, "| 80.5 | 70.0 |", c("NA", "NA", "98.1"))
  )
  expect_identical(read_lines(single), rbind(a = c(Dorea = 80.5)))
  expect_identical(
    read_lines(c("clade_name | in/a.fq.gz", paste(clades, "| 80.5"))),
    read_lines(single)
  )
})
