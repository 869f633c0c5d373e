turned <- function(corner, rows, columns, ...) {
  lines <- c(paste(c(corner, columns), collapse = ","), paste0(rows, ",1,2"))
  identical(rownames(read_lines(lines, rank = "feature", ...)), columns)
}

test_that("the names show which way round a table is", {
  expect_true(turned("#OTU ID", c("a", "b"), c("x", "y")))
  expect_false(turned("SampleID", c("a", "b"), c("x", "y")))
  for (taxa in list(
    c("ASV1", "ASV2"),
    c("g__A", "g__B"),
    c("Blautia", "Dorea"),
    strrep(c("AC", "GT"), 20)
  )) {
    expect_true(turned("", taxa, c("m1", "m2")))
    expect_false(turned("", c("m1", "m2"), taxa))
  }
  expect_true(turned("", c("4695", "2983"), c("S1", "S2")))
})

test_that("where they do not, `format` must", {
  expect_refused(turned("", c("a", "b"), c("x", "y")), "samples or taxa.*taxa-in-rows")
  expect_true(turned("", c("a", "b"), c("x", "y"), format = "taxa-in-rows"))
  expect_false(turned("", c("a", "b"), c("x", "y"), format = "samples-in-rows"))
})

test_that("the names may be in any column", {
  expected <- rbind(S1 = c(Blautia = 1, Dorea = 2), S2 = 3:4)
  expect_identical(read_lines(c("Blautia,Dorea,sample", "1,2,S1", "3,4,S2")), expected)
  expect_identical(read_lines(c(",sample,Blautia,Dorea", "1,S1,1,2", "2,S2,3,4")), expected)
  expect_identical(read_lines(c("site,sample,Blautia,Dorea", "gut,S1,1,2", "gut,S2,3,4")), expected)
  expect_refused(read_lines(c("Blautia,Dorea", "1,2", "3,4")), "no column of names")
})

test_that("totals and columns of text are passed over, with a message", {
  path <- text_file(c(
    "sample,Blautia,Dorea,Total,note",
    "S1,1,2,3,a",
    "S2,3,4,7,b",
    "TOTAL,4,6,10,"
  ))
  expect_match(
    said(table <- read_taxa(path)),
    "sample data .*\"note\".*no taxon .*\"Total\".*totals over samples .*\"TOTAL\""
  )
  expect_identical(table, rbind(S1 = c(Blautia = 1, Dorea = 2), S2 = 3:4))
})

test_that("a lineage, or a column for each rank, describes the features", {
  expected <- cbind(Dorea = c(S1 = 4, S2 = 6))
  classic <- c("#OTU ID | S1 | S2 | taxonomy", "7 | 1 | 2 | f__F; g__Dorea", "8 | 3 | 4 | g__Dorea")
  expect_identical(read_lines(c("# Constructed from biom file", classic)), expected)
  expect_identical(
    read_lines(c("id,Family,Genus,S1,S2", "a,F,Dorea,1,2", "b,F,Dorea,3,4")),
    expected
  )
  expect_identical(read_lines(c("Family,Genus,S1,S2", "F,Dorea,1,2", "F,Dorea,3,4")), expected)
})

test_that("a list of names and counts is one sample, named after its file", {
  expected <- rbind(M7 = c(Blautia = 10, Dorea = 4))
  expect_identical(read_lines(c("Blautia | 10", "Dorea | 4"), name = "M7.tsv"), expected)
  expect_identical(read_lines(c("taxon,count", "Blautia,10", "Dorea,4"), name = "M7.csv"), expected)
  expect_refused(read_lines(c("Blautia,10,3", "Dorea,4,5")), "seems to have no header")
})

test_that("a long table has a row for each taxon in each sample", {
  expected <- cbind(Dorea = c(a = 1, b = 3), Rothia = c(2, 0))
  expect_identical(
    read_lines(c("taxon,sample,count", "Dorea,a,1", "Rothia,a,2", "Dorea,b,3")),
    expected
  )
  melted <- c(
    "OTU,Sample,Abundance,age,Genus",
    "x,a,1,30,Dorea",
    "y,a,2,30,Rothia",
    "z,b,3,40,Dorea"
  )
  expect_identical(read_lines(melted), expected)
  wide <- c("sample,species,reads,Dorea,Rothia", "a,mouse,9,1,2", "b,rat,9,3,0")
  expect_identical(read_lines(wide), expected)
})

test_that("names of another rank are not passed off as the one asked for", {
  path <- text_file(c("taxon,S1", "Lachnospiraceae,1000", "Micrococcaceae,2000"))
  expect_refused(read_taxa(path, rank = "genus"), "holds \"family\"")
  expect_match(said(read_taxa(path)), "its family names are kept")
  expect_silent(read_taxa(path, rank = "family"))
  expect_refused(read_lines(c("Genus,S1", "Dorea,1"), rank = "family"), "holds \"genus\"")
})
