# Columns that describe a table's features. Woltka adds Name, Rank and Lineage; other tools add a
# lineage, or a column for each rank.

annotation_lineages <- function(file, request, annotation, ids) {
  column <- function(keys) {
    cells <- column_of(annotation, keys)
    if (!all(is_blank(cells))) fill_with(as_names(cells), "")
  }
  node <- list(name = column("name"), rank = column(c("rank", "taxrank")), path = column("lineage"))
  is_woltka <- any(file$keys[1] %in% "featureid", file$is_woltka)
  mostly <- function(pattern) mean(grepl(pattern, utils::head(ids, 200), perl = TRUE)) > 0.5
  # A stratified feature is a function within a taxon, and the columns describe the function alone.
  if (is_woltka && mostly("^[^|;]+\\|[^|;]+$")) {
    return(NULL)
  }
  # Woltka's lineage ends above the feature, which matters where that is a taxon and no genome.
  ends_above <- is_woltka && any(!is.null(node$name), !mostly("^(?![a-z]__)\\S*[0-9]\\S*$"))
  named_path <- any(grepl("[^0-9;]", node$path))
  others <- other_columns(
    annotation,
    if (any(ends_above, !named_path, length(node$rank) > 0)) "lineage"
  )
  if (named_path && !is_woltka) {
    node$name <- node$name %||% last_level(node$path)
  }
  lineages_from_table(others, request$rank, request$ranks, file$verbose) %||%
    described_lineages(file, request, ids, node, named_path)
}

# Lineages from the `name`, `rank` and `path` of each `node`, or NULL if these say nothing.
described_lineages <- function(file, request, ids, node, named_path) {
  if (is.null(c(node$name, node$rank)) && !named_path) {
    return(NULL)
  }
  whole <- if (!named_path || any(grepl(";", ids, fixed = TRUE))) {
    lineages_from_names(ids, request$ranks) %||% lineages_from_names(node$name, request$ranks)
  }
  whole %||% node_lineages(file, request, ids, node$name, node$rank, node$path)
}
