# Delimited text: finds the separator and the header from the first lines.

# Adds to `file`:
#   sep       the separator
#   rows      the cells of its first rows, without blank ones
#   lines     the line on which each of those starts
#   header    the column names; `keys` are these in lower case, without a leading #
#   start     the element of `rows` that is the header
scan_text <- function(file) {
  file <- utils::modifyList(file, if (is.null(file$sep)) find_separator(file) else top_rows(file))
  if (file$broken) {
    # Splitting the whole file says where.
    read_columns(file, TRUE, 0, max(1, lengths(file$rows)))
  }
  if (length(file$rows) == 0) {
    abort_file(file, "is empty")
  }
  file$rows <- lapply(file$rows, clean_text)
  file$start <- find_header(file$rows, file$lines)
  header <- file$rows[[file$start]]
  body <- file$rows[-seq_len(file$start)]
  # write.table() gives the column of names no header.
  if (length(body) > 0 && all(vapply(body, last_filled, 0L) == length(header) + 1)) {
    header <- c("", header)
  }
  c(file, list(header = header, keys = header_keys(header)))
}

top_rows <- function(file, sep = file$sep) c(call_on_file(file, wrap__first_rows, sep), sep = sep)

# The cells of column `j` in the first rows below the header.
top_cells <- function(file, j) vapply(file$rows[-seq_len(file$start)], `[`, "", j)

header_keys <- function(header) {
  gsub(" ", "_", tolower(sub("^#\\s*", "", header, perl = TRUE)), fixed = TRUE)
}

# Lineages hold semicolons and numbers may hold commas, but only the separator is in every line
# equally often.
find_separator <- function(file) {
  try_one <- function(sep) {
    top <- top_rows(file, sep)
    content <- !grepl("^[#@]", vapply(top$rows, `[`, "", 1))
    gaps <- lengths(top$rows)[content | c(content[-1], TRUE)[seq_along(content)]] - 1
    list(top = top, agreeing = max(tabulate(gaps)), rows = length(gaps), split = sum(gaps > 0))
  }
  tab <- try_one("\t")
  if (tab$split >= max(1, tab$rows / 2)) {
    return(tab$top)
  }
  others <- list(tab, try_one(","), try_one(";"))
  # An open quote can leave no row to count.
  best <- others[[which.max(vapply(others, \(x) x$agreeing + x$top$broken / 2, 0))]]
  space <- try_one(" ")
  if (best$agreeing < best$rows / 2 && space$split == space$rows) space$top else best$top
}

last_filled <- function(fields) max(0L, which(nzchar(fields)))

# Passes over titles, comments and export details. A comment can be the header, as `#OTU ID` is.
find_header <- function(rows, lines) {
  rows <- lapply(rows, \(fields) fields[seq_len(min(length(fields), 200))])
  first <- vapply(rows, `[`, "", 1)
  width <- vapply(rows, \(fields) sum(nzchar(fields[-1])) + 1, 0)
  counted <- is_number(unlist(rows)) & sequence(lengths(rows)) > 1
  numbers <- seq_along(rows) %in% rep(seq_along(rows), lengths(rows))[counted]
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
    "[zm]?otu|asv|feature|clade|tax|taxa|taxon|taxonomy|lineage|classification|sequence|",
    "representative_sequence|",
    paste(main_ranks, collapse = "|")
  )
  grepl(sprintf("^(x\\.)?(%s)s?([ ._-]?(id|name))?$", units), header_keys(header), perl = TRUE)
}
