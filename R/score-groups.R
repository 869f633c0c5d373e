# Each taxon's prevalence and mean share in the two groups that a term compares.

# `weights` are along the rows of one table after another. NULL if the `term` is a measurement.
group_summaries <- function(study, taxa, term, weights) {
  if (is.na(term$level)) {
    return(NULL)
  }
  members <- cbind(
    group_members(study, term, term$level),
    group_members(study, term, term$baseline)
  )
  weights <- members[stacked_rows(study), , drop = FALSE] * weights
  of_table <- rep(seq_along(study$tables), vapply(study$tables, nrow, 0L))
  seen <- share <- size <- matrix(0, 2, length(taxa))
  for (k in seq_along(study$tables)) {
    table <- study$tables[[k]]
    own <- weights[of_table == k, , drop = FALSE]
    listed <- taxa %in% colnames(table)
    seen[, listed] <- seen[, listed] + weighted_totals(table > 0, own, taxa[listed])
    share[, listed] <- share[, listed] +
      weighted_totals(table, own / row_totals(table), taxa[listed])
    size[, listed] <- size[, listed] + colSums(own)
  }
  size[size == 0] <- NA
  list(
    prevalence.level = seen[1, ] / size[1, ],
    prevalence.baseline = seen[2, ] / size[2, ],
    share.level = share[1, ] / size[1, ],
    share.baseline = share[2, ] / size[2, ]
  )
}

# Overlap weights: the size of what the blocks and covariates leave of a trait of one column. They
# give both groups the same mix of cohorts and the same mean of each covariate.
overlap_weights <- function(study, design) {
  rows <- stacked_rows(study)
  blocks <- rep(seq_along(study$tables), vapply(study$tables, nrow, 0L))
  for (groups in list(study$strata, if (design$within) study$cluster)) {
    if (!is.null(groups)) {
      blocks <- (match(blocks, blocks) - 1) * nlevels(groups) + as.integer(groups)[rows]
    }
  }
  columns <- cbind(design$trait[rows, ], design$confounders)
  columns <- columns - group_means(columns, blocks)
  left <- abs(stats::.lm.fit(columns[, -1, drop = FALSE], columns[, 1])$residuals)
  replace(left, left < 1e-9 * max(left), 0)
}
