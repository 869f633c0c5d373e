# Tables with a row for every clade, as MetaPhlAn's, in which a row includes those below it. In
# others, as QIIME's, a short lineage holds only the reads that were placed no deeper.

# For each lineage among `names`, the longest other that it starts with, or NA.
lineage_parents <- function(names) {
  parent <- rep(NA_integer_, length(names))
  open <- seq_along(names)
  stems <- names
  while (any(deeper <- grepl("[|;]", stems, perl = TRUE))) {
    open <- open[deeper]
    stems <- sub("[|;][^|;]*$", "", stems[deeper], perl = TRUE)
    parent[open] <- match(stems, names)
    stems <- stems[is.na(parent[open])]
    open <- open[is.na(parent[open])]
  }
  parent
}

# Whether every parent's total covers its children's, but for rounding. With few parents, only equal
# totals tell. It needs `totals` only if there are parents.
is_nested <- function(parent, totals) {
  child <- which(!is.na(parent))
  parents <- sort(unique(parent[child]))
  if (length(parents) == 0) {
    return(FALSE)
  }
  ratio <- totals[parents] / c(rowsum(totals[child], parent[child]))
  if (length(parents) >= 3) !any(ratio < 0.99, na.rm = TRUE) else isTRUE(all(abs(ratio - 1) < 1e-4))
}

# The rows of the rank itself. A file cut down to lower ranks has none, and its highest rows serve.
clades_at_rank <- function(lineages, parent, rank) {
  at <- which(lineages$rank == rank)
  last <- at[lineages$lineage[at] != c(lineages$lineage, 0)[at + 1]]

  own <- has_entry(lineages, last)
  rows <- if (any(own)) own else has_entry(lineages, at)
  replace(rows, which(rows[parent]), FALSE)
}
