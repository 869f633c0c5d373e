# Small files for the readers' tests. They last as long as the test that makes them.

# In `lines`, " | " stands for a tab.
text_file <- function(lines, name = "table.tsv", eol = "\n", envir = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = envir), name)
  text <- paste0(gsub(" | ", "\t", lines, fixed = TRUE), eol, collapse = "")
  writeBin(charToRaw(enc2utf8(text)), path)
  path
}

# The counts alone.
read_quietly <- function(...) `attr<-`(read_taxa(..., verbose = FALSE), "taxonomy", NULL)

read_lines <- function(lines, ..., name = "S1.txt") read_quietly(text_file(lines, name), ...)

expect_refused <- function(object, regexp) {
  error <- testthat::expect_error(object, class = "combiseq_error")
  testthat::expect_match(gsub("\\s+", " ", conditionMessage(error)), regexp)
}

# Everything that a call says, on one line.
said <- function(code) {
  heard <- character()
  listen <- function(condition) {
    heard <<- c(heard, conditionMessage(condition))
    rlang::cnd_muffle(condition)
  }
  withCallingHandlers(code, combiseq_message = listen, combiseq_warning = listen)
  trimws(gsub("\\s+", " ", paste(heard, collapse = " ")))
}

example_file <- function(...) system.file("extdata", ..., package = "combiseq")

# The CRC-32 of `bytes`, which gzip writes in its trailer.
crc32 <- function(bytes) {
  path <- withr::local_tempfile()
  connection <- gzfile(path, "wb")
  writeBin(bytes, connection)
  close(connection)
  utils::tail(readBin(path, "raw", file.size(path)), 8)[1:4]
}

# A zip archive of the files `members`, under their names, without needing a zip program.
zip_file <- function(members, name = "table.qza", envir = parent.frame()) {
  number <- function(x, size) writeBin(as.integer(x), raw(), size, endian = "little")
  body <- directory <- raw()
  for (member in names(members)) {
    bytes <- readBin(members[[member]], "raw", file.size(members[[member]]))
    entry <- c(
      number(c(10, 0, 0, 0, 33), 2),
      crc32(bytes),
      number(rep(length(bytes), 2), 4),
      number(c(nchar(member), 0), 2)
    )
    place <- c(raw(10), number(length(body), 4), charToRaw(member))
    directory <- c(directory, charToRaw("PK\1\2"), number(10, 2), entry, place)
    body <- c(body, charToRaw("PK\3\4"), entry, charToRaw(member), bytes)
  }
  sizes <- c(number(rep(length(members), 2), 2), number(c(length(directory), length(body)), 4))
  path <- file.path(withr::local_tempdir(.local_envir = envir), name)
  writeBin(c(body, directory, charToRaw("PK\5\6"), raw(4), sizes, raw(2)), path)
  path
}

# A BIOM 2 file of the features x samples matrix `x`.
hdf5_file <- function(x, metadata = list(), ..., envir = parent.frame()) {
  testthat::skip_if_not_installed("rhdf5")
  testthat::skip_if_not_installed("callr")
  path <- file.path(withr::local_tempdir(.local_envir = envir), "table.biom")
  rhdf5::h5createFile(path)
  for (group in c("sample", "observation", "observation/matrix", "observation/metadata")) {
    rhdf5::h5createGroup(path, group)
  }
  filled <- which(t(x) != 0, arr.ind = TRUE)
  compressed <- list(
    data = t(x)[filled],
    indices = unname(filled[, 1]) - 1L,
    indptr = as.integer(c(0, cumsum(rowSums(x != 0))))
  )
  compressed <- utils::modifyList(compressed, list(...))
  datasets <- c(
    list(`sample/ids` = colnames(x), `observation/ids` = rownames(x)),
    stats::setNames(compressed, paste0("observation/matrix/", names(compressed))),
    stats::setNames(metadata, sprintf("observation/metadata/%s", names(metadata)))
  )
  for (name in names(datasets)) {
    rhdf5::h5write(datasets[[name]], path, name)
  }
  path
}

clean_lines <- c("sample,Blautia,Dorea,Rothia", "S1,1200,0,2.5", "S2,3,4,5", "S3,6,7,8")

# A small file of each profiler's, for its own tests and for that of damaged files.
tool_lines <- list(
  taxpasta = c(
    "taxonomy_id | name | rank | lineage | a | b",
    "0 |  |  |  | 40 | 50",
    "11 | Rothia aeria | species | Bacteria;Micrococcaceae;Rothia;Rothia aeria | 5000 | 3000",
    "12 | Rothia | genus | Bacteria;Micrococcaceae;Rothia | 100 | 200",
    "13 | strain X1 | no rank | Bacteria;Lachnospiraceae;Dorea;Dorea alba;strain X1 | 1700 | 0",
    "14 | Micrococcaceae | family | Bacteria;Micrococcaceae | 10 | 20"
  ),
  kaiju = c(
    "file | percent | reads | taxon_id | taxon_name",
    "out/a.out | 60.5 | 6050 | 1 | Rothia",
    "out/a.out | 20.0 | 2000 | 10239 | Viruses",
    "out/a.out | 19.5 | 1950 | NA | cannot be assigned to a (non-viral) genus",
    "out/b.out | 70.0 | 7000 | 2 | Dorea",
    "out/b.out | 30.0 | 3000 | NA | unclassified"
  ),
  motus = c(
    "# git tag version 3.1.0 |  motus version 3.1.0",
    "#mOTU | consensus_taxonomy | a | b",
    "ref_mOTU_v3_1 | k__Bacteria|f__F|g__Dorea|s__Dorea alba [ref_mOTU_v3_1] | 1000 | 30",
    "ext_mOTU_v3_2 | k__Bacteria|f__F|g__Dorea|s__Dorea species incertae sedis | 5 | 7",
    "ext_mOTU_v3_3 | k__Bacteria|f__Fa|g__Fa gen. [Dorea/Blautia]|s__Fa sp. | 1 | 2",
    "unassigned | unassigned | 9 | 9"
  ),
  emu = c(
    "species | genus | family | superkingdom | a | b",
    "Dorea alba | Dorea | Lachnospiraceae | Bacteria | 4000.5 | ",
    "Rothia aeria | Rothia | Micrococcaceae | Bacteria | 60.0 | 5000.0",
    " |  |  |  | 15.0 | 20.0"
  ),
  sylph = c(
    "Sample_file | Genome_file | Taxonomic_abundance | Sequence_abundance | Contig_name",
    "in/a.fq.gz | db/GCF_000001.1_genomic.fna.gz | 70.25 | 60.1 | NZ_1 Dorea alba",
    "in/a.fq.gz | db/bin7.fa | 29.75 | 39.9 | contig_1",
    "in/b.fq.gz | db/bin7.fa | 100.0 | 100.0 | contig_1"
  ),
  cami = c(
    "# Taxonomic Profiling Output",
    "@SampleID:a",
    "@Ranks:superkingdom|family|genus|species",
    "@@TAXID | RANK | TAXPATH | TAXPATHSN | PERCENTAGE",
    "2 | superkingdom | 2 | Bacteria | 100.0",
    "3 | family | 2|3 | Bacteria|Micrococcaceae | 60.5",
    "4 | genus | 2|3|4 | Bacteria|Micrococcaceae|Rothia | 60.5",
    "5 | species | 2|3|4|5 | Bacteria|Micrococcaceae|Rothia|Rothia aeria | 50.0",
    "6 | genus | 2||6 | Bacteria||Dorea | 20.0",
    "",
    "@SampleID: b",
    "@@TAXID | RANK | TAXPATH | TAXPATHSN | PERCENTAGE",
    "2 | superkingdom | 2 | Bacteria | 100.0",
    "6 | genus | 2||6 | Bacteria||Dorea | 100.0"
  ),
  humann = c(
    "# Pathway | a_Abundance | b_Abundance",
    "UNMAPPED | 100.5 | 99.5",
    "UNINTEGRATED | 300 | 200",
    "UNINTEGRATED|g__Dorea.s__Dorea_alba | 250 | 150",
    "P1: first | 100 | 80",
    "P1: first|g__Dorea.s__Dorea_alba | 60 | 50",
    "P1: first|unclassified | 30 | 20",
    "P2: of unknown use | 50 | 70"
  ),
  woltka = c(
    "#FeatureID | S01 | S02 | Name | Rank | Lineage",
    "561 | 20 | 45 | Escherichia | genus | Bacteria;Enterobacteriaceae",
    "562 | 1 | 2 | Escherichia coli | species | Bacteria;Enterobacteriaceae;Escherichia",
    "543 | 5 | 10 | Enterobacteriaceae | family | Bacteria",
    "9615 | 1 | 1 | Canis | genus | Eukaryota;Opisthokonta;Metazoa",
    "Unassigned | 7 | 7 |  |  | "
  )
)

# `lines` with only the columns `j`.
some_columns <- function(lines, j) {
  vapply(strsplit(paste(lines, "| "), " | ", fixed = TRUE), \(x) paste(x[j], collapse = " | "), "")
}

workbook_file <- function(sheets, ..., envir = parent.frame()) {
  testthat::skip_if_not_installed("readxl")
  testthat::skip_if_not_installed("openxlsx")
  path <- withr::local_tempfile(fileext = ".xlsx", .local_envir = envir)
  openxlsx::write.xlsx(sheets, path, ...)
  path
}
