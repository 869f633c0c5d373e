clades <- c(
  "k__Bacteria",
  "k__Bacteria|g__Dorea",
  "k__Bacteria|g__F_noname",
  "k__Bacteria|g__Dorea|s__Dorea_alba"
)
values <- c(100, 70.5, 29.5, 70.5)
dorea <- function(...) cbind(Dorea = c(...))

test_that("each version's profile gives the clade's percentage once", {
  two <- paste(clades, "|", values)
  three <- paste(clades, "| 2|186803 |", values, "| ")
  header <- "#clade_name | NCBI_tax_id | relative_abundance | additional_species"
  stats <- paste(
    "#clade_name | clade_taxid | relative_abundance | coverage |",
    "estimated_number_of_reads_from_the_clade"
  )
  forms <- list(
    two,
    c("#SampleID | Metaphlan2_Analysis", two),
    c("#mpa_v30", "#metaphlan a.fq,b.fq", "#SampleID | Metaphlan_Analysis", header, three),
    c(
      "#mpa_vJun23",
      "#9 reads processed",
      stats,
      "UNCLASSIFIED | -1 | 5 | - | 9",
      paste0(three, "0.2 | 88")
    ),
    c("#mpa_vJan21", "#clade_name | relative_abundance", gsub("\\|(?=[gs])", ";", two, perl = TRUE))
  )
  for (lines in forms) {
    expect_identical(read_lines(lines, name = "S1_profile.txt"), dorea(S1 = 70.5))
  }
  expect_identical(read_lines(c("#SampleID | 007", header, three)), dorea(`007` = 70.5))
  expect_identical(read_lines(c("#ERR1 | Metaphlan_Analysis", header, three)), dorea(ERR1 = 70.5))
  expect_identical(colnames(read_lines(two, rank = "species")), "Dorea_alba")
})

test_that("merged tables give a row for each sample", {
  rows <- paste(clades, "|", values, "|", values / 2)
  forms <- list(
    c("ID | a | b", "#SampleID | Metaphlan2_Analysis | Metaphlan2_Analysis", rows),
    c("#mpa_v30", "clade_name | NCBI_tax_id | a | b", sub(" | ", " | 2 | ", rows, fixed = TRUE)),
    c("#mpa_vJun23", "clade_name | a | b", rows),
    c("#Classification | a | b", rows)
  )
  for (lines in forms) {
    expect_identical(read_lines(lines), dorea(a = 70.5, b = 35.25))
  }
  expect_refused(read_lines(rows), "no header that names them")
})

test_that("a profile cut down to species is summed to genus", {
  lines <- c(
    "k__B|g__Dorea|s__D_a | 30.5",
    "k__B|g__Dorea|s__D_b | 20",
    "k__B|g__Dorea|s__D_b|t__1 | 20"
  )
  expect_identical(read_lines(lines), dorea(S1 = 50.5))
})

test_that("a blank among the profiles is a row of zeros", {
  blank <- text_file(
    c("#mpa_v30", "#clade_name | relative_abundance", "UNKNOWN | 100"),
    "blank.txt"
  )
  expect_identical(
    read_quietly(c(text_file(paste(clades, "|", values), "a.txt"), blank)),
    dorea(a = 70.5, blank = 0)
  )
})

test_that("other tables of lineages are nested only if their counts are", {
  names <- c("k__B", "k__B;f__F", "k__B;f__F;g__Dorea", "k__B;f__F;g__Dorea;s__alba")
  expect_identical(read_lines(c("taxon,S1", paste0(names, ",", c(9, 9, 7, 5)))), dorea(S1 = 7))
  expect_identical(read_lines(c("taxon,S1", paste0(names, ",", c(1, 9, 7, 5)))), dorea(S1 = 12))
})
