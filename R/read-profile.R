# What a format's reader returns, a `profile`, and how it becomes a table at one rank.
#   samples, features  their names
#   counts             `columns` and whether these are samples (`samples_in_columns`), or the
#                      `sample`, `feature` (both from 0) and `value` of each entry
#   lineages           those of the features, or NULL
#   parent             where a row's reads include those of others, the row above each; else NULL

new_profile <- function(
  samples,
  features,
  counts,
  lineages = lineages_from_names(features),
  parent = NULL
) {
  list(
    samples = samples,
    features = features,
    counts = counts,
    lineages = lineages,
    parent = parent
  )
}

# A profile from text columns, one for each of `samples`.
sample_columns_profile <- function(file, columns, features, samples = names(columns), ...) {
  if (length(columns) == 0) {
    abort_file(file, "has no column of counts")
  }
  counts <- list(columns = as_numbers(columns, features, file), samples_in_columns = TRUE)
  new_profile(samples, features, counts, ...)
}

# A profile from text columns, one for each feature.
feature_columns_profile <- function(file, columns, samples, ...) {
  if (length(columns) == 0) {
    abort_file(file, "has no column of counts")
  }
  counts <- list(columns = as_numbers(columns, samples, file), samples_in_columns = FALSE)
  new_profile(samples, names(columns), counts, ...)
}

nest_lineages <- function(profile, file, certain = FALSE) {
  parent <- lineage_parents(profile$features)
  if (certain || is_nested(parent, sum_features(profile, rep(NA, length(parent)), file)$totals)) {
    profile$parent <- parent
  }
  profile
}

# Lineages of one level each, for files that give a name and a rank for each row.
single_level_lineages <- function(names, ranks) {
  n <- length(names)
  list(of = seq_len(n), lineage = seq_len(n), rank = rep_len(ranks, n), name = names)
}

# The samples x taxa `values` of a profile, and the reads that are `excluded` or `unnamed`.
profile_at_rank <- function(profile, rank, exclude, file) {
  lineages <- profile$lineages
  as_is <- is.null(lineages) || rank == "feature"
  taxa <- if (as_is) profile$features else lineage_names(lineages, rank)[lineages$of]
  named <- !is.na(taxa)
  barred <- is_excluded(lineages %||% single_level_lineages(profile$features, NA), exclude)
  top <- TRUE
  if (!is.null(profile$parent)) {
    top <- is.na(profile$parent)
    barred <- inherit(barred, profile$parent)
    named <- named & (as_is | clades_at_rank(lineages, profile$parent, rank))
  }
  first_barred <- barred & !barred[profile$parent %||% NA_integer_] %in% TRUE
  taxa[!named | barred] <- NA
  summed <- sum_features(profile, taxa, file)
  summed <- subtract_excluded_clades(summed, profile, taxa, first_barred & !as_is, file)
  totals <- summed$totals
  total <- sum(totals[top])
  excluded <- sum(totals[first_barred])
  list(
    values = summed$values,
    total = total,
    excluded = excluded,
    any_named = any(named),
    unnamed = if (as_is) 0 else total - excluded - summed$kept,
    held = if (!any(named)) ranks_held(lineages),
    homonyms = if (!as_is) find_homonyms(lineages, taxa, rank),
    hosts = excluded_names(lineages, profile$features, first_barred & totals > 0, exclude)
  )
}

is_excluded <- function(lineages, exclude) {
  lineages$of %in% lineages$lineage[in_names(lineages$name, exclude)]
}

excluded_names <- function(lineages, features, excluded, exclude) {
  if (is.null(lineages) || !any(excluded)) {
    return(features[excluded])
  }
  hit <- which(lineages$lineage %in% lineages$of[excluded] & in_names(lineages$name, exclude))
  unique(lineages$name[hit[!duplicated(lineages$lineage[hit])]])
}

# Whether each row, or any row above it, is `marked`. Each round looks twice as far up.
inherit <- function(marked, parent) {
  while (any(marked) && !all(is.na(parent))) {
    marked <- marked | marked[parent] %in% TRUE
    parent <- parent[parent]
  }
  marked
}

# A clade that is kept, such as Eukaryota, counts the reads of an excluded one below it.
subtract_excluded_clades <- function(summed, profile, taxa, excluded, file) {
  summed$kept <- sum(summed$totals[!is.na(taxa)])
  above <- profile$parent[excluded]
  while (any(open <- !is.na(above) & is.na(taxa[above]))) {
    above[open] <- profile$parent[above[open]]
  }
  if (any(!is.na(above))) {
    owners <- replace(rep(NA, length(taxa)), excluded, taxa[above])
    inside <- sum_features(profile, owners, file)$values
    summed$values[, colnames(inside)] <- pmax(summed$values[, colnames(inside)] - inside, 0)
    summed$kept <- summed$kept - sum(inside)
  }
  summed
}

# The samples x taxa sums of the features, of which those with NA for `taxa` are left out, and the
# `totals` of all features.
sum_features <- function(profile, taxa, file) {
  names <- unique(taxa[!is.na(taxa)])
  group <- match(taxa, names, nomatch = 0L)
  check_dense_size(length(profile$samples), length(names), file$label)
  # The core adds to this new matrix in place.
  values <- numeric(as.double(length(profile$samples)) * length(names))
  dim(values) <- c(length(profile$samples), length(names))
  dimnames(values) <- list(profile$samples, names)
  counts <- profile$counts
  reply <- if (is.null(counts$columns)) {
    .Call(wrap__add_entries, values, group, counts$sample, counts$feature, counts$value)
  } else {
    .Call(wrap__add_columns, values, group, counts)
  }
  list(
    values = values,
    totals = from_core(reply, \(error) explain_cell(error$index, profile, file))
  )
}

explain_cell <- function(at, profile, file) {
  counts <- profile$counts
  if (is.null(counts$columns)) {
    feature <- profile$features[counts$feature[at[1]] + 1]
    abort_cell(file, counts$value[at[1]], feature, profile$samples[counts$sample[at[1]] + 1])
  }
  sides <- profile[
    if (counts$samples_in_columns) c("features", "samples") else c("samples", "features")
  ]
  abort_cell(file, counts$columns[[at[2]]][at[1]], sides[[1]][at[1]], sides[[2]][at[2]])
}

# One table from several, with 0 where a table lacks a taxon.
bind_tables <- function(tables) {
  if (length(tables) == 1) {
    return(tables[[1]])
  }
  taxa <- unlist(lapply(tables, colnames), use.names = FALSE)
  samples <- unlist(lapply(tables, rownames), use.names = FALSE)
  names <- unique(taxa)
  check_dense_size(length(samples), length(names), "path")
  bound <- matrix(0, length(samples), length(names), dimnames = list(samples, names))
  along <- function(x, sizes) split(x, factor(rep(seq_along(tables), sizes), seq_along(tables)))
  columns <- along(match(taxa, names), vapply(tables, ncol, 0L))
  rows <- along(seq_along(samples), vapply(tables, nrow, 0L))
  for (k in seq_along(tables)) {
    bound[rows[[k]], columns[[k]]] <- tables[[k]]
  }
  bound
}
