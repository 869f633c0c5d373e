# The taxonomy that read_taxa() leaves on its result, as the attribute `taxonomy`: a matrix with a
# row for each taxon, and a column for each rank down to the table's own.

# That matrix for the features that are `taxa` at `rank`, or NULL if no rank lies above.
ranks_above <- function(lineages, parent, taxa, rank) {
  ranks <- ranks_held(lineages)
  ranks <- ranks[seq_len(match(rank, ranks, nomatch = (length(ranks) + 1) * (rank == "feature")))]
  ranks <- setdiff(ranks, c(rank, NA))
  rows <- which(!is.na(taxa))
  if (length(ranks) == 0 || length(rows) == 0) {
    return(NULL)
  }
  names <- do.call(cbind, lapply(ranks, lineage_names, lineages = lineages))
  above <- names[lineages$of[rows], , drop = FALSE]
  at <- parent[rows]
  while (length(open <- which(!is.na(at))) > 0) {
    above[open, ] <- fill_with(above[open, ], names[lineages$of[at[open]], ])
    at <- parent[at]
  }
  `dimnames<-`(above, list(taxa[rows], ranks))
}

# Gives `x` one taxonomy from several `parts`. Where they disagree on a taxon, it has no name.
keep_taxonomy <- function(x, parts, rank) {
  parts <- parts[lengths(parts) > 0]
  ranks <- unique(unlist(lapply(parts, colnames)))
  if (length(ranks) == 0) {
    return(x)
  }
  ranks <- setdiff(ranks[order(match(ranks, all_ranks))], rank)
  taxon <- match(unlist(lapply(parts, rownames)), colnames(x))
  columns <- lapply(ranks, \(rank) {
    names <- unlist(lapply(parts, \(part) part[, match(rank, colnames(part))]), use.names = FALSE)
    known <- which(!is.na(names) & !is.na(taxon))
    agreed <- replace(rep(NA_character_, ncol(x)), taxon[known], names[known])
    replace(agreed, taxon[known][names[known] != agreed[taxon[known]]], NA)
  })
  cells <- c(unlist(columns), colnames(x))
  attr(x, "taxonomy") <- matrix(cells, ncol(x), dimnames = list(colnames(x), c(ranks, rank)))
  x
}

# The lineages of `taxa`, from the taxonomy that was `kept`, or NULL.
kept_lineages <- function(kept, taxa) {
  if (!is.matrix(kept) || nrow(kept) != length(taxa) || is.null(colnames(kept))) {
    return(NULL)
  }
  # Taxa may have been renamed since.
  kept[, ncol(kept)] <- taxa
  n <- length(taxa)
  names <- c(replace(kept, is_filler(kept) & col(kept) < ncol(kept), NA))
  entry <- order(row(kept))
  list(
    of = seq_len(n),
    lineage = row(kept)[entry],
    rank = colnames(kept)[col(kept)[entry]],
    name = names[entry]
  )
}

# Gives `tables` whose taxa were respelled or joined the taxonomies that were `kept`. A name that a
# table takes from another brings its lineage with it.
restore_taxonomy <- function(tables, kept) {
  for (k in which(vapply(kept, is.matrix, TRUE))) {
    keys <- taxon_keys(colnames(tables[[k]]))$key
    open <- rep(TRUE, length(keys))
    parts <- list()
    for (part in Filter(is.matrix, c(kept[k], kept[-k]))) {
      own <- match(colnames(tables[[k]]), rownames(part))
      row <- fill_with(own, match(keys, taxon_keys(rownames(part))$key, incomparables = NA))
      found <- open & !is.na(row)
      part <- part[row[found], colnames(part) %in% colnames(kept[[k]]), drop = FALSE]
      parts <- c(parts, list(`rownames<-`(part, colnames(tables[[k]])[found])))
      open <- open & !found
    }
    tables[[k]] <- keep_taxonomy(tables[[k]], parts, colnames(kept[[k]])[ncol(kept[[k]])])
  }
  tables
}
