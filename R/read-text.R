# Delimited text: finds the separator and the header from the first lines, then lets fread() parse.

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

trim <- function(x) {
  padded <- which(startsWith(x, " ") | endsWith(x, " ") | endsWith(x, "\r"))
  if (length(padded) > 0) {
    x[padded] <- trimws(x[padded], whitespace = "[ \r]")
  }
  x
}

last_filled <- function(fields) max(0L, which(nzchar(fields)))

is_number <- function(x) !is.na(suppressWarnings(as.double(chartr(",", ".", x))))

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

# The columns below the element `after` of `file$rows`. Those at `text` are kept as written.
read_columns <- function(file, text, after = file$start, strip = TRUE) {
  body <- file$rows[seq_along(file$rows) > after]
  if (length(body) == 0) {
    abort_file(file, "has a header but no rows")
  }
  flaws <- from_core(.Call(wrap__inspect_text, enc2utf8(file$path), file$sep))
  if (flaws$bad_quote > 0) {
    abort_file(
      file,
      "has a quoted field that is not closed, on line {big_number(flaws$bad_quote)}",
      advice = "Close the quote, or remove it. Inside quotes, write a quote twice."
    )
  }
  if (flaws$lone_return) {
    lines <- readLines(file$path, warn = FALSE, skipNul = TRUE)
    writeLines(lines, file$path <- tempfile(), useBytes = TRUE)
    on.exit(unlink(file$path))
  }
  trouble <- NULL
  columns <- withCallingHandlers(
    data.table::fread(
      file = file$path,
      sep = file$sep,
      dec = ".",
      skip = file$lines[after + 1] - 1,
      header = FALSE,
      colClasses = if (isTRUE(text)) {
        "character"
      } else {
        list(character = text[text <= max(lengths(body))])
      },
      na.strings = NULL,
      fill = TRUE,
      blank.lines.skip = TRUE,
      strip.white = strip,
      integer64 = "double",
      logical01 = FALSE,
      keepLeadingZeros = FALSE,
      encoding = "UTF-8",
      data.table = FALSE,
      showProgress = FALSE,
      verbose = FALSE
    ),
    # fread() warns, and returns the rows so far, where it cannot go on.
    warning = \(warning) {
      trouble <<- c(trouble, conditionMessage(warning))
      invokeRestart("muffleWarning")
    }
  )
  if (!is.null(trouble)) {
    abort_file(file, "has a line that does not fit the others", trouble[1])
  }
  columns <- unname(as.list(columns))
  is_text <- vapply(columns, is.character, TRUE)
  columns[is_text] <- lapply(columns[is_text], \(x) {
    x <- clean_text(x)
    doubled <- grepl("\"\"", x, perl = TRUE, useBytes = TRUE)
    x[doubled] <- gsub("\"\"", "\"", x[doubled], fixed = TRUE)
    if (strip) trim(x) else x
  })
  columns
}

is_blank <- function(x) if (is.character(x)) is.na(x) | !nzchar(x) else is.na(x)

# The table under the header, as named columns, without empty or comment rows and without empty
# columns that have no name. `id` is the column that names the rows.
read_named_columns <- function(file, id = 1, text = id, after = file$start) {
  columns <- read_columns(file, text, after)
  header <- file$header
  n <- length(columns[[1]])
  width <- max(length(columns), length(header), id)
  columns <- c(columns, rep(list(character(n)), width - length(columns)))
  names(columns) <- header <- c(header, character(width - length(header)))

  ids <- columns[[id]]
  doubtful <- which(!grepl("^[^#`]", ids, perl = TRUE))
  if (length(doubtful) > 0) {
    empty <- Reduce(`&`, lapply(columns[-id], \(x) is_blank(x[doubtful])), TRUE)
    if (!all(empty | nzchar(ids[doubtful]))) {
      row <- doubtful[!empty & !nzchar(ids[doubtful])][1]
      abort_file(
        file,
        "has no name for row {row} below its header",
        first_few(vapply(utils::head(columns, 6), \(x) as.character(x[row]), ""), 6)
      )
    }
    if (any(empty)) {
      columns <- lapply(columns, `[`, -doubtful[empty])
    }
  }
  columns <- drop_total_rows(columns, id, file)
  if (length(columns[[id]]) == 0) {
    abort_file(file, "has a header but no rows")
  }
  unnamed <- setdiff(which(!nzchar(header)), c(1, id))
  for (j in unnamed[!vapply(columns[unnamed], \(x) all(is_blank(x)), TRUE)]) {
    row <- which(!is_blank(columns[[j]]))[1]
    abort_file(
      file,
      "has no header for column {j}, in which row {first_few(columns[[id]][row])} has
       {first_few(columns[[j]][row])}"
    )
  }
  columns <- c(columns[id], columns[-c(id, unnamed)])
  if (id != 1 && !nzchar(header[1])) columns[-2] else columns
}

is_total <- function(names) in_names(names, c("total", "totals", "sum", "grand total"))

drop_total_rows <- function(columns, id, file) {
  total <- is_total(columns[[id]])
  if (!any(total)) {
    return(columns)
  }
  if (isTRUE(file$verbose)) {
    inform_combiseq("Passed over the row of totals in {.file {file$label}}.")
  }
  lapply(columns, `[`, !total)
}

# Makes each column numbers, or stops at the first cell that is none.
as_numbers <- function(columns, ids, file) {
  other <- which(!vapply(columns, is.numeric, TRUE))
  text <- lapply(columns[other], as.character)
  values <- unique(unlist(text, use.names = FALSE))
  commas <- grep(",", values, fixed = TRUE, value = TRUE)
  has_points <- any(grepl(".", values, fixed = TRUE)) ||
    length(commas) > 0 && any(vapply(columns, is.double, TRUE))
  if (file$sep != "," && !has_points && has_decimal_comma(commas)) {
    text <- lapply(text, \(x) chartr(",", ".", x))
  }
  columns[other] <- lapply(text, \(x) suppressWarnings(as.double(x)))
  for (k in which(vapply(columns[other], anyNA, TRUE))) {
    row <- which(is.na(columns[[other[k]]]))[1]
    abort_cell(file, text[[k]][row], ids[row], names(columns)[other[k]])
  }
  if (file$sep == ";") {
    check_thousands_points(file)
  }
  columns
}

# 1,234 could be either a fraction or a thousand; 1,23 and 0,123 could not.
has_decimal_comma <- function(x) {
  x <- grep(",", x, fixed = TRUE, value = TRUE)
  !all(grepl("^-?[1-9][0-9]{0,2}(,[0-9]{3})+$", x))
}

# Where semicolons separate the fields, a point usually separates thousands.
check_thousands_points <- function(file) {
  fields <- unlist(lapply(file$rows[-seq_len(file$start)], `[`, -1))
  pointed <- grep("^[0-9]+\\.[0-9]+$", fields, value = TRUE)
  if (length(pointed) > 0 && all(grepl("^[1-9][0-9]{0,2}\\.[0-9]{3}$", pointed))) {
    abort_file(
      file,
      "has numbers whose point could separate thousands: {first_few(pointed)}",
      advice = "Save it without thousands separators."
    )
  }
}

# A tool that counts reads writes no fractions, so a point there separates thousands.
as_whole_numbers <- function(columns, ids, file) {
  columns <- as_numbers(columns, ids, file)
  for (j in which(vapply(columns, \(x) is.double(x) && any(x != trunc(x), na.rm = TRUE), TRUE))) {
    row <- which(columns[[j]] != trunc(columns[[j]]))[1]
    abort_cell(file, as.character(columns[[j]][row]), ids[row], names(columns)[j])
  }
  columns
}

abort_cell <- function(file, value, row, column) {
  value <- if (is_blank(value)) "no number" else first_few(value)
  abort_file(
    file,
    "has {value} in row {first_few(row)}, column {first_few(column)}",
    advice = if (grepl("[0-9][,. '][0-9]{3}\\b|[0-9],[0-9]", value)) {
      "Save it without thousands separators, and with a decimal point."
    } else {
      "Each cell must be a count or a share. Write 0 where a taxon was not seen."
    }
  )
}
