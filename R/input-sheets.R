# Pairs the rows of a trait, a confounder or a sample sheet with the samples of a table.

# Any vector, matrix or data frame, as a list of `columns` and the `names` of its rows.
as_sheet <- function(x, arg, own = FALSE) {
  if (isS4(x) && methods::is(x, "sample_data")) {
    x <- structure(x@.Data, names = names(x), row.names = rownames(x), class = "data.frame")
  } else if (isS4(x) && methods::is(x, "DataFrame")) {
    x <- as.data.frame(x, optional = TRUE)
  }
  stem <- sub("^([YC])[12]$", "\\1", arg)
  if (is.data.frame(x)) {
    columns <- as.list(x)
    names <- if (.row_names_info(x) > 0) rownames(x)
  } else if (is.atomic(x) && length(dim(x)) <= 2) {
    columns <- if (is.matrix(x)) matrix_columns(x, stem) else stats::setNames(list(x), stem)
    names <- if (is.matrix(x)) rownames(x) else names(x)
  } else {
    abort_combiseq(
      "{.arg {arg}} must be a vector, a matrix, a data frame or a one-sided formula, not
       {.obj_type_friendly {x}}."
    )
  }
  list(columns = columns, names = names, size = NROW(x), arg = arg, own = own)
}

matrix_columns <- function(x, stem, prefix = "") {
  given <- colnames(x) %||% character(ncol(x))
  numbered <- if (ncol(x) == 1) stem else paste0(stem, ".", seq_len(ncol(x)))
  names <- ifelse(is.na(given) | !nzchar(given), numbered, paste0(prefix, given))
  stats::setNames(lapply(seq_len(ncol(x)), \(j) as.vector(x[, j])), names)
}

take_rows <- function(columns, rows) {
  lapply(columns, \(x) if (length(dim(x)) == 2) x[rows, , drop = FALSE] else unname(x[rows]))
}

# The columns that could hold sample names, as text.
name_columns <- function(sheet) {
  if (sheet$own || length(sheet$columns) < 2) {
    return(list())
  }
  columns <- sheet$columns
  possible <- vapply(columns, \(x) is.character(x) || is.factor(x), TRUE) |
    is_id_header(names(columns)) & names(columns) != "X"
  possible[1] <- possible[1] || names(columns)[1] == "X" && !anyDuplicated(columns[[1]])
  lapply(columns[possible], as_names)
}

has_row_numbers <- function(sheet) {
  !sheet$own &&
    length(sheet$names) > 0 &&
    all(grepl("^[1-9][0-9]*$", sheet$names, perl = TRUE, useBytes = TRUE))
}

# The sets of names in a sheet that can show which way round a table is.
possible_names <- function(sheet) {
  columns <- Filter(\(x) !anyDuplicated(x, incomparables = c(NA, "")), name_columns(sheet))
  c(if (!has_row_numbers(sheet)) list(sheet$names), unname(columns))
}

# The columns of `sheet`, with a row for each of `samples`, and which samples were `found`.
# `position` is the number of rows that may pair by position, or NULL if none may.
align_sheet <- function(sheet, samples, table, position = length(samples), named = TRUE) {
  numbered <- has_row_numbers(sheet)
  candidates <- c(list(if (!numbered) sheet$names), name_columns(sheet))
  matches <- lapply(candidates, \(names) if (named) match_samples(samples, names))
  hits <- vapply(matches, \(rows) sum(!is.na(rows)), 0)
  if (max(hits) > 0) {
    best <- which.max(hits)
    rows <- check_unique_rows(matches[[best]], candidates[[best]], sheet$arg)
    is_key <- vapply(matches, identical, TRUE, rows)
    keys <- names(candidates)[-1][is_key[-1]]
  } else {
    rows <- if (numbered && named) match_row_numbers(sheet, samples, table, position)
    rows <- rows %||% rows_by_position(sheet, samples, table, position, named)
    keys <- NULL
  }
  list(columns = take_rows(sheet$columns, rows), found = !is.na(rows), keys = keys)
}

check_unique_rows <- function(rows, names, arg) {
  repeated <- intersect(names[duplicated(names)], names[rows[!is.na(rows)]])
  if (length(repeated) > 0) {
    abort_combiseq(c(
      "{.arg {arg}} has repeated sample names: {first_few(repeated)}.",
      i = "Keep one row for each sample."
    ))
  }
  rows
}

# Names that are whole numbers may be samples, or row numbers that R left behind. Returns the rows
# if they are samples, NULL if they are row numbers, and stops if they could be either.
match_row_numbers <- function(sheet, samples, table, position) {
  rows <- match_samples(samples, sheet$names)
  in_order <- identical(sheet$names, as.character(seq_len(sheet$size)))
  fits <- identical(sheet$size, position)
  # Row numbers 1, 2, 3 of a sheet of the wrong length are a mistake, not a partial match.
  partial <- !fits && (!in_order || is.null(position)) && !all(is.na(rows))
  if (partial || !anyNA(rows) && !(fits && in_order)) {
    return(check_unique_rows(rows, sheet$names, sheet$arg))
  }
  if (fits) {
    check_row_numbers(sheet, samples, table, rows, in_order)
  }
  NULL
}

# Pairing by position must not go against names that are nearly the samples.
check_row_numbers <- function(sheet, samples, table, rows, in_order) {
  if (all(is.na(rows)) && !in_order) {
    rows <- match(sub("^[^0-9]*0*", "", samples, useBytes = TRUE), sheet$names)
    doubtful <- !anyNA(rows)
  } else {
    doubtful <- if (in_order) !anyNA(rows) else mean(!is.na(rows)) > 0.5
  }
  if (doubtful && any(rows != seq_along(rows), na.rm = TRUE)) {
    abort_combiseq(c(
      "The names of {.arg {sheet$arg}} could be samples of {.arg {table}}, or only row numbers.",
      x = "{.arg {sheet$arg}} has {first_few(sheet$names)}.",
      x = "{.arg {table}} has {first_few(samples)}.",
      i = "Put it in the order of the samples, and remove its names with {.fn unname} or
           {.code rownames(x) <- NULL}."
    ))
  }
}

rows_by_position <- function(sheet, samples, table, position, named) {
  columns <- name_columns(sheet)
  keys <- Filter(
    \(x) !anyDuplicated(x),
    columns[grepl("(?i)^#?sample.?(id|name)?$", names(columns), perl = TRUE)]
  )
  given <- c(keys, if (!has_row_numbers(sheet)) list(sheet$names), list(NULL))[[1]]
  if (named && !is.null(given) || is.null(position)) {
    given <- given %||% unlist(utils::head(columns, 1)) %||% sheet$names
    abort_combiseq(c(
      "{.arg {sheet$arg}} names none of the samples of {.arg {table}}.",
      x = "Names in {.arg {sheet$arg}}: {first_few(given)}.",
      x = "Samples: {first_few(samples)}.",
      i = if (is.null(position)) {
        "It is matched by name, so it needs the sample names as its names, or in a column."
      } else {
        "Correct the names. If the order is right, {.fn unname} pairs by position
         ({.code rownames(x) <- NULL} for a data frame)."
      }
    ))
  }
  if (sheet$size != position) {
    abort_combiseq(c(
      "{.arg {sheet$arg}} has {sheet$size} value{?s}, but {.arg {table}} has {position}
       sample{?s}.",
      i = if (sheet$size == 1 && is.character(sheet$columns[[1]])) {
        "To name a column of the sample data, use a formula, such as {.code ~ group}."
      } else {
        "Give one for each sample, or name them by sample."
      }
    ))
  }
  seq_len(position)
}
