# MetaPhlAn 2, 3 and 4 profiles, single or merged, and those of Kraken, sylph-tax and mOTUs in the
# same style. Each row is a clade, whose value includes those of the clades below it.

is_metaphlan <- function(file) {
  first <- vapply(file$rows, `[`, "", 1)
  file$keys[1] == "clade_name" ||
    any(startsWith(first, "#mpa_")) ||
    any(grepl("^[a-z]__[^;]*\\|[a-z]__", first)) ||
    any(is_default_sample(vapply(file$rows, `[`, "", 2)))
}

read_metaphlan <- function(file, request) {
  first <- vapply(file$rows, `[`, "", 1)
  is_clade <- grepl(
    "^([a-z]__|(unclassified|unknown|unassigned)$|no_taxonomy)",
    first,
    ignore.case = TRUE
  )
  start <- match(TRUE, is_clade)
  if (is.na(start)) {
    return(read_table(file, request, samples_in_columns = TRUE))
  }
  width <- last_filled(file$rows[[start]])
  above <- Filter(\(fields) last_filled(fields) >= max(2, width), file$rows[seq_len(start - 1)])
  header <- metaphlan_header(above, width, file)
  columns <- read_named_columns(replace(file, "header", list(header)), after = start - 1)
  clades <- columns[[1]]
  columns <- columns[-1]
  keys <- header_keys(names(columns))
  if ("relative_abundance" %in% keys) {
    columns <- stats::setNames(
      columns[match("relative_abundance", keys)],
      metaphlan_sample(file, start)
    )
  } else {
    columns <- sample_columns(drop_text_columns(columns[!is_annotation_header(keys)], file), file)
  }
  # sylph-tax names a sample by the path of its reads.
  reads <- grepl("\\.(fastq|fq)(\\.gz)?$", names(columns))
  names(columns)[reads] <- samples_from_files(names(columns)[reads])
  names(columns)[names(columns) == "unnamed sample"] <- file$name
  profile <- c(wide_profile(file, columns, clades), list(lineages = lineages_from_text(clades)))
  nest_lineages(profile, file, request, certain = TRUE)
}

# Merged version 2 tables have a second header, which repeats the default sample name.
metaphlan_header <- function(above, width, file) {
  above <- Filter(\(fields) !any(is_default_sample(fields[-1])), above)
  if (length(above) == 0 && width > 2) {
    abort_file(file, "has several columns of values, but no header that names them")
  }
  columns <- Filter(\(fields) header_keys(fields[1]) == "clade_name", above)
  header <- c(
    rev(columns),
    if (width > 2) above else rev(above),
    list(c("", "relative_abundance"))
  )[[1]]
  if (length(header) == 2 && is_measure(header[2])) c("", "relative_abundance") else header
}

is_default_sample <- function(x) grepl("^metaphlan[0-9]?_analysis$", x, ignore.case = TRUE)

# A comment of two fields holds --sample_id_key and --sample_id, and either may name the sample.
metaphlan_sample <- function(file, start) {
  pairs <- Filter(
    \(fields) {
      last_filled(fields) == 2 + any(startsWith(fields, "Taxonomies_used")) &&
        startsWith(fields[1], "#")
    },
    file$rows[seq_len(start - 1)]
  )
  for (pair in pairs) {
    key <- sub("^#", "", pair[1])
    if (!is_default_sample(pair[2]) && !is_measure(pair[2])) {
      return(pair[2])
    }
    if (!is_sample_header(key) && !is_feature_header(key)) {
      return(key)
    }
  }
  file$name
}
