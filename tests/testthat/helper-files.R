# Small files for the readers' tests. They last as long as the test that makes them.

# In `lines`, " | " stands for a tab.
text_file <- function(lines, name = "table.tsv", eol = "\n", envir = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = envir), name)
  text <- paste0(gsub(" | ", "\t", lines, fixed = TRUE), eol, collapse = "")
  writeBin(charToRaw(enc2utf8(text)), path)
  path
}

read_quietly <- function(...) read_taxa(..., verbose = FALSE)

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
