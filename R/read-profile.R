# What a format's reader returns, a `profile`, and how it becomes a table at one rank.
#   samples, features  their names
#   counts             `columns` and whether these are samples (`samples_in_columns`), or the
#                      `sample`, `feature` (both from 0) and `value` of each entry
# and, as far as the file shows them:
#   lineages           those of the features
#   parent             where a row's reads include those of others, the row above each
#   level              the rank of features that have no lineages
#   taxa               for features that are no taxa, their names in the result; NA for none
#   unused             which rows only repeat the reads of others

# A profile from a file's columns, which are samples or else features. `ids` name the rows.
wide_profile <- function(file, columns, ids, samples_in_columns = TRUE, whole = FALSE) {
  if (length(columns) == 0) {
    abort_file(file, "has no column of counts")
  }
  counts <- list(
    columns = as_numbers(columns, ids, file, whole),
    samples_in_columns = samples_in_columns
  )
  sides <- if (samples_in_columns) list(names(columns), ids) else list(ids, names(columns))
  list(samples = sides[[1]], features = sides[[2]], counts = counts)
}

# A profile from rows that each hold a sample, a feature and, in a list of one column, its `value`.
long_profile <- function(file, samples, features, value, whole = FALSE) {
  if (!all(nzchar(samples))) {
    abort_file(file, "has no sample for row {match('', samples)} below its header")
  }
  profile <- list(samples = unique(samples), features = unique(features))
  profile$counts <- list(
    sample = match(samples, profile$samples) - 1L,
    feature = match(features, profile$features) - 1L,
    value = as_numbers(value, features, file, whole)[[1]]
  )
  profile
}

# Gives a profile the lineages in its features' names, unless it has others, and sees whether its
# rows include each other.
nest_lineages <- function(profile, file, request, certain = FALSE, paths = profile$features) {
  profile$lineages <- profile$lineages %||% lineages_from_names(paths, request$ranks)
  parent <- lineage_parents(paths)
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

# Each feature's name in the result, or NA. Only those among `words` can be fillers.
feature_taxa <- function(profile, rank, words) {
  features <- profile$features
  if (!is.null(profile$taxa)) {
    profile$taxa
  } else if (rank == "feature") {
    replace(features, words[in_names(features[words], no_feature_names)], NA)
  } else if (is.null(profile$lineages)) {
    # An OTU or a peak with a number of its own is one thing, even if an unknown one.
    numbered <- grepl(
      "(?i)(otu|asv|sgb)\\w*[0-9]|^un[a-z]+[ _.-]?[0-9]",
      features[words],
      perl = TRUE
    )
    replace(features, words[is_filler(features[words]) & !numbered], NA)
  } else {
    taxa <- lineage_names(profile$lineages, rank)[profile$lineages$of]
    nested <- !is.null(profile$parent)
    replace(taxa, if (nested) !clades_at_rank(profile$lineages, profile$parent, rank), NA)
  }
}

# The samples x taxa `values` of a profile, and the reads that are `excluded` or `unnamed`. `total`
# is a feature that has turned out to be the sum of the others.
profile_at_rank <- function(profile, rank, exclude, file, total = NULL) {
  lineages <- profile$lineages
  features <- profile$features
  as_is <- is.null(lineages) || rank == "feature"
  top <- rep_len(is.na(profile$parent %||% NA) & !(profile$unused %||% FALSE), length(features))
  words <- which(top)[!grepl(plain_identifier, features[top], perl = TRUE)]
  passed <- c(total, words[is_total(features[words]) | is_sample_variable(features[words])])
  taxa <- replace(feature_taxa(profile, rank, words), passed, NA)
  named <- !is.na(taxa)
  barred <- is_excluded(lineages %||% single_level_lineages(features, NA), exclude)
  barred <- inherit(barred, profile$parent)
  first_barred <- replace(barred, which(barred[profile$parent]), FALSE)
  taxa[barred] <- NA
  summed <- sum_features(profile, taxa, file)
  totals <- summed$totals
  if (is.null(total) && !is.null(total <- total_feature(profile, totals, passed, file))) {
    return(profile_at_rank(profile, rank, exclude, file, total))
  }
  report_passed_over(file, "what is no taxon", features[passed])
  summed <- subtract_excluded_clades(summed, profile, taxa, first_barred & !as_is, file)
  top[passed] <- FALSE
  excluded <- sum(totals[first_barred])
  list(
    values = drop_total_samples(summed$values, file),
    total = sum(totals[top]),
    excluded = excluded,
    any_named = any(named),
    unnamed = if (as_is) sum(totals[top & !named]) else sum(totals[top]) - excluded - summed$kept,
    nameless = if (as_is) features[top & !named],
    held = if (!any(named)) ranks_held(lineages),
    homonyms = if (as_is) taxa[duplicated(taxa, NA)] else find_homonyms(lineages, taxa, rank),
    hosts = excluded_names(lineages, features, first_barred & totals > 0, exclude),
    # Rows that include each other cannot be summed later.
    above = if (!as_is || is.null(profile$parent)) ranks_above(lineages, profile$parent, taxa, rank)
  )
}

is_excluded <- function(lineages, exclude) {
  has_entry(lineages, in_names(lineages$name, exclude))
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
