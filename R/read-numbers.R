# Columns of a file as numbers. A mark that could be decimal or separate thousands is refused.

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
