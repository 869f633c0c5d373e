#' Simulate several omics tables with a known structure
#'
#' The parametric generator of the COMBI paper. Count views are negative binomial, and Gaussian
#' views normal. In each view, a share of the features follows each gradient. By default there is
#' one gradient, which splits the samples into two equal groups.
#'
#' @param n The number of samples. It is ignored if `gradients` is given.
#' @param features The number of features in each view. Its names become the views' names.
#' @param distributions `"quasi"` (counts) or `"gaussian"`, for each view.
#' @param gradients The samples' positions: a vector, or a matrix with a column for each gradient.
#'   Two positions one unit apart differ by the `effect`.
#' @param effect A fold change for a count view, and a number of standard deviations for a Gaussian
#'   view. One value for each view, or a matrix of gradients by views. 1 and 0 mean no effect. By
#'   default it is 4 for counts, as in the paper, and 1 for Gaussian views.
#' @param responding The share of a view's features that follows each gradient. No feature follows
#'   two.
#' @param compensation If `TRUE`, some of the responding counts rise and the others fall, so that
#'   all other features keep their shares from position 0 to position 1. If `FALSE` they all rise,
#'   and the other shares shrink. Half of the responding Gaussian features always fall.
#' @param depth The least and the greatest expected depth of the count views.
#' @param templates Optionally, a list with a real table (samples in rows) or `NULL` for each view.
#'   The features' means and spreads are then drawn from the table's own, estimated by moments.
#' @inheritParams simulate_study
#'
#' @return A list:
#' * `data` and `distributions`, ready for [combi()].
#' * `truth`: the `gradients` (samples by gradients) and, for each view, the `loadings` (gradients
#'   by features, as log fold changes or in the view's unit) and the features' `means` at position 0
#'   (shares, for counts).
#' * `seed` and `format.version`.
#'
#' @inherit combi references
#' @examples
#' study <- simulate_views(features = c(microbiome = 200, metabolome = 100), seed = 1)
#' fit <- combi(study$data, distributions = study$distributions)
#' cor(fit$latentVars, study$truth$gradients)
#' @export
simulate_views <- function(
  n = 40,
  features = c(microbiome = 1000, metabolome = 1000),
  distributions = c("quasi", "gaussian"),
  gradients = NULL,
  effect = NULL,
  responding = 0.1,
  compensation = FALSE,
  depth = c(1e4, 1e5),
  templates = NULL,
  seed = NULL,
  n.cores = NULL
) {
  views <- names(features) %||% paste0("View", seq_along(features))
  check_distinct_names(views, "features")
  features <- check_numbers(features, "features", max(1, length(features)), 2, 1e7, whole = TRUE)
  counts <- are_counts(distributions, views)
  if (is.null(gradients)) {
    check_dense_size(check_number(n, "n", min = 2, whole = TRUE), max(features), "A view")
  }
  gradients <- simulated_gradients(gradients %||% (seq_len(n) > n / 2))
  check_dense_size(nrow(gradients), max(features), "A view")
  effect <- in_order_of(effect, "effect", views) %||% ifelse(counts, 4, 1)
  effects <- simulated_effects(effect, ncol(gradients), counts)
  responding <- in_order_of(responding, "responding", views)
  responding <- check_numbers(responding, "responding", length(views), 0, 1 / ncol(gradients))
  depth <- check_numbers(depth, "depth", 2, 1, 1e12)
  if (!is.null(templates) && (!is.list(templates) || length(templates) != length(views))) {
    abort_combiseq("{.arg templates} must be a list with a table or NULL for each view.")
  }
  templates <- in_order_of(templates, "templates", views)
  shared <- list(
    scores = gradients,
    least_depth = depth[1],
    most_depth = depth[2],
    compensation = check_flag(compensation, "compensation"),
    seed = check_seed(seed)
  )
  drawn <- lapply(stats::setNames(seq_along(views), views), \(k) {
    request <- c(
      shared,
      template_features(templates[[k]], counts[k]),
      list(
        index = k,
        counts = counts[k],
        features = features[k],
        effects = effects[, k],
        responders = floor(responding[k] * features[k] + 1e-9)
      )
    )
    view <- from_core(.Call(wrap__simulate_view, request, job_control(n.cores)))
    labels <- numbered(views[k], features[k])
    dimnames(view$values) <- list(rownames(gradients), labels)
    dimnames(view$loadings) <- list(colnames(gradients), labels)
    view$means <- stats::setNames(view$means / if (counts[k]) sum(view$means) else 1, labels)
    view
  })
  field <- function(name) lapply(drawn, `[[`, name)
  list(
    data = field("values"),
    distributions = stats::setNames(ifelse(counts, "quasi", "gaussian"), views),
    truth = list(gradients = gradients, loadings = field("loadings"), means = field("means")),
    seed = shared$seed,
    format.version = 1L
  )
}

simulated_gradients <- function(gradients) {
  gradients <- as.matrix(gradients)
  usable <- (is.numeric(gradients) || is.logical(gradients)) && length(gradients) > 0
  if (!usable || !isTRUE(all(abs(gradients) <= 20))) {
    abort_combiseq("{.arg gradients} must be numbers from -20 to 20, with a row for each sample.")
  }
  labels <- list(numbered("sample", nrow(gradients)), numbered("gradient", ncol(gradients)))
  matrix(as.double(gradients), nrow(gradients), dimnames = labels)
}

# Gradients by views, on the scale of each view's link.
simulated_effects <- function(effect, gradients, counts) {
  views <- length(counts)
  by_view <- !is.matrix(effect)
  size <- if (by_view) views else gradients * views
  effect <- matrix(check_numbers(effect, "effect", size, 0, 1000), gradients, views, by_view)
  if (any(effect[, counts] == 0)) {
    abort_combiseq("The {.arg effect} in a count view is a fold change, so it must be over 0.")
  }
  effect[, counts] <- log(effect[, counts])
  effect
}

# The features' means, and their standard deviations or negative binomial dispersions.
template_features <- function(template, counts) {
  if (is.null(template)) {
    return(NULL)
  }
  x <- as.matrix(as_source(template, "templates")$values)
  if (nrow(x) < 3 || !all(is.finite(x))) {
    abort_combiseq("A template needs at least three samples, and no missing value.")
  }
  if (!counts) {
    means <- colMeans(x)
    return(list(means = means, spreads = sqrt(colSums(sweep(x, 2, means)^2) / (nrow(x) - 1))))
  }
  check_counts(fill_names(x), "templates")
  if (sum(colSums(x) > 0) < 2) {
    abort_combiseq("A template of counts needs at least two features with reads.")
  }
  x <- x[rowSums(x) > 0, colSums(x) > 0, drop = FALSE]
  shares <- colMeans(x / rowSums(x))
  expected <- outer(rowSums(x), shares)
  list(means = shares, spreads = pmax(colMeans(((x - expected)^2 - x) / expected^2), 0))
}
