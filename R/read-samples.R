#' Read a sample sheet
#'
#' Reads a CSV or TSV sheet with a row for each sample, such as QIIME 2 metadata, a QIIME 1 mapping
#' file or Qiita's sample information, for use as `data` in an analysis.
#'
#' The samples are named by the column with a header such as `sample-id`, `#SampleID` or
#' `sample_name`, or else by the first. These names stay text, so `001` is not `1`. Other columns
#' become numbers or logicals where all their values are. QIIME 2's `#q2:types` row is not a sample,
#' and numbers that it declares categorical become a factor.
#'
#' Empty cells and `NA` are missing. So are these words, in any letter case: `n/a`, `#N/A`, `NaN`,
#' `null`, `not applicable`, `not collected`, `not provided`, `restricted access`, `missing`,
#' `missing: ...`, `unknown`, `unspecified` and `no_data`.
#'
#' @param path The file, which may be compressed.
#' @param verbose Whether to say which words were read as missing, and which rows were passed over.
#' @return A data frame whose row names are the samples. Its first column holds them too. Column
#'   names stay as written, so a formula needs backticks around a name such as `body-site`.
#' @seealso [read_taxa()], and [combiseq-inputs] for how a sheet is matched to tables.
#' @examples
#' samples <- read_samples(system.file("extdata", "metadata.tsv", package = "combiseq"))
#' head(samples)
#' @export
read_samples <- function(path, verbose = TRUE) {
  if (!rlang::is_string(path)) {
    abort_combiseq("{.arg path} must be the path of one file.")
  }
  verbose <- check_flag(verbose, "verbose")
  with_file(path, \(file) read_sheet(file, verbose))
}

read_sheet <- function(file, verbose) {
  if (file$kind != "text") {
    abort_file(file, "is not a CSV or TSV sheet")
  }
  file <- c(scan_text(file), verbose = verbose)
  columns <- read_named_columns(file, sheet_name_column(file), text = TRUE)
  ids <- columns[[1]]
  names(columns)[1] <- if (nzchar(names(columns)[1])) sub("^#", "", names(columns)[1]) else "sample"
  types <- tolower(vapply(columns, `[`, "", match("#q2:types", tolower(ids))))
  directive <- startsWith(tolower(ids), "#q2:")
  # A row that starts with # is a comment, but #12 is a name.
  passed <- startsWith(ids, "#") & !all(startsWith(ids, "#")) & !is_digits(substring(ids, 2))
  if (verbose && any(passed & !directive)) {
    inform_combiseq("Passed over rows that are no samples: {first_few(ids[passed & !directive])}.")
  }
  columns <- lapply(columns, `[`, !passed & !directive)
  check_sheet_names(columns[[1]], names(columns), file)

  values <- unique(unlist(lapply(columns[-1], unique), use.names = FALSE))
  words <- values[grepl(missing_pattern, values, perl = TRUE)]
  if (verbose && length(words) > 0) {
    inform_combiseq("Read {first_few(words)} as missing.")
  }
  columns[-1] <- Map(
    \(x, name, type) convert_column(replace(x, x %in% c("", "NA", words), NA), name, type, file),
    columns[-1],
    names(columns)[-1],
    types[-1]
  )
  structure(columns, class = "data.frame", row.names = columns[[1]])
}

missing_pattern <- paste0(
  "(?i)^(#?n/a|nan|null|unknown|unspecified|no[ _]data|",
  "(missing|not[ _](applicable|collected|provided)|restricted[ _]access)(:.*)?)$"
)

sheet_name_column <- function(file) {
  body <- file$rows[-seq_len(file$start)]
  first <- vapply(body, `[`, "", 1)
  unnamed_first <- !nzchar(file$header[1]) && !identical(first, as.character(seq_along(body)))
  named <- which(is_sample_header(file$header))
  if (length(named) == 0 || unnamed_first || startsWith(file$header[1], "#")) {
    return(1)
  }
  # A subject may have several samples, so a header that says "sample" counts most.
  repeats <- vapply(named, \(j) anyDuplicated(vapply(body, `[`, "", j)) > 0, TRUE)
  says_sample <- grepl("sample", file$keys[named], fixed = TRUE) |
    file$keys[named] == "id" & named == 1
  best <- order(repeats, !says_sample)[1]
  if (says_sample[best] || !repeats[best] && anyDuplicated(first)) named[best] else 1
}

check_sheet_names <- function(samples, headers, file) {
  if (length(samples) == 0) {
    abort_file(file, "has a header but no rows")
  }
  if (anyDuplicated(samples)) {
    abort_file(
      file,
      "has repeated sample names in the column {.val {headers[1]}}:
       {first_few(unique(samples[duplicated(samples)]))}",
      advice = "Keep one row for each sample, and head the column of sample names {.val sample-id}."
    )
  }
  if (anyDuplicated(headers)) {
    abort_file(
      file,
      "has more than one column called {first_few(unique(headers[duplicated(headers)]))}"
    )
  }
}

convert_column <- function(x, name, type, file) {
  values <- unique(x[!is.na(x)])
  if (length(values) > 0 && all(grepl("(?i)^(true|false)$", values, perl = TRUE))) {
    return(tolower(x) == "true")
  }
  number <- "^[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?$"
  # Leading zeros, or more digits than a double holds, mark a code.
  code <- "^(0[0-9]+|[0-9]{16,})$"
  if (!all(grepl(number, values, perl = TRUE)) || any(grepl(code, values, perl = TRUE))) {
    check_text_column(x, values, name, file)
    return(x)
  }
  if (type %in% "categorical") {
    return(factor(x, values[order(as.double(chartr(",", ".", values)))]))
  }
  if (has_doubtful_marks(values, file$sep)) {
    warn_separators(values, name, file)
    return(x)
  }
  as.double(sub(",", ".", x, fixed = TRUE))
}

# Whether a comma or a point could separate thousands. Among semicolons, a point usually does.
has_doubtful_marks <- function(values, sep) {
  commas <- any(grepl(",", values, fixed = TRUE))
  points <- any(grepl(".", values, fixed = TRUE))
  if (commas && points) {
    return(TRUE)
  }
  (commas || points && sep == ";") && !has_decimal_comma(chartr(".", ",", values))
}

check_text_column <- function(x, values, name, file) {
  grouped <- grepl("^-?[0-9]{1,3}([., ][0-9]{3})+([.,][0-9]+)?$", values)
  if (any(grouped & !is_number(values)) && all(grouped | is_number(values))) {
    warn_separators(values, name, file)
  } else if (length(words_among_numbers(x)) > 0) {
    warn_combiseq(
      "The column {.val {name}} of {.file {file$label}} stays text: it is numbers, but for
       {first_few(words_among_numbers(x))}."
    )
  } else if (file$verbose && length(values) <= 20) {
    check_level_spelling(values, name, file$label, inform_combiseq)
  }
}

warn_separators <- function(values, name, file) {
  warn_combiseq(c(
    "The column {.val {name}} of {.file {file$label}} stays text, since its numbers may have
     thousands separators: {first_few(values[!is_digits(values)], 3)}.",
    i = "Save it without them, and with a decimal point."
  ))
}
