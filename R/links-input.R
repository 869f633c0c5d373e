# The features and the confounders of test_links(), along a study's samples.

# A pair takes about 100 bytes while the test runs.
max_pairs <- 2e8

# The `study` of the samples that have features, and the `features` along those.
match_features <- function(study, source, verbose) {
  known <- list(list(c(study$samples, study$dropped$sample)))
  x <- orient_sources(list(features = source), known, list(NULL), verbose)$features$values
  check_table_names(x, "features", joined = !is_by_position(study, x))
  check_view_size(x, "features")
  x <- fill_names(name_features(as_double_table(as.matrix(x)), verbose))
  if (any(is.infinite(x))) {
    advice <- "Give finite values, or NA. Only ranks count, so there is no need for logarithms."
    abort_view_cells(x, is.infinite(x), "features", "infinite", advice)
  }
  rows <- match_samples(study$samples, rownames(x))
  spare <- setdiff(rownames(x), c(rownames(x)[rows], study$dropped$sample))
  check_near_samples(
    study$samples,
    union(study$samples[!is.na(rows)], spare),
    c("tables", "features")
  )
  if (all(is.na(rows))) {
    abort_combiseq(c(
      "{.arg tables} and {.arg features} have no sample in common.",
      x = "The tables have {first_few(study$samples, 3)}.",
      x = "The features have {first_few(rownames(x), 3)}."
    ))
  }
  if (verbose && length(spare) > 0) {
    inform_combiseq(
      "Left out {length(spare)} sample{?s} of {.arg features} that no table has:
       {first_few(spare)}."
    )
  }
  names(rows) <- study$samples
  has_values <- rowSums(!is.na(x)) > 0
  study <- drop_samples(study, study$samples[!has_values[rows] %in% TRUE], "no features")
  list(study = study, features = x[rows[study$samples], , drop = FALSE])
}

# Rows go together in order only if neither side names its samples.
is_by_position <- function(study, x) {
  setequal(c(study$samples, study$dropped$sample), paste0("Sample", seq_len(nrow(x))))
}

# Two columns of one name are two measurements, and are not added up as taxa are.
name_features <- function(x, verbose) {
  names <- colnames(x) %||% character(ncol(x))
  blank <- which(is_blank(names))
  names[blank] <- paste0("Feature", blank)
  if (verbose && anyDuplicated(names)) {
    inform_combiseq(
      "Numbered the features that share a name: {first_few(unique(names[duplicated(names)]))}."
    )
  }
  `colnames<-`(x, make.unique(names))
}

# The load is gathered as a trait would be.
load_input <- function(load) {
  if (is.null(load)) {
    return(NULL)
  }
  if (!is_one_sided(load)) {
    abort_combiseq("{.arg load} must name a variable: {.code load = ~qpcr}.")
  }
  list(load = stats::as.formula(call("~", as_variable(load[[2]])), environment(load)))
}

# As build_design(), with no trait. Strata that cut across clusters are confounders.
link_design <- function(study) {
  rows <- stacked_rows(study)
  variables <- stacked_confounders(study, rows)
  if (!is.null(study$cluster) && adjusts_for_strata(study, within = TRUE)) {
    variables$strata <- study$strata[rows]
  }
  check_design_width(variables, length(study$tables))
  expanded <- expand_variables(variables, length(rows))
  columns <- expanded$columns
  n <- length(study$samples)
  width <- qr(standardise(columns))$rank + length(study$tables)
  if (n < width + 5) {
    abort_untestable(c(
      "{n} sample{?s} {?is/are} too few to test links: {width + 5} are needed.",
      x = if (ncol(columns) > 0) "{.arg adjust} has {ncol(columns)} column{?s}.",
      i = if (ncol(columns) > 0) cluster_advice
    ))
  }
  list(confounders = columns, adjusted = expanded$terms$variable, within = FALSE)
}

check_pair_count <- function(taxa, features, is_clustered) {
  count <- as.double(taxa) * features * (1 + is_clustered)
  if (count > max_pairs) {
    abort_combiseq(c(
      "{big_number(taxa)} taxa and {big_number(features)} features make {big_number(count)} tests,
       over the limit of {big_number(max_pairs)}.",
      i = "Sum the taxa to a higher {.arg rank}, raise {.arg filter.thresh}, or drop features."
    ))
  }
}
