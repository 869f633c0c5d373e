report <- data.frame(
  clade = c(10, 190, 120, 100, 60, 20, 70, 70, 70),
  code = c("U", "R", "D", "G", "G1", "G", "D", "K", "G"),
  name = paste0(
    strrep("  ", c(0, 0, 1, 2, 3, 2, 1, 2, 3)),
    c(
      "unclassified",
      "root",
      "Bacteria",
      "Dorea",
      "Dorea group",
      "Bacillus",
      "Eukaryota",
      "Metazoa",
      "Bacillus"
    )
  )
)
rows <- function(...) paste("  5.00", report$clade, 1, ..., sep = " | ")
six <- rows(report$code, 1:9, report$name)
expected <- rbind(S1 = c(Dorea = 100, Bacillus = 20))

test_that("each layout gives the clade's reads at exactly the rank, without hosts", {
  spelled <- unname(c(D = "superkingdom", K = "kingdom", G = "genus")[report$code])
  forms <- list(
    six,
    rows(500, 40, report$code, 1:9, report$name),
    rows(sub("^(R|G1)$", "-", report$code), 1:9, report$name),
    rows(sub("^[RD]$", "", report$code), 1:9, report$name)[-1],
    rows(report$code, 1:9, trimws(report$name)),
    c(
      "# KrakenUniq v1.0.4",
      "",
      "% | reads | taxReads | kmers | dup | cov | taxID | rank | taxName",
      rows(9, 1.2, "NA", 1:9, replace(spelled, is.na(spelled), "no rank"), report$name)
    )
  )
  for (lines in forms) {
    expect_identical(read_lines(lines), expected)
  }
  domains <- read_lines(rows(sub("D", "R2", report$code), 1:9, report$name), rank = "domain")
  expect_identical(domains, rbind(S1 = c(Bacteria = 120, Eukaryota = 0)))
})

test_that("it says what it left out, and what it summed", {
  expect_match(said(read_taxa(text_file(six))), "35% .* \"Metazoa\".* 5% .* no genus name")
  expect_match(
    said(table <- read_taxa(text_file(six), exclude = NULL)),
    "Summed 1 name .*\"Bacillus\""
  )
  expect_identical(table[, "Bacillus"], 90)
})

test_that("a combined report gives a row for each sample", {
  body <- rows(report$clade, 0, report$clade * 2, 0, report$code, 1:9, report$name)
  header <- "#perc | tot_all | tot_lvl | 1_all | 1_lvl | 2_all | 2_lvl | lvl_type | taxid | name"
  notes <- c("#Number of Samples: 2", "#S1 | out/a.kreport", "#S2 | out/b.kreport")
  expect_identical(
    read_lines(c(notes, header, body)),
    rbind(a = expected[1, ], b = 2 * expected[1, ])
  )
  named <- c("#S12 | a.kreport", "#S7 | b.kreport", header, body)
  expect_identical(rownames(read_lines(named)), c("S12", "S7"))
  expect_refused(read_lines(body), "no header that names them")
})

test_that("what is not a whole report is refused", {
  expect_refused(read_lines(rep("C | read1 | 562 | 151 | 562:13 0:4", 3)), "list of reads")
  expect_refused(read_lines(sub("190", "1.901", six)), "\"1.901\" in row \"root\".*thousands")
  expect_refused(read_lines(c(six, "  1.00 | 4 | 4")), "cut short")
  expect_refused(read_lines(c("sample,a", "S1,1"), format = "kraken"), "not a Kraken report")
  expect_refused(read_lines(six, rank = "order"), "holds \"domain\", \"kingdom\", and \"genus\"")
})
