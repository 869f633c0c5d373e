# Each taxon's prevalence and mean share in the two groups that a term compares.

# `weights` are along the rows of one table after another. NULL if the `term` is a measurement.
group_summaries <- function(study, taxa, term, weights) {
  if (is.na(term$level)) {
    return(NULL)
  }
  members <- group_members(
    study,
    list(variable = rep(term$variable, 2)),
    c(term$level, term$baseline)
  )
  weights <- members[stacked_rows(study), , drop = FALSE] * weights
  of_table <- rep(seq_along(study$tables), vapply(study$tables, nrow, 0L))
  sums <- matrix(0, length(taxa), 6)
  for (k in seq_along(study$tables)) {
    x <- study$tables[[k]]
    own <- weights[of_table == k, , drop = FALSE]
    # A product is three times as quick as rowSums().
    reads <- as.vector(x %*% rep(1, ncol(x)))
    sizes <- matrix(colSums(own), ncol(x), 2, byrow = TRUE)
    totals <- cbind(weighted_totals(x > 0, own), weighted_totals(x, own / reads), sizes)
    at <- match(taxa, colnames(x), 0)
    sums[at > 0, ] <- sums[at > 0, ] + totals[at, ]
  }
  mean_of <- \(total, size) sums[, total] / replace(sums[, size], sums[, size] == 0, NA)
  list(
    prevalence.level = mean_of(1, 5),
    prevalence.baseline = mean_of(2, 6),
    share.level = mean_of(3, 5),
    share.baseline = mean_of(4, 6)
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
