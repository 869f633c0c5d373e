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

# Whether every parent's total covers its children's, but for rounding. It needs `totals` only if
# there are enough parents to tell.
is_nested <- function(parent, totals) {
  child <- which(!is.na(parent))
  parents <- sort(unique(parent[child]))
  length(parents) >= 3 && all(totals[parents] >= 0.99 * rowsum(totals[child], parent[child]))
}

# The rows of the rank itself. A file cut down to lower ranks has none, and its highest rows serve.
clades_at_rank <- function(lineages, parent, rank) {
  at <- lineages$rank %in% rank
  own <- lineages$of %in% lineages$lineage[at & !duplicated(lineages$lineage, fromLast = TRUE)]
  rows <- if (any(own)) own else lineages$of %in% lineages$lineage[at]
  rows & !rows[parent] %in% TRUE
}
