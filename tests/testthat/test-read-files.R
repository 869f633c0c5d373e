plain <- c("sample,Blautia,Dorea", "S1,10,0", "S2,3,4")

compressed <- function(lines, open, envir = parent.frame()) {
  path <- withr::local_tempfile(.local_envir = envir)
  connection <- open(path, "wb")
  writeLines(lines, connection)
  close(connection)
  path
}

test_that("compressed files are known by their content, and leave nothing behind", {
  expected <- read_lines(plain)
  paths <- lapply(list(gzfile, bzfile, xzfile), compressed, lines = plain, envir = environment())
  paths <- c(paths, zip_file(list(`../table.csv` = text_file(plain)), "table.zip"))
  before <- list.files(tempdir(), recursive = TRUE)
  for (path in paths) {
    expect_identical(read_quietly(path), expected)
  }
  expect_identical(list.files(tempdir(), recursive = TRUE), before)
})

test_that("a compressed file that was cut short is refused", {
  lines <- c(plain[1], sprintf("S%d,%d,%d", 1:3000, 3000:1, 1:3000 * 7))
  for (open in list(gzfile, bzfile, xzfile)) {
    path <- compressed(lines, open)
    bytes <- readBin(path, "raw", file.size(path))
    for (size in length(bytes) %/% 2 + 1:15) {
      writeBin(bytes[seq_len(size)], path)
      expect_refused(read_quietly(path), "could not be unpacked|damaged")
    }
  }
})

test_that("files that are no tables are refused, with the cause", {
  expect_refused(read_taxa("kraken/*.report"), "There is no file.*Sys.glob")
  expect_refused(read_lines(character()), "is empty")

  path <- withr::local_tempfile()
  writeBin(iconv(plain[1], "UTF-8", "UTF-16LE", toRaw = TRUE)[[1]], path)
  expect_refused(read_quietly(path), "not UTF-8")
})

test_that("text in another encoding is refused, until `encoding` names it", {
  path <- withr::local_tempfile()
  text <- "sample,Dorea\nS1,1\nRen\u00e9,2\n"
  writeBin(iconv(text, "UTF-8", "latin1", toRaw = TRUE)[[1]], path)
  expect_refused(read_samples(path), "not UTF-8 text, as line 3 shows.*`encoding`")
  expect_identical(read_quietly(path, encoding = "latin1"), read_lines(text))
  expect_refused(read_samples(path, encoding = "runes"), "no known encoding")
  writeBin(iconv(paste0("\ufeff", text), "UTF-8", "UTF-16LE", toRaw = TRUE)[[1]], path)
  expect_identical(read_quietly(path), read_lines(text))
})

test_that("a bug in a reader is not blamed on the file", {
  options <- file_options(NULL, NULL, "UTF-8", NULL, FALSE)
  error <- expect_error(with_file(text_file(plain), options, \(file) stop("a bug")), "a bug")
  expect_false(inherits(error, "combiseq_error"))
})

test_that("a file over the limit is refused unread", {
  skip_on_cran()
  skip_on_os("windows")
  path <- withr::local_tempfile()
  connection <- file(path, "wb")
  seek(connection, 8e9, rw = "write")
  writeBin(raw(1), connection)
  close(connection)
  expect_refused(read_quietly(path), "limit of 8 GB")
})

test_that("a sample's name loses the endings of tools, and no more", {
  names <- c(
    "a/S1.kraken2.report.txt.gz",
    "S1_profile.txt",
    "S1_bracken_species.kreport",
    "S1.k2report",
    "11808.30.b2",
    "S1_L001.tsv",
    "report.txt"
  )
  expect_identical(sample_from_file(names), c(rep("S1", 4), "11808.30", "S1_L001", "report"))
})

damage <- function(bytes) {
  at <- sample(length(bytes), min(length(bytes), sample(6, 1)))
  lines <- split(bytes, cumsum(c(0, utils::head(bytes, -1) == 10)))
  swapped <- c(sample(min(3, length(lines)), 1), sample(length(lines), 1))
  switch(
    sample(4, 1),
    bytes[seq_len(at[1])],
    unlist(replace(lines, swapped, lines[rev(swapped)]), use.names = FALSE),
    replace(bytes, at, as.raw(sample(0:255, length(at)))),
    replace(bytes, at, sample(charToRaw("\t\n\r\",;|# {%"), length(at)))
  )
}

# COMBISEQ_FUZZ multiplies the number of rounds.
test_that("a damaged file gives a result or a combiseq_error", {
  withr::local_seed(1)
  table <- example_file("feature-table.tsv")
  taxonomy <- example_file("taxonomy.tsv")
  long <- c("sample,Blautia,Dorea", sprintf("\"S%d\",%d,1.5", 1:300, 1:300))
  cases <- list(
    list(table, \(path) read_taxa(path, taxonomy)),
    list(taxonomy, \(path) read_taxa(table, path)),
    list(zip_file(list(`u/data/taxonomy.tsv` = taxonomy)), \(path) read_taxa(table, path)),
    list(example_file("metadata.tsv"), read_samples),
    list(list.files(example_file("kraken"), full.names = TRUE)[1], read_taxa),
    list(text_file(long), read_taxa),
    list(compressed(long, gzfile), read_taxa),
    list(text_file(c("#mpa_v30", "k__A | 100", "k__A|g__B | 60", "k__A|g__C | 40")), read_taxa),
    list(text_file(c("label | Group | numOtus | Otu1 | Otu2", "1 | S1 | 2 | 5 | 6")), read_taxa),
    list(text_file(c("name | taxonomy_lvl | new_est_reads", "Dorea | G | 7")), read_taxa),
    list(text_file(c("index,k__A;g__B,k__A;__,age", "S1,1.0,2.0,30")), read_taxa)
  )
  lineages <- c("Bacteria;P;C;Oales;Faceae;Dorea;Dorea alba", "Eukaryota;S;D;C;O;Fidae;Euplotes")
  others <- list(
    c("#OTU ID | a | b | Total | taxonomy", paste(1:2, "| 1 | 2.5 | 3.5 |", lineages)),
    c("sample,taxon,count", "a,Dorea,1", "b,Dorea,2"),
    c("sample,Dorea,Rothia,age,note", "a,1,2,30,x", "b,3,4,40,y", "Total,4,6,70,")
  )
  for (lines in c(tool_lines, others)) {
    cases <- c(cases, list(list(text_file(lines), read_taxa)))
  }
  sheet <- c("id,day,x", "#q2:types,,numeric", "a,2024-03-01,1.10", "b,2024-03-02,2", "Total,,3.1")
  cases <- c(
    cases,
    list(list(text_file(sheet), read_samples)),
    lapply(
      list(bzfile, xzfile),
      \(open, envir) list(compressed(long, open, envir), read_taxa),
      environment()
    )
  )
  if (rlang::is_installed(c("readxl", "openxlsx"))) {
    cases <- c(cases, list(list(workbook_file(tiny_sheet(), rowNames = TRUE), read_samples)))
  }
  if (rlang::is_installed("jsonlite")) {
    json <- paste(
      '{"rows": [{"id": "a"}], "columns": [{"id": "S"}],',
      '"matrix_type": "dense", "data": [[1]]}'
    )
    cases <- c(cases, list(list(text_file(json), read_taxa)))
  }
  if (rlang::is_installed(c("rhdf5", "callr"))) {
    cases <- c(cases, list(list(hdf5_file(t(tiny_counts())), read_taxa, rounds = 4)))
  }
  path <- withr::local_tempfile()
  outcomes <- unlist(lapply(cases, \(case) {
    bytes <- readBin(case[[1]], "raw", file.size(case[[1]]))
    replicate((case$rounds %||% 15) * as.integer(Sys.getenv("COMBISEQ_FUZZ", "1")), {
      writeBin(damage(bytes), path)
      tryCatch(
        {
          said(result <- case[[2]](path))
          if (is.data.frame(result) || all(is.finite(result) & result >= 0)) "read" else "wrong"
        },
        combiseq_error = \(error) "refused"
      )
    })
  }))
  expect_setequal(outcomes, c("read", "refused"))
})
