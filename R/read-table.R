# Any CSV or TSV table of counts, either way round. This covers QIIME's text tables, DADA2's
# sequence tables and Woltka's profiles.

# `request` holds the `rank`, the `taxonomy` (or NULL) and `verbose`.
read_table <- function(file, request, samples_in_columns = NA) {
  id <- find_name_column(file)
  if (lacks_header(file, id)) {
    columns <- read_named_columns(
      replace(file, "header", list(c("", file$name))),
      after = file$start - 1
    )
    samples_in_columns <- TRUE
  } else {
    columns <- read_named_columns(file, id)
  }
  ids <- columns[[1]]
  corner <- names(columns)[1]
  columns <- columns[-1]
  if (is.na(samples_in_columns)) {
    samples_in_columns <- has_taxa_in_rows(file, corner, ids, names(columns), request$taxonomy$ids)
  }
  describes <- samples_in_columns & is_annotation_header(names(columns))
  annotation <- columns[describes]
  columns <- drop_text_columns(columns[!describes], file)

  totals <- is_total(names(columns))
  if (request$verbose && any(totals)) {
    inform_combiseq("Passed over the column of totals in {.file {file$label}}.")
  }
  columns <- columns[!totals]
  if (!samples_in_columns) {
    return(nest_lineages(feature_columns_profile(file, columns, ids), file))
  }
  if (length(columns) == 1 && is_value_header(names(columns))) {
    names(columns) <- file$name
  }
  if (
    standard_rank(corner) %in% main_ranks && any(standard_rank(names(annotation)) %in% main_ranks)
  ) {
    annotation <- c(stats::setNames(list(ids), corner), annotation)
  }
  lineages <- annotation_lineages(annotation, ids, request$rank)
  nest_lineages(sample_columns_profile(file, columns, ids, lineages = lineages), file)
}

# The column whose header says that it holds names, or else the first of text.
find_name_column <- function(file) {
  header <- file$header
  body <- file$rows[-seq_len(file$start)]
  fields <- function(j) vapply(body, `[`, "", j)
  is_text <- function(j) !all(is_number(fields(j)) | is_blank(fields(j)))
  if (!nzchar(header[1])) {
    # write.csv() puts row numbers before a data frame's own column of names.
    numbered <- identical(fields(1), as.character(seq_along(body)))
    return(1 + all(numbered, is_text(2), !is_annotation_header(header[2])))
  }
  if (length(body) == 0 || startsWith(header[1], "#")) {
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
  pattern <- "^(name|rank|confidence|sequence|((ncbi|clade)[ _]?)?tax(onomy|on)?[ ._]?id)$"
  is_lineage_header(header) |
    standard_rank(header) %in% rank_of_letter |
    grepl(pattern, header, ignore.case = TRUE)
}

is_value_header <- function(header) {
  grepl("^(x|n|counts?|reads|(relative[ ._])?abundance)$", header, ignore.case = TRUE)
}

drop_text_columns <- function(columns, file) {
  other <- which(!vapply(columns, is.numeric, TRUE))
  is_text <- vapply(
    columns[other],
    \(x) {
      x <- unique(as.character(x))
      !all(is_blank(x)) &&
        !any(grepl("^[0-9.,eE+ -]+$", x) & !is.object(x) & !grepl("^[0-9]{4}-", x))
    },
    TRUE
  )
  if (!any(is_text) || all(is_text) && length(other) == length(columns)) {
    return(columns)
  }
  if (file$verbose) {
    inform_combiseq(
      "Passed over the text in {.file {file$label}}, under
       {first_few(names(columns)[other[is_text]])}."
    )
  }
  columns[-other[is_text]]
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
  features <- paste0(
    rank_prefix,
    "|;.*;|^[ACGTN]{30,}$|^[0-9a-f]{32}$|^(?i)(z?otu|asv|sv|taxon|denovo)"
  )
  samples <- "^(?i)(s|sam|samp|sample|subject|patient|[sed]rr)[ ._-]?[0-9]"
  ends <- c(some[[2]], utils::tail(columns, 12))
  turned <- side(features) %||%
    (if (is_feature_header(corner)) {
      TRUE
    } else if (is_sample_header(corner) && header_keys(corner) != "id") {
      FALSE
    }) %||%
    (if (any(is_lineage_header(ends) | standard_rank(ends) == "genus")) TRUE) %||%
    (if (!is.null(side(samples))) !side(samples)) %||%
    side("^\\[?[A-Z][a-z]+(us|um|a|ae|as|es|is|er|o|on|x|ys)\\]?([ _][a-z]+)?$")
  turned %||%
    abort_file(
      file,
      "does not show whether its rows are samples or taxa",
      sprintf("Rows: %s. Columns: %s.", first_few(rows, 3), first_few(columns, 3)),
      "Say which, with {.code format = \"samples-in-rows\"} or {.code format = \"taxa-in-rows\"}."
    )
}
