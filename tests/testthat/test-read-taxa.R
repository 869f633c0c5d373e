reports <- list.files(example_file("kraken"), full.names = TRUE)

test_that("the example files give back the study that they were written from", {
  amplicon <- read_quietly(example_file("feature-table.tsv"), example_file("taxonomy.tsv"))
  shotgun <- read_quietly(reports)
  expect_identical(c(dim(amplicon), nrow(shotgun)), c(24L, 14L, 20L))
  expect_equal(amplicon, example_study$amplicon[rownames(amplicon), colnames(amplicon)])
  expect_equal(shotgun, example_study$shotgun[rownames(shotgun), colnames(shotgun)])
  sheet <- read_samples(example_file("metadata.tsv"))
  heard <- said(Com2seq(
    amplicon,
    shotgun,
    ~group,
    C1 = ~ sex + age,
    data = sheet,
    seed = 1,
    n.perm.max = 200
  ))
  expect_match(heard, "Samples: 20 in both, 4 more")
})

test_that("hosts and organelles are left out by default, and it says so", {
  path <- text_file(c(
    "taxon,S1",
    "o__Chloroplast;g__X,1000",
    "f__mitochondria;g__Y,1000",
    "f__F;g__Dorea,2000"
  ))
  expect_match(said(table <- read_taxa(path)), "50% .* \"Chloroplast\", \"mitochondria\"")
  expect_identical(colnames(table), "Dorea")
  expect_identical(colnames(read_quietly(path, exclude = NULL)), c("X", "Y", "Dorea"))
  expect_identical(colnames(read_quietly(path, exclude = "f")), c("X", "Y"))
  expect_refused(read_quietly(path, exclude = c("X", "Y", "F")), "leaves no taxon")
})

test_that("shallow samples are named, and dropped on request", {
  path <- text_file(c("sample,Dorea", "a,5", "b,999", "c,1000"))
  expect_match(said(read_taxa(path)), "2 samples have fewer than 1,000 reads: \"a\", \"b\"")
  expect_match(said(table <- read_taxa(path, min.depth = 999)), "Dropped 1 sample .*\"a\"")
  expect_identical(rownames(table), c("b", "c"))
  expect_refused(read_taxa(path, min.depth = 2000), "the deepest has 1,000")
  shares <- text_file(c("sample,Dorea", "a,0.5"))
  expect_silent(read_taxa(shares))
  expect_refused(read_taxa(shares, min.depth = 1), "needs counts")
})

test_that("samples are named by file, folder, the names of `path` or `sample.names`", {
  names <- sub("\\.report$", "", basename(reports[1:2]))
  named <- function(...) rownames(read_quietly(...))
  expect_identical(named(reports[1:2]), names)
  expect_identical(named(c(a = reports[1], b = reports[2])), c("a", "b"))
  expect_identical(named(reports[1:2], sample.names = \(x) paste0(x, "!")), paste0(names, "!"))
  expect_identical(named(reports[1:2], sample.names = setNames("z", names[2])), c(names[1], "z"))
  alike <- c(
    text_file(readLines(reports[1]), "report.txt"),
    text_file(readLines(reports[2]), "report.txt")
  )
  expect_identical(named(alike), basename(dirname(alike)))
  expect_refused(named(reports[c(1, 1)]), "repeated sample names")
  expect_refused(named(reports, sample.names = c(x = "y")), "names none of the samples")
  expect_refused(named(reports, sample.names = \(x) "a"), "a name for each sample")
})

test_that("many files show a progress bar", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_output(said(read_taxa(reports)), "20/20 terminated")
  expect_silent(read_quietly(reports))
})

test_that("bad arguments are refused", {
  expect_refused(read_taxa(character()), "Sys.glob")
  expect_refused(read_taxa(reports, format = "fasta"), "`format` must be one of")
  expect_refused(read_taxa(reports, exclude = TRUE), "`exclude` must be")
  expect_refused(read_taxa(c(reports[1], example_file("feature-table.tsv"))), "of one format")
})

test_that("the tools' real files give the expected tables", {
  skip_if_not_installed("rhdf5")
  skip_if_not_installed("callr")
  skip_if_not_installed("jsonlite")
  cases <- read.delim(shared_path("formats", "EXPECTED.tsv"), quote = "")
  for (case in split(cases, seq_len(nrow(cases)))) {
    path <- shared_path("formats", case$file)
    if (case$rank == "sheet") {
      table <- read_samples(path)
    } else {
      taxonomy <- if (nzchar(case$with)) shared_path("formats", case$with)
      table <- read_quietly(path, taxonomy, case$rank, exclude = NULL)
      expect_equal(sum(table), case$total, tolerance = 1e-10, info = case$file)
    }
    expect_identical(dim(table), c(case$samples, case$taxa), info = case$file)
    expect_equal(
      table[case$check_sample, case$check_taxon],
      type.convert(case$check_value, as.is = TRUE)
    )
  }
  expect_match(
    said(table <- read_taxa(shared_path("formats", "kraken2", "sample1.kraken"))),
    "32.1% .*Metazoa"
  )
  expect_false("Homo" %in% colnames(table))
})
