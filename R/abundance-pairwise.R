#' Compare each pair of a trait's levels
#'
#' For a trait of three or more levels, a test says whether a taxon differs between any of them.
#' This says between which. Each pair is tested on its own two levels' samples, by the method of
#' `x`, with its taxa, reference or baseline, confounders and seed. The false discovery rate is
#' held over all taxa and pairs together.
#'
#' A table that lacks either level takes no part in that pair, and neither does a taxon that was
#' seen in neither. A pair that cannot be tested is left out with a warning.
#'
#' @inheritParams locom
#' @param x The result of a test whose trait is one factor, or text, of three or more levels.
#' @param n.perm.max The most permutations for each pair. By default there are enough for a single
#'   taxon in a single pair to be detected, whatever limit `x` had. The score test and [locom2()]
#'   keep their own number, since they need no more.
#' @param term The factor whose levels to compare, if `x` tests several.
#' @return A list of class `combiseq_abundance`, to print, [tidy()], [glance()] and plot. It holds
#'   the `analysis` of `x`, and one for each pair in `analyses`.
#' @family follow-ups to a test
#' @examples
#' result <- locom(example_study$amplicon, ~diet, data = example_study$samples, seed = 1)
#' contrasts <- pairwise_contrasts(result)
#' print(contrasts, n = 6)
#' glance(contrasts)[c("term", "n.samples", "n.detected")]
#' @export
pairwise_contrasts <- function(x, n.perm.max = NULL, n.cores = NULL, verbose = TRUE, term = NULL) {
  x <- check_result(x)
  if (has_sections(x)) {
    x <- result_sections(x)[[factor_term(x$analyses, term)]]
  }
  test_pairs(refitted(check_result(x, several = FALSE))$analysis, n.perm.max, n.cores, verbose)
}

test_pairs <- function(analysis, n.perm.max, n.cores, verbose) {
  trait <- analysis$study$trait
  if (length(trait) > 1 || nlevels(trait[[1]]) < 3) {
    abort_combiseq(c(
      "Pairwise contrasts need a trait that is one factor of three or more levels.",
      x = "The terms of {.arg x} are {first_few(trait_terms(analysis)$term)}.",
      i = "Give the groups as a factor, and other variables as confounders."
    ))
  }
  pairs <- utils::combn(levels(trait[[1]]), 2, simplify = FALSE)
  method <- method_of(analysis)
  test_pair <- method$pair_tester(analysis, length(pairs), n.perm.max, n.cores, verbose)
  contrasts <- lapply(pairs, \(pair) {
    label <- first_few(paste(pair[2], "vs", pair[1]))
    # What the pairs cannot reach is told once, for all of them.
    suppressWarnings(
      classes = "combiseq_warning_limits",
      unless_untestable(
        replace(test_pair(pair_study(measured_study(analysis), pair)), "method", analysis$method),
        paste0("Left out the pair ", label, ".")
      )
    )
  })
  contrasts <- contrasts[lengths(contrasts) > 0]
  if (length(contrasts) == 0) {
    abort_untestable("No pair of levels can be tested by itself.")
  }
  names(contrasts) <- vapply(contrasts, \(contrast) trait_terms(contrast)$term, "")
  contrasts <- pool_q_values(contrasts, analysis$settings$fdr.nominal)
  warn_of_reach(new_abundance_result(contrasts, analysis), least = 0)
}

# `term`, or the only one that is a factor of three or more levels.
factor_term <- function(analyses, term) {
  has_pairs <- vapply(analyses, \(analysis) nlevels(analysis$study$trait[[1]]) > 2, TRUE)
  if (anyDuplicated(names(analyses))) {
    abort_combiseq("Pairwise contrasts need a test of one rank.")
  }
  choices <- names(analyses)[if (any(has_pairs)) has_pairs else 1]
  check_choice(term %||% if (length(choices) == 1) choices, "term", choices)
}

pair_study <- function(study, pair) {
  group <- study$trait[[1]]
  has_both <- vapply(study$tables, \(x) all(pair %in% group[study$samples %in% rownames(x)]), TRUE)
  if (!any(has_both)) {
    abort_untestable("No table has samples of both levels.")
  }
  others <- study$samples[!group %in% pair]
  drop_samples(keep_tables(study, has_both), others, "another level of the trait", warn = FALSE)
}
