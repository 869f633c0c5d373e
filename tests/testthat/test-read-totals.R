counts <- c("taxon,S1,S2,S3,S4", "Blautia,1,2,3,9", "Dorea,4,5,7,0", "Rothia,8,1,1,2")
expected <- read_lines(counts)

test_that("a total over taxa is known by its name, or by its numbers", {
  for (row in c("Total reads,13,8,11,11", "Library size,90,90,90,90", "Yhteens\u00e4,13,8,11,11")) {
    expect_match(
      said(table <- read_taxa(text_file(c(counts, row)))),
      "Passed over what is no taxon"
    )
    expect_identical(table, expected)
  }
})

test_that("a total over samples is known by its numbers, and never by its name alone", {
  for (column in list(c("Total", 15, 16, 12), c("All", 15, 16, 12), c("Mean", 3.75, 4, 3))) {
    expect_identical(read_lines(paste0(counts, ",", column)), expected)
  }
  expect_match(said(table <- read_lines(sub("S4", "Sum", counts))), "\"Sum\" .* read as a sample")
  expect_identical(unname(table), unname(expected))
})

test_that("rows for unplaced reads are no taxa, at any rank", {
  path <- text_file(c(counts, "Unassigned,9,9,9,9", "UNMAPPED,1,1,1,1", "Fungi_sp,1,1,0,1"))
  expect_match(said(table <- read_taxa(path)), "50% .*\"Unassigned\", \"UNMAPPED\", \"Fungi_sp\"")
  expect_identical(table, expected)
  expect_identical(
    colnames(read_quietly(path, rank = "feature")),
    c(colnames(expected), "Fungi_sp")
  )
})

test_that("an unknown feature with a number of its own stays", {
  rows <- c("unknown Dorea [meta_mOTU_v2_5331],1,0,0,0", "Unknown_17,0,2,0,0")
  expect_identical(ncol(read_lines(c(counts, rows))), 5L)
})

test_that("a sheet's columns beside the counts are no taxa", {
  taxa_of <- function(header) {
    n <- length(header)
    rows <- c(paste(2^(1:n), collapse = ","), paste(3^(1:n), collapse = ","))
    colnames(read_lines(paste0(c("sample,", "a,", "b,"), c(paste(header, collapse = ","), rows))))
  }
  genera <- c("UCG-005", "Blautia", "Dorea", "Rothia", "Vibrio", "TM7x")
  expect_identical(taxa_of(c("Age", "bmi", genera)), genera)
  expect_identical(taxa_of(c(genera, "glucose", "Weight (kg)", "IL6")), genera)
  expect_identical(taxa_of(c(paste0("ASV", 1:3), "Glucose", "IL6")), paste0("ASV", 1:3))
  expect_identical(taxa_of(c("age", "glucose", "lactate")), c("glucose", "lactate"))
  measured <- c("sample,Blautia,Dorea,Albumin", "a,1,2,3.5", "b,4,6,7")
  expect_identical(colnames(read_lines(measured)), c("Blautia", "Dorea"))
  expect_identical(read_lines(c(counts, "age,30,41,52,63")), expected)
})

test_that("a profiler's measures are no samples", {
  one <- c("taxon,percent,reads", "Blautia,25,10", "Dorea,75,30")
  expect_identical(read_lines(one), rbind(S1 = c(Blautia = 10, Dorea = 30)))
  pairs <- c("taxon,a_percent,a_reads,b_percent,b_reads", "Dorea,100,30,100,7")
  expect_identical(read_lines(pairs), cbind(Dorea = c(a = 30, b = 7)))
  other <- c("name,taxID,genomeSize,numReads,numUniqueReads,abundance,kmers", "Dorea,1,9,5,4,1,2")
  expect_refused(read_lines(other), "measures, not samples")
})
