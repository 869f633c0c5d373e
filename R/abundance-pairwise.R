#' Compare each pair of a trait's levels
#'
#' For a trait of three or more levels, a test says whether a taxon differs between any of them.
#' This says between which. Each pair is tested on its own two levels' samples, by the method of
#' `x`, with its taxa, reference, confounders and seed. The false discovery rate is held over all
#' taxa and pairs together.
#'
#' A table that lacks either level takes no part in that pair, and neither does a taxon that was
#' seen in neither. A pair that cannot be tested is left out with a warning.
#'
#' @inheritParams locom
#' @param x The result of a test whose trait is one factor, or text, of three or more levels.
#' @param n.perm.max The most permutations for each pair. By default there are enough for a single
#'   taxon in a single pair to be detected, whatever limit `x` had. [locom2()] keeps its own number,
#'   since its Wald test does not need more.
#' @return A list of class `combiseq_abundance`, to print, [tidy()], [glance()] and plot. It holds
#'   the `analysis` of `x`, and one for each pair in `contrasts`.
#' @family follow-ups to a test
#' @examples
#' result <- locom(example_study$amplicon, ~diet, data = example_study$samples, seed = 1)
#' contrasts <- pairwise_contrasts(result)
#' print(contrasts, n = 6)
#' glance(contrasts)[c("term", "n.samples", "n.detected")]
#' @export
pairwise_contrasts <- function(x, n.perm.max = NULL, n.cores = NULL, verbose = TRUE) {
  check_result(x, pairwise = FALSE)
  analysis <- x$analysis
  trait <- analysis$study$trait
  if (length(trait) > 1 || nlevels(trait[[1]]) < 3) {
    abort_combiseq(c(
      "Pairwise contrasts need a trait that is one factor of three or more levels.",
      x = "The terms of {.arg x} are {first_few(trait_terms(analysis)$term)}.",
      i = "Give the groups as a factor, and other variables as confounders."
    ))
  }
  pairs <- utils::combn(levels(trait[[1]]), 2, simplify = FALSE)
  filtered <- refilter(analysis)
  settings <- pairwise_settings(filtered, length(pairs), n.perm.max, n.cores, verbose)
  contrasts <- lapply(pairs, \(pair) {
    label <- first_few(paste(pair[2], "vs", pair[1]))
    unless_untestable(
      retest(filtered, settings, pair_study(measured_study(analysis), pair)),
      paste0("Left out the pair ", label, ".")
    )
  })
  contrasts <- contrasts[lengths(contrasts) > 0]
  if (length(contrasts) == 0) {
    abort_combiseq("No pair of levels can be tested by itself.")
  }
  names(contrasts) <- vapply(contrasts, \(contrast) trait_terms(contrast)$term, "")
  contrasts <- pool_q_values(contrasts, analysis$settings$fdr.nominal)
  structure(
    list(contrasts = contrasts, analysis = analysis, format.version = 1L),
    class = "combiseq_abundance"
  )
}

# A pooled q-value is at most `pairs` times the pair's own, so each pair runs as if at that fraction
# of the rate. The smallest p-value is 1 / (B + 1), and a lone one must be under fdr / tests.
pairwise_settings <- function(analysis, pairs, n.perm.max, n.cores, verbose) {
  fdr <- analysis$settings$fdr.nominal / pairs
  settings <- retest_settings(analysis, n.cores, verbose, fdr.nominal = fdr)
  if (!is.null(n.perm.max)) {
    check_number(n.perm.max, "n.perm.max", 1, max_permutations, whole = TRUE)
  }
  if (settings$model == "locom2" || !settings$permute) {
    return(replace(settings, "n.perm.max", list(n.perm.max %||% settings$n.perm.max)))
  }
  # Com-p's combination multiplies a p-value that only one table supports by the number of tables.
  needed <- ceiling(length(analysis$taxa) / fdr) * max(length(analysis$parts), 1)
  if (isTRUE(n.perm.max < needed)) {
    warn_combiseq(
      "With {.arg n.perm.max} under {big_number(needed)}, a taxon that alone differs between two
       levels cannot be detected."
    )
  }
  at_most <- n.perm.max %||% min(ceiling(needed * settings$n.rej.stop), max_permutations)
  replace(settings, c("n.perm.min", "n.perm.max"), list(needed, at_most))
}

# The taxa that pass the filter before any thinning: one shallow level, such as the blanks, must not
# take taxa away from the other pairs.
refilter <- function(analysis) {
  if (!is.null(analysis$parts)) {
    return(replace(analysis, "parts", list(lapply(analysis$parts, refilter))))
  }
  study <- measured_study(analysis)
  study <- if (is_pooled(analysis, study)) pool_tables(study) else study
  replace(analysis, "taxa", list(select_taxa(study, analysis$settings)$taxa))
}

pair_study <- function(study, pair) {
  group <- study$trait[[1]]
  has_both <- vapply(study$tables, \(x) all(pair %in% group[study$samples %in% rownames(x)]), TRUE)
  if (!any(has_both)) {
    abort_combiseq("No table has samples of both levels.")
  }
  others <- study$samples[!group %in% pair]
  drop_samples(keep_tables(study, has_both), others, "another level of the trait", warn = FALSE)
}

pool_q_values <- function(contrasts, fdr) {
  p <- lapply(contrasts, \(contrast) headline(contrast)$p)
  q <- split(stats::p.adjust(unlist(p, use.names = FALSE), "BH"), rep(seq_along(p), lengths(p)))
  Map(
    \(contrast, q) {
      contrast$pooled.q <- q
      contrast$settings$fdr.nominal <- fdr
      contrast
    },
    contrasts,
    q
  )
}
