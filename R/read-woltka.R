# Columns that describe a table's features. Woltka adds Name, Rank and Lineage; other tools add a
# lineage, or a column for each rank.

annotation_lineages <- function(annotation, ids, rank) {
  keys <- header_keys(names(annotation) %||% character())
  column <- function(key) if (key %in% keys) as.character(annotation[[match(key, keys)]])
  lineages <- lineages_from_table(annotation, rank)
  if (is.null(column("name")) && is.null(column("rank"))) {
    return(lineages %||% lineages_from_names(ids))
  }
  if (any(lineages$prefixed) || !is.null(lineages) && is.null(column("lineage"))) {
    return(lineages)
  }
  lineages_from_names(ids) %||%
    woltka_lineages(column("name") %||% ids, column("rank"), rank, lineages)
}

# A profile is made at one rank, which it need not state. Its lineages list every node of the tree,
# ranked or not, so they show what to exclude but not what lies at a rank.
woltka_lineages <- function(names, ranks, rank, above) {
  n <- length(names)
  own <- new_lineages(seq_len(n), seq_len(n), names, rep_len(standard_rank(ranks %||% rank), n))
  own$rank[!nzchar(own$rank)] <- NA
  if (is.null(above)) {
    return(own)
  }
  entries <- split(seq_along(above$lineage), factor(above$lineage, seq_len(max(above$of))))[
    above$of
  ]
  list(
    of = seq_len(n),
    lineage = c(rep(seq_len(n), lengths(entries)), own$lineage),
    rank = c(rep(NA, sum(lengths(entries))), own$rank),
    name = c(above$name[unlist(entries)], own$name)
  )
}
