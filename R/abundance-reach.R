# Designs with too few relabellings for a detection, however large the effects are.

# The least q-value that one taxon could have by itself. `test` is the analysis, or one of its
# `columns`. In a small study the score test's taxa pool their relabellings, so their number costs
# nothing.
least_q <- function(analysis, test = analysis) {
  if (isFALSE(analysis$settings[["permute"]])) {
    return(0)
  }
  own <- length(analysis$taxa)
  tests <- (analysis[["pooled.n"]] %||% own) / if (isTRUE(test[["is.small"]])) own else 1
  2 / (test[["arrangements"]] %||% Inf) * tests
}

is_out_of_reach <- function(analysis) least_q(analysis) >= analysis$settings$fdr.nominal

# For the table of terms: the analysis's test, and that of each of its columns if it has several.
term_limits <- function(analysis, width) {
  tests <- c(list(analysis), if (width > 1) analysis[["columns"]] %||% vector("list", width))
  n <- used_samples(analysis)
  list(
    n.samples = vapply(tests, \(test) test[["n.samples"]] %||% n, 0L),
    arrangements = vapply(tests, \(test) test[["arrangements"]] %||% Inf, 0),
    least.q = vapply(tests, \(test) least_q(analysis, test), 0)
  )
}

# Which terms of `x` cannot reach a detection, of those with `least` arrangements or more.
short_terms <- function(x, least = 0) {
  which(x$terms$least.q >= x$analysis$settings$fdr.nominal & x$terms$arrangements >= least)
}

# A sentence for the `short` terms, or NULL.
describe_reach <- function(x, short = short_terms(x)) {
  if (length(short) == 0) {
    return(NULL)
  }
  fdr <- x$analysis$settings$fdr.nominal
  titles <- unique(x$terms$title[short])
  most <- max(x$terms$arrangements[short])
  paste0(
    if (nrow(x$terms) > 1) first_few(titles) else "This design",
    if (length(titles) > 1) " have at most " else " has only ",
    big_number(most),
    " distinct permutations, which are too few to detect ",
    if (2 / most >= fdr) "anything" else "a taxon by itself",
    " at a false discovery rate of ",
    percent(fdr),
    "."
  )
}

# Returns `x`. Designs with under `least` arrangements have had the method's own warning.
warn_of_reach <- function(x, least = method_of(x$analysis)$warns.below) {
  short <- short_terms(x, least)
  if (length(short) > 0) {
    warn_combiseq(c(
      "{describe_reach(x, short)}",
      i = if (any(x$terms$compared[short] == "within")) {
        "The trait is compared within clusters, so it is their number that counts. If each sample is
         of another subject, as in a litter, give the clusters as `strata` in place of `cluster`."
      }
    ))
  }
  x
}
