# Any CSV or TSV table of counts, either way round. This covers QIIME's text tables, DADA2's
# sequence tables and Woltka's profiles.

read_table <- function(file, request, samples_in_columns = NA) {
  if (is.na(samples_in_columns) && is_long_table(file)) {
    return(read_long_table(file, request))
  }
  id <- find_name_column(file)
  if (lacks_header(file, id)) {
    file$header <- replace(rep(file$name, 2), id, "")
    file$start <- file$start - 1
    samples_in_columns <- TRUE
  }
  columns <- read_named_columns(file, id)
  ids <- columns[[1]]
  corner <- names(columns)[1]
  columns <- columns[-1]
  if (is.na(samples_in_columns)) {
    samples_in_columns <- has_taxa_in_rows(file, corner, ids, names(columns), request$taxonomy$ids)
  }
  text <- holds_text(columns)
  if (!samples_in_columns) {
    sheet <- sheet_columns(columns, text) & !names(columns) %in% request$taxonomy$ids
    report_passed_over(file, "the sample data", names(columns)[sheet])
    return(nest_lineages(wide_profile(file, columns[!sheet], ids, FALSE), file, request))
  }
  describes <- is_annotation_header(names(columns)) | text & is_numbered_rank(names(columns))
  annotation <- columns[describes]
  if (
    standard_rank(corner) %in% all_ranks && any(standard_rank(names(annotation)) %in% all_ranks)
  ) {
    annotation <- c(stats::setNames(list(ids), corner), annotation)
  }
  profile <- wide_profile(
    file,
    sample_columns(drop_text_columns(columns[!describes], file), file),
    ids
  )
  profile$level <- intersect(standard_rank(corner), all_ranks)
  profile$lineages <- annotation_lineages(file, request, annotation, ids)
  nest_lineages(profile, file, request)
}

# A row for each taxon in each sample.
is_long_table <- function(file) {
  words <- file$header[!grepl(plain_identifier, file$header, perl = TRUE)]
  keys <- header_keys(words)
  sample <- is_sample_header(words) & !keys %in% c("id", "index") | keys == "file"
  if (!any(sample) || !any(is_feature_header(words)) || !any(is_measure(words))) {
    return(FALSE)
  }
  # A wide table may have columns for the host's species and for all reads.
  taxa <- which(grepl(paste0(latin_name, "|", coded_feature), file$header, perl = TRUE))
  sum(vapply(utils::head(taxa, 20), \(j) all(is_number(top_cells(file, j))), TRUE)) < 2
}

read_long_table <- function(file, request) {
  features <- which(is_feature_header(file$header))
  id <- features[order(is_annotation_header(file$header[features]))[1]]
  sample <- which(is_sample_header(file$header) | file$keys == "file")
  sample <- sample[order(!grepl("sample", file$keys[sample], fixed = TRUE))[1]]
  columns <- read_named_columns(file, id, c(id, sample), nameless = length(features) > 1)
  values <- sample_columns(columns[is_measure(names(columns))], file)
  samples <- column_of(columns, file$keys[sample])
  annotation <- columns[is_annotation_header(names(columns))]
  ranked <- standard_rank(names(columns)[1]) %in% all_ranks && length(annotation) > 1
  ids <- if (ranked) do.call(paste, c(unname(annotation), sep = ";")) else columns[[1]]
  profile <- long_profile(file, samples, ids, values)
  check_level_spelling(profile$features, names(columns)[1], file$label, warn_combiseq)
  if (!ranked) {
    annotation <- columns[-1][is_annotation_header(names(columns)[-1])]
    profile$level <- intersect(standard_rank(names(columns)[1]), all_ranks)
  }
  annotation <- lapply(annotation, `[`, !duplicated(ids))
  profile$lineages <- annotation_lineages(file, request, annotation, profile$features)
  nest_lineages(profile, file, request)
}

# The column whose header says that it holds names, or else the first of text.
find_name_column <- function(file) {
  header <- file$header
  first <- top_cells(file, 1)
  is_text <- function(j) !all(is_number(top_cells(file, j)) | is_blank(top_cells(file, j)))
  if (!nzchar(header[1])) {
    # write.csv() puts row numbers before a data frame's own column of names.
    numbered <- identical(first, as.character(seq_along(first)))
    return(1 + all(numbered, is_text(2), !is_annotation_header(header[2])))
  }
  if (length(first) == 0 || startsWith(header[1], "#")) {
    return(1)
  }
  ends <- intersect(c(1:20, length(header) - 20:0), seq_along(header))
  named <- ends[is_name_header(header[ends])]
  # A lineage describes the rows if there are identifiers beside it.
  id <- c(named[!is_annotation_header(header[named])], Filter(is_text, ends), named)[1]
  if (is.na(id)) {
    abort_file(
      file,
      "has no column of names: its first, {first_few(header[1])}, holds numbers",
      advice = "If these are names, head the column {.val sample} or {.val taxon}."
    )
  }
  id
}

is_name_header <- function(header) {
  is_sample_header(header) | is_feature_header(header) | is_id_header(header) & nzchar(header)
}

# A list of names and counts, as many one-sample files are.
lacks_header <- function(file, id) {
  corner <- file$header[id]
  numbers <- is_number(utils::head(file$header[-id], 200))
  if (length(numbers) == 0 || !all(numbers) || grepl("^(#|$)", corner) || is_name_header(corner)) {
    return(FALSE)
  }
  if (length(numbers) > 1) {
    abort_file(
      file,
      "seems to have no header: its first row is {first_few(file$header)}",
      advice = "If these are names, put {.val sample} or {.val taxon} in the first cell."
    )
  }
  TRUE
}

is_annotation_header <- function(header) {
  pattern <- "^(name|(tax)?rank|confidence|sequence|((ncbi|clade)[ _]?)?tax(onomy|on)?[ ._]?id)$"
  is_lineage_header(header) |
    standard_rank(header) %in% all_ranks |
    grepl(pattern, header, ignore.case = TRUE)
}

# Columns with no number in them. One with some is a column of counts with a slip in it, and so are
# those of a table that is all text.
holds_text <- function(columns) {
  text <- vapply(columns, is.character, TRUE)
  text[text] <- vapply(
    columns[text],
    \(x) !any(matches(x, "^(?![0-9]{4}-)[-+]?[.,]?[0-9][0-9.,' ]*([eE][-+]?[0-9]+| ?%)?$")),
    TRUE
  )
  unname(text & !all(text))
}

drop_text_columns <- function(columns, file) {
  text <- holds_text(columns)
  report_passed_over(file, "columns of text", names(columns)[text])
  columns[!text]
}

# Goes by the strongest sign that there is, and does not guess.
has_taxa_in_rows <- function(file, corner, rows, columns, known) {
  if (any(rows %in% known) != any(columns %in% known)) {
    return(any(rows %in% known))
  }
  some <- lapply(list(rows, columns), utils::head, 200)
  side <- function(pattern) {
    share <- vapply(some, \(x) mean(grepl(pattern, x, perl = TRUE)), 0)
    if (isTRUE((share[1] >= 0.5) != (share[2] >= 0.5))) share[1] >= 0.5
  }
  samples <- "^(?i)(s|sam|samp|sample|subject|patient|[sed]rr)[ ._-]?[0-9]"
  ends <- c(some[[2]], utils::tail(columns, 12))
  turned <- side(coded_feature) %||%
    (if (is_feature_header(corner)) {
      TRUE
    } else if (is_sample_header(corner) && header_keys(corner) != "id") {
      FALSE
    }) %||%
    (if (any(is_lineage_header(ends) | standard_rank(ends) == "genus") || all(is_measure(ends))) {
      TRUE
    }) %||%
    (if (!is.null(side(samples))) !side(samples)) %||%
    side(paste0(latin_name, "([ _][a-z]+)?$"))
  turned %||%
    abort_file(
      file,
      "does not show whether its rows are samples or taxa",
      sprintf("Rows: %s. Columns: %s.", first_few(rows, 3), first_few(columns, 3)),
      "Say which, with {.code format = \"samples-in-rows\"} or {.code format = \"taxa-in-rows\"}."
    )
}
