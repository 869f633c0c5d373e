# The body of a delimited file, parsed by fread() once scan_text() has found its header.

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
