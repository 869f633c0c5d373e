# Columns of a file as numbers. A mark that could be decimal or separate thousands is refused.

parse_numbers <- function(text, dec) .Call(wrap__parse_numbers, fill_with(text, ""), dec)

# Makes each column numbers, or stops at the first cell that is none. A tool that counts reads
# writes `whole` numbers, so a point there separates thousands.
as_numbers <- function(columns, ids, file, whole = FALSE) {
  for (j in which(!vapply(columns, is.integer, TRUE))) {
    cells <- columns[[j]]
    numbers <- columns[[j]] <- if (is.character(cells)) parse_numbers(cells, file$dec) else cells
    row <- if (whole || anyNA(numbers)) which(is.na(numbers) | whole & numbers %% 1 != 0)[1]
    if (isTRUE(row > 0)) {
      abort_cell(file, cells[row], ids[row], names(columns)[j])
    }
  }
  doubt <- doubtful_marks(columns)
  if (!is.null(doubt)) {
    abort_file(file, "has {doubt}", advice = advice_on_marks)
  }
  columns
}

advice_on_marks <- "Save it without thousands separators, or say which mark is the decimal one:
  {.code dec = \",\"} reads 2.850 as 2850, and {.code dec = \".\"} as 2.85."

# What is wrong with the marks that the core noted in `columns`, or NULL. 1,234 could be either a
# fraction or a thousand, but not beside 1,23 or 0,123.
doubtful_marks <- function(columns) {
  marks <- matrix(as.character(unlist(lapply(columns, attr, "marks"))), 2)
  cells <- marks[!is.na(marks)]
  if (all(rowSums(!is.na(marks)) > 0)) {
    "both points and commas in its numbers, one of which could be a thousands separator"
  } else if (length(cells) > 0 && all(nzchar(cells))) {
    paste("numbers whose mark could separate thousands:", first_few(unique(cells), 3))
  }
}

abort_cell <- function(file, value, row, column) {
  marked <- if (is.numeric(value)) {
    isTRUE(value > 0 && value %% 1 > 0)
  } else {
    grepl("[0-9][,. '][0-9]{3}\\b|[0-9],[0-9]", value)
  }
  value <- if (is_blank(value)) "no number" else first_few(value)
  abort_file(
    file,
    "has {value} in row {first_few(row)}, column {first_few(column)}",
    advice = if (marked) {
      advice_on_marks
    } else {
      "Each cell must be a count or a share. Write 0 where a taxon was not seen."
    }
  )
}
