# Delimited text: finds the separator and the header from the first lines.

# Adds to `file`:
#   sep       the separator
#   rows      the fields of its first lines, without empty ones
#   lines     the number of each of those lines in the file
#   header    the column names; `keys` are these in lower case, without a leading #
#   start     the element of `rows` that is the header
scan_text <- function(file) {
  lines <- clean_text(first_lines(file$path))
  lines[1] <- sub("^\ufeff", "", lines[1])
  filled <- grepl("[^\\s,;\"]", lines, perl = TRUE)
  if (!any(filled)) {
    abort_file(file, "is empty")
  }
  file$lines <- which(filled)
  lines <- lines[filled]
  file$sep <- find_separator(lines)
  file$rows <- split_fields(lines, file$sep)
  file$start <- find_header(file$rows, file$lines)
  header <- file$rows[[file$start]]
  body <- file$rows[-seq_len(file$start)]
  # write.table() gives the column of names no header.
  if (length(body) > 0 && all(vapply(body, last_filled, 0L) == length(header) + 1)) {
    header <- c("", header)
  }
  file$header <- header
  file$keys <- header_keys(header)
  check_dense_size(
    file.size(file$path) %/% (max(nchar(lines, "bytes")) + 2),
    length(header),
    file$label
  )
  file
}

header_keys <- function(header) {
  gsub(" ", "_", tolower(sub("^#\\s*", "", header, perl = TRUE)), fixed = TRUE)
}

# Enough lines to get past a preamble, but few of a very wide table.
first_lines <- function(path) {
  connection <- file(path, "r", raw = TRUE)
  on.exit(close(connection))
  lines <- character()
  repeat {
    more <- readLines(connection, 6, warn = FALSE, skipNul = TRUE)
    lines <- c(lines, more)
    n <- sum(!grepl("^(#|[\\s,;]*$)", lines, perl = TRUE, useBytes = TRUE))
    enough <- n >= 18 || n >= 3 && sum(nchar(lines, "bytes")) > 1e5
    if (length(more) < 6 || enough || length(lines) > 5000) {
      return(lines)
    }
  }
}

# Lineages hold semicolons and numbers may hold commas, but only the separator is in every line
# equally often.
find_separator <- function(lines) {
  content <- !startsWith(lines, "#")
  lines <- lines[content | c(content[-1], TRUE)]
  lines <- gsub("\"[^\"\t]*\"", "", lines, perl = TRUE)
  count <- function(sep) nchar(lines, "bytes") - nchar(gsub(sep, "", lines, fixed = TRUE), "bytes")
  if (mean(grepl("\t", lines, fixed = TRUE)) >= 0.5) {
    return("\t")
  }
  agreement <- vapply(c(",", ";"), \(sep) max(tabulate(count(sep))), 0L)
  if (max(agreement) >= length(lines) / 2 || max(agreement) > 0 && !all(count(" ") > 0)) {
    names(which.max(agreement))
  } else if (all(count(" ") > 0)) {
    " "
  } else {
    "\t"
  }
}

split_fields <- function(lines, sep) {
  rows <- strsplit(paste0(lines, sep), sep, fixed = TRUE)
  for (i in which(grepl(sprintf("(^|%s) *\"", sep), lines, perl = TRUE) | sep == " ")) {
    rows[[i]] <- suppressWarnings(scan(
      text = lines[i],
      what = "",
      sep = trimws(sep, whitespace = " "),
      quote = "\"",
      na.strings = character(),
      quiet = TRUE,
      encoding = "UTF-8"
    ))
  }
  lapply(rows, trim)
}

last_filled <- function(fields) max(0L, which(nzchar(fields)))

# Passes over titles, comments and export details. A comment can be the header, as `#OTU ID` is.
find_header <- function(rows, lines) {
  rows <- lapply(rows, \(fields) fields[seq_len(min(length(fields), 200))])
  first <- vapply(rows, `[`, "", 1)
  width <- vapply(rows, \(fields) sum(nzchar(fields[-1])) + 1, 0)
  numbers <- vapply(rows, \(fields) any(is_number(fields[-1])), TRUE)
  comment <- startsWith(first, "#")
  usual <- stats::median(utils::tail(if (all(comment)) width else width[!comment], 5))
  after <- c(seq_along(rows)[-1], length(rows))
  set_apart <- width < max(width) & width <= 2 & lines[after] > lines + 1
  # In a table of text, such as a taxonomy, a header that is one short is write.table()'s.
  above_header <- width < width[after] & !numbers[after] & (any(numbers) | width == 1)
  narrow <- width < usual - 1 | set_apart | above_header & !startsWith(first[after], "#q2:")
  found <- c(which(!comment & !narrow), length(rows))[1]
  named <- which(is_sample_header(first) | is_feature_header(first))
  named <- named[named <= found + 1 & width[named] >= max(2, usual - 1)]
  if (length(named) > 0) {
    return(named[length(named)])
  }
  above <- found - 1
  if (above > 0 && comment[above] && width[above] >= max(2, width[found]) && numbers[found]) {
    above
  } else {
    found
  }
}

is_sample_header <- function(header) {
  units <- "sample|subject|patient|participant|specimen|library|run"
  grepl(
    sprintf("^(x\\.)?(%s)s?([ ._-]?(id|name|accession))?$|^(index|id)$", units),
    header_keys(header),
    perl = TRUE
  )
}

is_feature_header <- function(header) {
  units <- paste0(
    "z?otu|asv|feature|clade|tax|taxa|taxon|taxonomy|lineage|classification|sequence|",
    "representative_sequence|",
    paste(main_ranks, collapse = "|")
  )
  grepl(sprintf("^(x\\.)?(%s)s?([ ._-]?(id|name))?$", units), header_keys(header), perl = TRUE)
}
