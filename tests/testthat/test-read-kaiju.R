kaiju <- tool_lines$kaiju
expected <- cbind(Rothia = c(a = 6050, b = 0), Dorea = c(0, 7000))

test_that("each input file is a sample, and its reads are counted", {
  expect_match(said(read_taxa(text_file(kaiju))), "34.8% .* no genus name")
  expect_identical(read_lines(kaiju), expected)
  expect_identical(read_lines(gsub("out/(.)\\.out", "\\1/kaiju.out", kaiju)), expected)
  expect_refused(read_lines(kaiju, rank = "family"), "holds \"genus\"")
  expect_refused(read_lines(sub("6050", "6.050", kaiju)), "thousands")
  expect_refused(read_lines(c(kaiju, sub("genus", "order", kaiju[4]))), "several ranks")
})

test_that("paths give higher ranks and hosts", {
  paths <- sub("Rothia", "Bacteria;Micrococcales;Micrococcaceae;Rothia;NA;", kaiju)
  paths <- sub("Dorea", "cellular organisms;Eukaryota;Metazoa;Canis;", paths)
  expect_identical(read_lines(paths), expected[, 1, drop = FALSE])
  expect_identical(colnames(read_lines(paths, rank = "family")), "Micrococcaceae")
})

test_that("a blank among the tables is a row of zeros", {
  blank <- text_file(c(kaiju[1], "c.out | 100.0 | 9 | NA | unclassified"))
  expect_identical(read_quietly(c(text_file(kaiju), blank)), rbind(expected, c = 0))
})
