#' The log fold changes of a test, and their intervals
#'
#' These are the `estimate`, `conf.low` and `conf.high` of [tidy()][tidy.combiseq_abundance], as
#' base R's models give them. A joint test has no effect of its own, and is left out.
#'
#' @param object The result of a test of differential abundance, or of [pairwise_contrasts()].
#' @param parm The names or the numbers of the taxa. By default, all that were tested.
#' @param level The confidence level. By default it is that of `object`, which is usually 0.95.
#' @param ... Not used.
#' @return `coef()` gives a vector named by taxon, or with several terms a matrix of taxa by terms.
#'   `confint()` gives a matrix of the two limits, with a row for each taxon, or with several terms
#'   for each `taxon:term`.
#' @examples
#' result <- test_abundance(example_study$amplicon, ~group, data = example_study$samples)
#' exp(coef(result)[result$detected])
#' confint(result, "Roseburia", level = 0.9)
#' @importFrom stats coef confint
#' @export
coef.combiseq_abundance <- function(object, ...) {
  rows <- effect_rows(at_level(upgraded(object)))
  labels <- list(unique(rows$taxon), unique(rows$term))
  if (length(labels[[2]]) == 1) {
    return(stats::setNames(rows$estimate, rows$taxon))
  }
  effects <- array(NA_real_, lengths(labels), labels)
  replace(effects, cbind(rows$taxon, rows$term), rows$estimate)
}

#' @rdname coef.combiseq_abundance
#' @export
confint.combiseq_abundance <- function(object, parm, level = NULL, ...) {
  x <- at_level(upgraded(object), check_optional_number(level, "level", 0, 1))
  rows <- effect_rows(x)
  if (!missing(parm)) {
    taxa <- unique(rows$taxon)
    wanted <- if (is.numeric(parm) && all(parm %in% seq_along(taxa))) taxa[parm] else parm
    place <- match(rows$taxon, find_taxa(wanted, taxa, "were tested", "parm"))
    rows <- rows[order(place, na.last = NA), ]
  }
  tail <- (1 - interval_level(x$analysis)) / 2
  has_terms <- length(unique(effect_rows(x)$term)) > 1
  labels <- list(
    if (has_terms) paste0(rows$taxon, ":", rows$term) else rows$taxon,
    paste(format(100 * c(tail, 1 - tail), trim = TRUE, digits = 3), "%")
  )
  matrix(c(rows$conf.low, rows$conf.high), ncol = 2, dimnames = labels)
}

effect_rows <- function(x) with_ranks_apart(x$findings[!x$findings$joint, ], x)
