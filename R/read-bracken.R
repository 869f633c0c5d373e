# Bracken's tables, at one rank and without lineages: one sample's re-estimated reads, or a
# `<sample>_num` and a `<sample>_frac` column for each of several.

is_bracken <- function(file) any(c("taxonomy_lvl", "new_est_reads") %in% file$keys)

read_bracken <- function(file, request) {
  columns <- read_tool_columns(
    file,
    "a Bracken table",
    "name",
    "taxonomy_lvl",
    text = "taxonomy_lvl"
  )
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
  codes <- toupper(column_of(columns, "taxonomy_lvl"))
  ranks <- unname(c(rank_of_code, S1 = "strain")[codes])
  lineages <- single_level_lineages(parse_taxon(columns[[1]])$name, ranks)
  c(wide_profile(file, reads, columns[[1]], whole = TRUE), list(lineages = lineages))
}
