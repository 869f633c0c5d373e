# Bracken's tables, at one rank and without lineages: one sample's re-estimated reads, or a
# `<sample>_num` and a `<sample>_frac` column for each of several.

is_bracken <- function(file) all(c("name", "taxonomy_lvl") %in% file$keys)

read_bracken <- function(file, request) {
  if (!is_bracken(file)) {
    abort_file(file, "is not a Bracken table: it has no column {.val taxonomy_lvl}")
  }
  columns <- read_named_columns(file, match("name", file$keys))
  keys <- header_keys(names(columns))
  reads <- if ("new_est_reads" %in% keys) {
    stats::setNames(columns[match("new_est_reads", keys)], file$name)
  } else {
    # Unless told otherwise, the combining script names each column after its file.
    counts <- columns[endsWith(keys, "_num")]
    samples <- substr(names(counts), 1, nchar(names(counts)) - 4)
    stats::setNames(
      counts,
      ifelse(grepl(".", samples, fixed = TRUE), sample_from_file(samples), samples)
    )
  }
  codes <- toupper(columns[[match("taxonomy_lvl", keys)]])
  ranks <- unname(c(rank_of_code, S1 = "strain")[codes])
  lineages <- single_level_lineages(parse_taxon(columns[[1]])$name, ranks)
  reads <- as_whole_numbers(reads, columns[[1]], file)
  sample_columns_profile(file, reads, columns[[1]], lineages = lineages)
}
