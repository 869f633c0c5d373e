# The columns of a sample sheet, from text to numbers, logicals, dates or factors.

# `values` are the distinct cells of each column that are not missing, and `types` what QIIME 2's
# `#q2:types` declares.
convert_columns <- function(columns, values, types, file) {
  odd <- !types %in% c("", "numeric", "categorical")
  if (any(odd)) {
    abort_file(
      file,
      "declares the type {first_few(types[odd])} for {first_few(names(columns)[odd])}",
      advice = "A type is {.val numeric} or {.val categorical}."
    )
  }
  numbers <- Map(parse_numbers, values, ifelse(types == "numeric" & file$dec == "", ".", file$dec))
  # One column's 0.5 shows what the point in another's 2.850 is. Among commas, it is nothing else.
  settled <- if (file$sep == ",") list(parse_numbers("0.5", ""))
  settled <- c(settled, Filter(\(x) !anyNA(x) && "" %in% attr(x, "marks"), numbers))
  Map(
    \(x, values, numbers, type, name) {
      rows <- match(x, values)
      column <- list(name = name, type = type, values = values, numbers = numbers, rows = rows)
      convert <- if (holds_numbers(column, file)) convert_numbers else convert_words
      convert(column, file, settled)[rows]
    },
    columns,
    values,
    numbers,
    types,
    names(columns)
  )
}

holds_numbers <- function(column, file) {
  words <- column$values[is.na(column$numbers)]
  if (column$type == "numeric" && length(words) > 0) {
    abort_file(file, "declares {.val {column$name}} numeric, but has {first_few(words)} in it")
  }
  # Leading zeros, or more digits than a double holds, mark a code.
  code <- "^(0[0-9]+|[0-9]{16,})$"
  column$type == "numeric" || length(words) == 0 && !any(grepl(code, column$values, perl = TRUE))
}

stays_text <- function(column, file, why, advice = NULL) {
  warn_combiseq(c(
    "The column {.val {column$name}} of {.file {file$label}} stays text: {why}.",
    i = advice
  ))
  column$values
}

# `settled` are columns whose decimal mark is beyond doubt.
convert_numbers <- function(column, file, settled) {
  numbers <- column$numbers
  if (column$type == "categorical") {
    return(factor(column$values, column$values[order(numbers)]))
  }
  doubt <- doubtful_marks(list(numbers))
  if (!is.null(doubt) && !is.null(doubtful_marks(c(list(numbers), settled)))) {
    return(stays_text(column, file, paste("it has", doubt), advice_on_marks))
  }
  # 7 and 7.0 are one measurement, but 1.1 and 1.10 may be two subjects.
  twice <- which(numbers %in% numbers[duplicated(numbers)] & numbers != 0)
  twice <- twice[!duplicated(gsub("^[+0]+|[.,]0*$", "", column$values[twice]))]
  twice <- twice[numbers[twice] %in% numbers[twice][anyDuplicated(numbers[twice])]]
  if (column$type == "" && length(twice) > 0) {
    why <- paste("as numbers,", first_few(column$values[twice]), "would be the same")
    return(stays_text(
      column,
      file,
      why,
      "If it is a measurement, convert it with {.fn as.numeric}."
    ))
  }
  as.vector(numbers)
}

convert_words <- function(column, file, ...) {
  values <- column$values
  if (all(grepl("(?i)^(true|false)$", values, perl = TRUE))) {
    return(tolower(values) == "true")
  }
  date <- "^([0-9]{1,4}([-/. ])([0-9]{1,2}|[A-Z][a-z]{2,8})\\2|[A-Z][a-z]+ [0-9]{1,2}, )[0-9]{2,4}"
  if (column$type == "categorical") {
    values
  } else if (mean(grepl(paste0(date, "([ T]|$)"), values, perl = TRUE)) >= 0.8) {
    dates <- parse_dates(values)
    why <- paste("it looks like dates, but", first_few(values[is.na(dates)][1]), "is no ISO date")
    if (anyNA(dates)) stays_text(column, file, why, "Write dates as 2024-03-01.") else dates
  } else {
    check_words(column, file)
    values
  }
}

check_words <- function(column, file) {
  others <- column$values[is.na(column$numbers)]
  grouped <- grepl("^-?[0-9]{1,3}([., ][0-9]{3})+([.,][0-9]+)?$", others, perl = TRUE)
  if (length(others) > 0 && all(grouped)) {
    why <- paste("it may have thousands separators, as in", first_few(others, 3))
    stays_text(column, file, why, advice_on_marks)
  } else if (length(words <- words_among_numbers(column$values[column$rows])) > 0) {
    stays_text(column, file, paste("it is numbers, but for", first_few(words)))
  } else if (file$verbose && length(column$values) <= 20) {
    check_level_spelling(column$values, column$name, file$label, inform_combiseq)
  }
}

# ISO 8601 dates, or times if any has one. These are in UTC unless they give their offset.
parse_dates <- function(values) {
  time <- "[ T](\\d\\d:\\d\\d)(:\\d\\d(?:\\.\\d+)?)? ?(?:Z|([-+]\\d\\d):?(\\d\\d)?)?"
  pattern <- sprintf("^(\\d{4}-\\d\\d-\\d\\d)(?:%s)?$", time)
  part <- function(k, absent) sub("^$", absent, sub(pattern, paste0("\\", k), values, perl = TRUE))
  full <- paste0(part(1, ""), " ", part(2, "00:00"), part(3, ":00"), part(4, "+00"), part(5, "00"))
  full[!grepl(pattern, values, perl = TRUE)] <- NA
  times <- as.POSIXct(full, "UTC", format = "%Y-%m-%d %H:%M:%OS%z")
  if (all(nchar(values) == 10)) as.Date(times) else times
}
