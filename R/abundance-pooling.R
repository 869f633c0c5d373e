# One false discovery rate over several analyses: the pairs of a factor, or the ranks of a term.

# For each of the `tests`, the q-values of its `p` and any `weighted` p-values among all of them.
pooled_q <- function(tests) {
  p <- lapply(tests, `[[`, "p")
  weighted <- lapply(tests, \(test) test[["weighted"]] %||% test[["p"]])
  q <- score_q(unlist(p, use.names = FALSE), unlist(weighted, use.names = FALSE))
  unname(split(q, rep(seq_along(p), lengths(p))))
}

pool_q_values <- function(analyses, fdr) {
  q <- pooled_q(lapply(analyses, headline))
  for (k in seq_along(analyses)) {
    analyses[[k]]$pooled.q <- q[[k]]
    analyses[[k]]$pooled.n <- sum(lengths(q))
    analyses[[k]]$settings$fdr.nominal <- fdr
  }
  analyses
}

# `analyses` are named by their terms.
pool_ranks <- function(analyses) {
  first <- analyses[[1]]
  if (is.null(first[["rank"]])) {
    return(analyses)
  }
  for (same in split(seq_along(analyses), names(analyses))) {
    pooled <- pool_q_values(analyses[same], first$settings$fdr.nominal)
    analyses[same] <- method_of(first)$pool_effects(pooled)
  }
  analyses
}
