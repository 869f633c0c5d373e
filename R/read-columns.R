# The body of a delimited file, once scan_text() has found its header.

# `width` columns, from below the element `after` of `file$rows`. Each is numbers if all its cells
# are, unless it is among `text`. Text is trimmed, and keeps its `indent` as an attribute if asked.
read_columns <- function(file, text, after, width, indent = FALSE) {
  text <- replace(logical(width), text, TRUE)[seq_len(width)]
  request <- list(sep = file$sep, dec = file$dec, skip = after, text = text, indent = indent)
  columns <- call_on_file(file, wrap__split_columns, request, job_control(1))
  if (length(columns[[1]]) == 0) {
    abort_file(file, "has a header but no rows")
  }
  is_text <- vapply(columns, is.character, TRUE)
  replace(columns, is_text, lapply(columns[is_text], clean_text))
}

# The table under the header, as named columns, without empty columns that have no name. `id` is the
# column that names the rows, and comes first.
read_named_columns <- function(file, id = 1, text = id, after = file$start, nameless = FALSE) {
  header <- file$header
  columns <- stats::setNames(read_columns(file, text, after, length(header)), header)
  row <- match("", columns[[id]])
  if (!is.na(row) && !nameless) {
    cells <- vapply(utils::head(columns, 6), \(x) as.character(x[row]), "")
    abort_file(file, "has no name for row {row} below its header", first_few(cells, 6))
  }
  unnamed <- setdiff(which(!nzchar(header)), id)
  for (j in setdiff(unnamed[!vapply(columns[unnamed], \(x) all(is_blank(x)), TRUE)], 1)) {
    row <- which(!is_blank(columns[[j]]))[1]
    abort_file(
      file,
      "has no header for column {j}, in which row {first_few(columns[[id]][row])} has
       {first_few(columns[[j]][row])}"
    )
  }
  c(columns[id], columns[-c(id, unnamed)])
}

# A tool's table, by the keys of its header, of which that `kind` of file needs `id` and `needed`.
read_tool_columns <- function(file, kind, id, needed = NULL, text = NULL, ...) {
  absent <- setdiff(c(id, needed), file$keys)
  if (length(absent) > 0) {
    abort_file(file, "is not {kind}: it has no column {.or {.val {absent}}}")
  }
  read_named_columns(file, match(id, file$keys), file$keys %in% c(id, text), ...)
}

# The first column that has one of `keys`, or NULL.
column_of <- function(columns, keys) {
  at <- match(keys, header_keys(names(columns) %||% character()))
  if (!all(is.na(at))) columns[[at[!is.na(at)][1]]]
}

# The columns that are not among `keys`.
other_columns <- function(columns, keys) columns[!header_keys(names(columns)) %in% keys]
