# A taxonomy that is kept apart from its table, as by QIIME 2, DADA2 and mothur: the `ids` of the
# features and their `lineages`.

read_taxonomy <- function(taxonomy, request, options) {
  if (is.null(taxonomy)) {
    return(NULL)
  }
  if (rlang::is_string(taxonomy)) {
    options[c("sep", "sheet")] <- NULL
    return(with_file(taxonomy, options, \(file) read_taxonomy_file(file, request), qiime2_taxonomy))
  }
  if (length(dim(taxonomy)) != 2) {
    abort_combiseq("{.arg taxonomy} must be one path, a matrix or a data frame.")
  }
  sheet <- as_sheet(if (isS4(taxonomy)) as.matrix(taxonomy) else taxonomy, "taxonomy")
  columns <- if (is.null(sheet$names)) sheet$columns else c(list(sheet$names), sheet$columns)
  as_taxonomy(columns, request, c(options, label = "taxonomy"))
}

read_taxonomy_file <- function(file, request) {
  if (file$kind != "text") {
    abort_file(file, "is a BIOM table, not a taxonomy")
  }
  file <- scan_text(file)
  columns <- if (any(is_lineage(file$header[2]))) {
    # Greengenes and mothur's classify.seqs write no header.
    header <- c("", "taxonomy", seq_along(file$header[-(1:2)]))
    read_named_columns(replace(file, "header", list(header)), text = TRUE, after = file$start - 1)
  } else {
    named <- is_feature_header(file$header) & !is_annotation_header(file$header)
    read_named_columns(file, c(if (nzchar(file$header[1])) which(named), 1)[1], text = TRUE)
  }
  as_taxonomy(columns, request, file)
}

as_taxonomy <- function(columns, request, file) {
  keep <- !startsWith(as_names(columns[[1]]), "#q2:")
  columns <- lapply(columns, `[`, keep)
  ids <- as_names(columns[[1]])
  lineages <- lineages_from_table(columns[-1], request$rank, request$ranks, file$verbose)
  if (is.null(lineages)) {
    text <- Filter(\(x) mean(is_lineage(x)) > 0.5, columns[-1])
    if (length(text) == 0) {
      abort_file(
        file,
        "is not a taxonomy: its columns are {first_few(names(columns)[-1])}",
        advice = "It needs a column of lineages, such as {.val Taxon}, or one for each rank."
      )
    }
    lineages <- lineages_from_text(as.character(text[[1]]), request$ranks)
  }
  if (anyDuplicated(ids)) {
    taxa <- lineage_names(lineages, request$rank)[lineages$of]
    differs <- match(taxa, taxa) != match(taxa, taxa)[match(ids, ids)]
    if (any(differs)) {
      abort_file(file, "gives more than one lineage for {first_few(unique(ids[differs]))}")
    }
  }
  list(ids = ids, lineages = lineages)
}

apply_taxonomy <- function(profile, taxonomy, file) {
  rows <- match_samples(profile$features, taxonomy$ids)
  if (all(is.na(rows))) {
    abort_file(
      file,
      "has no feature that is in {.arg taxonomy}",
      sprintf(
        "Features: %s. Taxonomy: %s.",
        first_few(profile$features, 2),
        first_few(taxonomy$ids, 2)
      ),
      "Give the taxonomy that was made for this table."
    )
  }
  lacking <- profile$features[is.na(rows)]
  lacking <- lacking[!is_total(lacking) & !is_filler(lacking)]
  if (length(lacking) > 0) {
    warn_combiseq(
      "{.arg taxonomy} lacks {length(lacking)} feature{?s} of {.file {file$label}}, and so cannot
       name {first_few(lacking)}."
    )
  }
  profile$lineages <- replace(taxonomy$lineages, "of", list(taxonomy$lineages$of[rows]))
  profile
}
