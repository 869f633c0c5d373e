# Designs with too few relabellings for a detection, however large the effects are.

# The least q-value that one taxon could have by itself, among all those of `analyses`. In a small
# study the score test's taxa pool their relabellings, so their number costs nothing.
least_q_values <- function(analyses) {
  taxa <- vapply(analyses, \(analysis) length(analysis$taxa), 0)
  least <- function(analysis, own) {
    if (is.null(analysis[["is.small"]]) && max(analysis$permutations) == 0) {
      return(0)
    }
    2 / min(analysis$arrangements, Inf) * sum(taxa) / if (isTRUE(analysis[["is.small"]])) own else 1
  }
  unlist(Map(least, analyses, taxa))
}

# A sentence for those of `analyses` that cannot reach a detection, or NULL.
describe_reach <- function(analyses) {
  needed <- least_q_values(analyses) / analyses[[1]]$settings$fdr.nominal
  short <- analyses[needed >= 1]
  if (length(short) == 0) {
    return(NULL)
  }
  most <- max(vapply(short, \(analysis) min(analysis$arrangements), 0))
  paste0(
    if (length(analyses) > 1) first_few(names(short)) else "This design",
    if (length(short) > 1) " have at most " else " has only ",
    big_number(most),
    " distinct permutations, which are too few to detect ",
    if (2 / most >= analyses[[1]]$settings$fdr.nominal) "anything" else "a taxon by itself",
    " at a false discovery rate of ",
    percent(analyses[[1]]$settings$fdr.nominal),
    "."
  )
}

warn_of_reach <- function(analyses) {
  problem <- describe_reach(analyses)
  if (!is.null(problem)) {
    warn_combiseq(c(
      "{problem}",
      i = if (analyses[[1]]$design$within) {
        "The trait is compared within clusters, so it is their number that counts."
      }
    ))
  }
}
