# QIIME 2's archives, and the CSV files of its bar plots.

# An archive keeps its payload in <uuid>/data/. A bar plot has a CSV for each level.
qiime2_table <- function(members) {
  table <- grep("^[^/]+/data/feature-table\\.biom$", members, value = TRUE)
  levels <- grep("^[^/]+/data/level-[0-9]+\\.csv$", members, value = TRUE)
  c(table, levels[which.max(as.integer(gsub(".*level-|\\.csv", "", levels)))])
}

qiime2_taxonomy <- function(members) {
  grep("^[^/]+/data/taxonomy\\.tsv$", members, value = TRUE)
}

is_lineage <- function(x) grepl(paste0(rank_prefix, "|;|^Unassigned$"), x, perl = TRUE)

is_bar_plot <- function(file) "index" %in% file$keys && any(is_lineage(file$header))

# The sample sheet follows the taxa, and its columns may be numbers too.
read_bar_plot <- function(file, request) {
  columns <- read_named_columns(file, match("index", file$keys, nomatch = 1))
  taxa <- columns[is_lineage(names(columns))]
  profile <- wide_profile(file, taxa, columns[[1]], samples_in_columns = FALSE)
  c(profile, list(lineages = lineages_from_text(names(taxa), request$ranks)))
}
