# From an analysis, as run_test() gives it, to the fields of the original packages' results.
#
# A field that does not apply is there as NULL, so that no abbreviation after `$` finds another.

# Trait columns x taxa.
effect_matrix <- function(analysis, weighting) {
  if (weighting %in% colnames(analysis$effect)) {
    effect <- analysis$effect[, weighting, ]
    matrix(effect, ncol = length(analysis$taxa), dimnames = list(NULL, analysis$taxa))
  }
}

# A test's p-values, q-values, detected taxa and global p-value, under the first of `names`.
test_fields <- function(analysis, test, names, as_matrix = TRUE) {
  taxa <- analysis$taxa
  by_taxon <- function(x) {
    if (as_matrix) matrix(x, 1, dimnames = list(NULL, taxa)) else stats::setNames(x, taxa)
  }
  fields <- if (is.null(test)) {
    vector("list", 4)
  } else {
    detected <- taxa[which(test$q < analysis$settings$fdr.nominal)]
    list(by_taxon(test$p), by_taxon(test$q), detected, test$global)
  }
  stats::setNames(fields[seq_along(names)], names)
}

asymptotic_fields <- function(analysis, as_matrix) {
  p <- as.vector(analysis$p.asymptotic)
  test <- if (!is.null(p)) list(p = p, q = stats::p.adjust(p, "BH"))
  test_fields(analysis, test, paste0(c("p", "q", "detected"), ".otu.asymptotic"), as_matrix)
}

completed <- function(analysis) if (analysis$settings$permute) analysis$permutations

reference_index <- function(analysis) {
  stats::setNames(match(analysis$reference, analysis$taxa), analysis$reference)
}

locom_fields <- function(analysis) {
  c(
    list(effect.size = effect_matrix(analysis, "count")),
    test_fields(analysis, analysis$tests$count, c("p.otu", "q.otu", "detected.otu", "p.global")),
    list(n.perm.completed = completed(analysis), seed = analysis$settings$seed),
    asymptotic_fields(analysis, as_matrix = TRUE)
  )
}

com2seq_fields <- function(analysis) {
  of_test <- function(test, suffix) {
    names <- paste0(c("p.taxa.", "q.taxa.", "detected.taxa.", "p.global."), suffix)
    test_fields(analysis, analysis$tests[[test]], names)
  }
  c(
    list(effect.size.wc = effect_matrix(analysis, "count")),
    of_test("count", "wc"),
    list(effect.size.we = effect_matrix(analysis, "equal")),
    of_test("equal", "we"),
    of_test("omnibus", "omni"),
    list(
      n.perm.completed = completed(analysis),
      ref.taxon = reference_index(analysis),
      seed = analysis$settings$seed
    )
  )
}

locom2_fields <- function(analysis) {
  of_test <- function(test, suffix) {
    names <- paste0(c("p", "q", "detected"), ".otu.", suffix)
    test_fields(analysis, analysis$tests[[test]], names, as_matrix = FALSE)
  }
  permuted <- of_test("share", "perm")
  if (analysis$settings$permute) {
    # The original gives this one field as a row that has names, not column names.
    permuted$p.otu.perm <- stats::setNames(t(unname(permuted$p.otu.perm)), analysis$taxa)
  }
  effect <- effect_matrix(analysis, "share")
  beta <- effect
  beta[] <- analysis$wald$effect %||% effect
  variance <- as.vector(analysis$wald$covariance %||% analysis$covariance)
  if (nrow(effect) == 1) {
    beta <- beta[1, ]
  } else {
    dim(variance) <- dim(effect)[c(1, 1, 2)]
  }
  c(
    of_test("wald", "Wald"),
    permuted,
    asymptotic_fields(analysis, as_matrix = FALSE),
    list(
      beta = beta,
      beta.var = variance,
      ref.otu = reference_index(analysis),
      p.global = analysis$tests$share$global,
      n.perm.completed = completed(analysis),
      seed = analysis$settings$seed,
      effect.size = effect
    )
  )
}
