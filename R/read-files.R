# Opens a file of any kind. A `file` is a list of:
#   path   where its bytes are, after unpacking
#   label  what messages call it
#   name   the name of the sample, if the file holds one and does not name it
#   kind   "text", "json" or "hdf5"

# Calls `read(file)`, with archives unpacked into a temporary folder for that long. `member` picks
# the wanted file from the names in an archive.
with_file <- function(path, read, member = identity) {
  if (!file.exists(path) || dir.exists(path)) {
    abort_combiseq(c(
      "There is no file {.file {path}}.",
      i = if (grepl("*", path, fixed = TRUE) || dir.exists(path)) {
        "To read many files, list them with {.fn Sys.glob}."
      }
    ))
  }
  file <- list(path = normalizePath(path), label = basename(path), name = sample_from_file(path))
  check_file_size(file.size(path), file)
  unpacked <- tempfile(c("member", "inflated"))
  on.exit(unlink(unpacked))
  withCallingHandlers(
    read(identify_file(unpack_file(file, member, unpacked))),
    error = \(error) {
      if (!inherits(error, "combiseq_error")) {
        abort_file(file, "is damaged, or of a kind that cannot be read", conditionMessage(error))
      }
    }
  )
}

# `problem` and `advice` are templates, evaluated in the caller; `detail` is plain text.
abort_file <- function(file, problem, detail = NULL, advice = NULL, envir = parent.frame()) {
  envir <- list2env(
    list(
      .label = file$label,
      .detail = strtrim(encodeString(gsub("\\s+", " ", valid_text(c(detail, "")[1]))), 400)
    ),
    parent = envir
  )
  abort_combiseq(
    c(
      paste0("{.file {(.label)}} ", problem, "."),
      x = if (!is.null(detail)) "{(.detail)}",
      i = advice
    ),
    envir
  )
}

check_file_size <- function(bytes, file) {
  if (bytes > max_file_bytes) {
    abort_file(
      file,
      "holds {big_number(bytes)} bytes, which is over the limit of 8 GB",
      advice = "Sum it to a higher rank, or split it by sample."
    )
  }
}

starts_with_bytes <- function(bytes, ...) identical(bytes[seq_along(c(...))], as.raw(c(...)))

first_bytes <- function(path, n) {
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  readBin(connection, "raw", n)
}

unpack_file <- function(file, member, to) {
  if (starts_with_bytes(first_bytes(file$path, 4), 0x50, 0x4b, 3, 4)) {
    members <- utils::unzip(file$path, list = TRUE)
    chosen <- members[match(archive_member(members$Name, member, file), members$Name), ]
    check_file_size(chosen$Length, file)
    if (copy_bytes(unz(file$path, chosen$Name, "rb"), to[1], file) != chosen$Length) {
      abort_file(file, "is a damaged archive")
    }
    file$path <- to[1]
  }
  magic <- first_bytes(file$path, 6)
  is_gzip <- starts_with_bytes(magic, 0x1f, 0x8b)
  if (is_gzip || starts_with_bytes(magic, 0xfd, 0x37, 0x7a, 0x58, 0x5a)) {
    size <- copy_bytes(gzfile(file$path, "rb"), to[2], file)
    if (is_gzip && gzip_stated_size(file$path) > size) {
      abort_file(file, "could not be unpacked: it was cut short")
    }
    file$path <- to[2]
  }
  file
}

# gzfile() says nothing when a stream breaks off. A whole one ends with the size of its last part.
gzip_stated_size <- function(path) {
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  seek(connection, max(0, file.size(path) - 4))
  sum(as.double(readBin(connection, "raw", 4)[1:4]) * 256^(0:3))
}

archive_member <- function(names, member, file) {
  if ("xl/workbook.xml" %in% names) {
    abort_file(
      file,
      "is an Excel workbook",
      advice = "Save the sheet as CSV or tab-separated text."
    )
  }
  names <- names[!grepl("/$|^__MACOSX/", names, useBytes = TRUE)]
  chosen <- if (length(names) == 1) names else member(names)
  if (length(chosen) != 1) {
    names <- c(grep("^[^/]+/data/", names, value = TRUE, useBytes = TRUE), names)
    abort_file(
      file,
      "is an archive that does not hold the right kind of table",
      advice = "It holds {first_few(unique(basename(names)), 3)}."
    )
  }
  chosen
}

# A connection reports a damaged stream with a warning, and then carries on as if it had ended.
copy_bytes <- function(from, path, file) {
  force(from)
  on.exit(close(from))
  to <- file(path, "wb")
  on.exit(close(to), add = TRUE)
  copied <- 0
  withCallingHandlers(
    while (length(bytes <- readBin(from, "raw", 2^20)) > 0) {
      copied <- copied + length(bytes)
      check_file_size(copied, file)
      writeBin(bytes, to)
    },
    warning = \(warning) abort_file(file, "could not be unpacked", conditionMessage(warning))
  )
  copied
}

identify_file <- function(file) {
  bytes <- first_bytes(file$path, 1024)
  if (starts_with_bytes(bytes, 0x89, 0x48, 0x44, 0x46)) {
    return(c(file, kind = "hdf5"))
  }
  if (any(bytes == 0)) {
    abort_file(
      file,
      "is not UTF-8 text: it holds NUL bytes",
      advice = "Save it as CSV or tab-separated text in UTF-8. Open an R object with {.fn readRDS}."
    )
  }
  is_json <- grepl("^[^[:alnum:]#{]*\\{\\s*\"", rawToChar(bytes), useBytes = TRUE)
  c(file, kind = if (is_json) "json" else "text")
}

# Only endings that tools add are taken off, since sample names hold dots too.
sample_from_file <- function(path) {
  tools <- paste0(
    "k2?report2?|kraken(2|uniq)?|k2|reports?|mpa|b2|breport|",
    "bracken([._](species|genus(es)?|[sg]))?|",
    "metaphlan[0-9]?|(taxonomic_)?profile|bugs_list|output"
  )
  endings <- sprintf("(?i)(?<=.)(\\.(gz|bz2|xz|zip|txt|tsv|csv|tab|out|biom)|[._](%s))+$", tools)
  clean_text(sub(endings, "", valid_text(basename(path)), perl = TRUE))
}
