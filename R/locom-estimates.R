# The test that a published method reports, and the estimates that go with it.

# The `global` p-value is NA for the large-sample test.
reported_test <- function(analysis) {
  if (!analysis$settings$permute) {
    p <- as.vector(analysis$p.asymptotic)
    return(list(name = "jackknife", p = p, q = stats::p.adjust(p, "BH"), global = NA_real_))
  }
  # A test that builds on others comes after them.
  name <- names(analysis$tests)[length(analysis$tests)]
  c(list(name = name), analysis$tests[[name]])
}

# A component is what gives an estimate: a weighting, or for Com-p a table. These are the p-values
# that choose between them, components x taxa.
component_p <- function(analysis) {
  p <- if (!is.null(analysis$parts)) {
    lapply(analysis$parts, \(part) reported_test(part)$p[match(analysis$taxa, part$taxa)])
  } else if (ncol(analysis$effect) > 1) {
    lapply(analysis$tests[colnames(analysis$effect)], `[[`, "p")
  } else {
    stats::setNames(list(reported_test(analysis)$p), colnames(analysis$effect))
  }
  matrix(unlist(p), length(p), byrow = TRUE, dimnames = list(names(p), analysis$taxa))
}

# For each component, its `estimate`, `std.error` and `df`: trait columns x taxa, with NA for what
# it has not estimated.
component_estimates <- function(analysis) {
  if (!is.null(analysis$parts)) {
    return(lapply(analysis$parts, estimates_along, analysis))
  }
  terms <- analysis$design$terms$term
  shaped <- function(x) matrix(x %||% NA_real_, length(terms), length(analysis$taxa))
  diagonal <- as.vector(diag(length(terms)) == 1)
  lapply(stats::setNames(nm = colnames(analysis$effect)), \(weighting) {
    variance <- if (!is.null(analysis$covariance)) {
      analysis$covariance[, TRUE, weighting, ][diagonal]
    }
    estimate <- shaped(analysis$effect[, weighting, ])
    list(
      estimate = estimate,
      std.error = replace(sqrt(shaped(variance)), is.na(estimate), NA),
      df = shaped(analysis$df[, weighting, ])
    )
  })
}

# The estimates of `part`, an analysis of one table, along the terms and taxa of `whole`.
estimates_along <- function(part, whole) {
  rows <- match(whole$design$terms$term, part$design$terms$term)
  columns <- match(whole$taxa, part$taxa)
  lapply(component_estimates(part)[[1]], \(x) x[rows, columns, drop = FALSE])
}

# `estimates`, with those of `others` for the taxa that are `chosen`.
replace_taxa <- function(estimates, others, chosen) {
  Map(\(x, other) replace(x, chosen[col(x)], other[, chosen]), estimates, others)
}

# Each taxon's `estimate`, `std.error` and `df` from the component with its smallest p-value, which
# `source` names, and whether another component has the opposite sign (`discordant`).
best_estimates <- function(analysis) {
  p <- component_p(analysis)
  components <- component_estimates(analysis)
  # A table that lacks a level cannot estimate every term, so it is the last resort.
  gaps <- do.call(rbind, lapply(components, \(own) colSums(is.na(own$estimate))))
  best <- max.col(-t(replace(p, is.na(p), Inf) + gaps), ties.method = "first")
  chosen <- components[[1]]
  for (k in seq_along(components)[-1]) {
    chosen <- replace_taxa(chosen, components[[k]], best == k)
  }
  opposite <- lapply(components, \(own) (own$estimate * chosen$estimate < 0) %in% TRUE)
  c(chosen, list(source = names(components)[best], discordant = Reduce(`|`, opposite)))
}

# Adds the limits of t intervals.
with_intervals <- function(estimates, conf.level) {
  error <- estimates$std.error
  # The median taxon may have no variance, and then it has no degrees of freedom.
  margin <- ifelse(error > 0, error * stats::qt((1 + conf.level) / 2, estimates$df), 0)
  limits <- list(conf.low = estimates$estimate - margin, conf.high = estimates$estimate + margin)
  c(estimates, limits)
}

# From matrices of trait columns x taxa to a list for each column.
by_column <- function(estimates) {
  lapply(seq_len(nrow(estimates$estimate)), \(k) lapply(estimates, \(x) unname(x[k, ])))
}

# The permutations test all columns together, so a column's own test is that of its interval. That
# test alone can be too bold, so its q-value claims no more than the joint test's.
published_effects <- function(analysis) {
  best <- best_estimates(analysis)
  estimates <- with_intervals(best[c("estimate", "std.error", "df")], interval_level(analysis))
  estimates$discordant <- matrix(best$discordant, nrow(best$estimate))
  joint <- headline(analysis)$q
  lapply(by_column(estimates), \(own) {
    p <- ifelse(own$std.error > 0, 2 * stats::pt(-abs(own$estimate) / own$std.error, own$df), 1)
    c(
      own[c(effect_columns, "discordant")],
      list(
        p.value = as.double(p),
        q.value = pmax(stats::p.adjust(p, "BH"), unname(joint)),
        source = best$source,
        direction = ifelse(own$estimate < 0, -1, 1)
      )
    )
  })
}
