# Where taxa were seen. Nothing here makes a sparse table dense.

# The `tables` that have each of `taxa`, and its `prevalence` in the samples of those that list it.
taxon_presence <- function(study, taxa) {
  carriers <- lapply(study$tables, \(x) unname(column_totals(x > 0))[match(taxa, colnames(x))])
  tables <- character(length(taxa))
  for (name in names(carriers)) {
    found <- which(carriers[[name]] > 0)
    tables[found] <- paste0(tables[found], ifelse(nzchar(tables[found]), ", ", ""), name)
  }
  if (length(carriers) == 1) {
    return(list(tables = tables, prevalence = carriers[[1]] / nrow(study$tables[[1]])))
  }
  listing <- do.call(paste, unname(lapply(carriers, is.na)))
  prevalence <- rep(NaN, length(taxa))
  for (alike in split(seq_along(taxa), listing)) {
    own <- study$tables[vapply(carriers, \(n) !is.na(n[alike[1]]), TRUE)]
    samples <- all_samples(own)
    seen <- if (length(samples) == sum(vapply(own, nrow, 0L))) {
      rowSums(do.call(cbind, carriers)[alike, , drop = FALSE], na.rm = TRUE)
    } else {
      shared_carriers(own, taxa[alike], samples)
    }
    prevalence[alike] <- seen / length(samples)
  }
  list(tables = tables, prevalence = prevalence)
}

# How many of `samples` have each of `taxa` in some table.
shared_carriers <- function(tables, taxa, samples) {
  cells <- lapply(tables, \(x) {
    present <- x[, taxa, drop = FALSE] > 0
    at <- (if (is.matrix(x)) which else Matrix::which)(present, arr.ind = TRUE, useNames = FALSE)
    (match(rownames(x), samples)[at[, 1]] - 1) * length(taxa) + at[, 2] - 1
  })
  tabulate(unique(unlist(cells, use.names = FALSE)) %% length(taxa) + 1, length(taxa))
}

# Samples x terms: whether the sample is at the term's one of `levels`.
group_members <- function(study, terms, levels) {
  is_at <- function(k) {
    values <- .subset2(study$trait, terms$variable[k])
    distinct <- unique(as.vector(values))
    (as.character(distinct) %in% levels[k])[match(values, distinct)]
  }
  vapply(seq_along(levels), is_at, logical(length(study$samples)))
}

# The totals of each column of the table `x`, in a column for each one of `weights`.
weighted_totals <- function(x, weights) {
  if (is.matrix(x)) crossprod(x, weights) else as.matrix(Matrix::crossprod(x, weights + 0))
}

# Groups x taxa: whether no table has the taxon in the samples that are `members` of the group.
is_absent <- function(study, taxa, members) {
  absent <- matrix(TRUE, ncol(members), length(taxa))
  for (x in study$tables) {
    own <- members[match(rownames(x), study$samples), , drop = FALSE]
    at <- match(taxa, colnames(x))
    # A few samples of each group settle most taxa, whose other cells then need not be read.
    first <- unique(unlist(lapply(seq_len(ncol(own)), \(k) which(own[, k])[1:16])))
    first <- first[!is.na(first)]
    for (rows in list(first, seq_len(nrow(x)))) {
      open <- which(colSums(absent) > 0 & !is.na(at))
      totals <- weighted_totals(x[rows, at[open], drop = FALSE], own[rows, , drop = FALSE])
      absent[, open] <- absent[, open] & t(totals) == 0
    }
  }
  absent
}

# Terms x taxa: whether one of the two groups that the term compares lacks the taxon.
in_one_group <- function(study, taxa, terms) {
  flags <- matrix(NA, nrow(terms), length(taxa))
  is_level <- !is.na(terms$level)
  if (any(is_level)) {
    groups <- lapply(list(terms$level, terms$baseline), \(x) group_members(study, terms, x))
    lacks <- is_absent(study, taxa, do.call(cbind, groups))
    first <- which(is_level)
    flags[is_level, ] <- lacks[first, ] | lacks[first + nrow(terms), ]
  }
  flags
}
