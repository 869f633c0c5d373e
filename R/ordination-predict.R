#' Place new samples in an ordination, and fill missing cells
#'
#' `predict()` finds the scores of new samples, with the fit's loadings held. A sample may have any
#' of the views, and missing cells. One that lacks a view is put on the scale of the picture by a
#' regression of the fit's scores on those that its own samples get from the same views.
#'
#' Features are matched by name. A taxon that a new count view does not list has no reads, and a
#' feature that a new Gaussian view does not list is missing.
#'
#' @param object A result of [combi()].
#' @param newdata A named list of some or all of the views, in any form that [combi()] takes.
#' @param covariates For a constrained fit, the covariates of new samples, in place of `newdata`: a
#'   data frame with the columns of `object$covariates`.
#' @param confounders,sampleData The new samples' confounders, if the fit has any, as for [combi()].
#' @param type For `predict()`, `"scores"` or `"response"`, the expected value of each cell in every
#'   view. For `fitted()`, `"response"` or `"shares"`. For `residuals()`, `"pearson"` or
#'   `"response"`.
#' @param n.cores The number of threads, by default all.
#' @param ... Not used.
#' @return Scores are a matrix of samples by dimensions. The rest are lists, with a matrix of
#'   samples by features for each view. Expected values are on the scale of `object$data`, and have
#'   no gaps: a sample that a view lacks gets the median depth or level. Residuals are `NA` where
#'   the data are.
#' @examples
#' views <- example_study[c("amplicon", "metabolome")]
#' fit <- combi(lapply(views, \(x) x[-(1:5), ]))
#'
#' # Five new samples, from their counts alone
#' new <- list(amplicon = views$amplicon[1:5, ])
#' predict(fit, new)
#' predict(fit, new, type = "response")$metabolome[, 1:4]
#' residuals(fit)$amplicon[1:3, 1:4]
#' @export
predict.combiseq_ordination <- function(
  object,
  newdata = NULL,
  covariates = NULL,
  confounders = NULL,
  sampleData = NULL,
  type = "scores",
  n.cores = NULL,
  ...
) {
  wants_scores <- choose_one(type, "type", c("scores", "response")) == "scores"
  if (!is.null(newdata) && !is.null(covariates)) {
    abort_combiseq("Give either {.arg newdata} or {.arg covariates}.")
  }
  if (is.null(newdata) && is.null(covariates)) {
    return(if (wants_scores) object$latentVars else stats::fitted(object))
  }
  if (is.null(newdata)) {
    views <- list()
    scores <- covariate_scores(object, covariates)
  } else {
    views <- new_views(object, newdata, confounders, sampleData)
    scores <- place_samples(object, views, job_control(n.cores))
  }
  if (wants_scores) {
    return(scores)
  }
  lapply(stats::setNames(nm = names(object$data)), \(label) {
    view <- views[[label]] %||% unseen_view(object, label, rownames(scores))
    expected_values(object, label, FALSE, scores, view)
  })
}

#' @rdname predict.combiseq_ordination
#' @export
fitted.combiseq_ordination <- function(object, type = "response", ...) {
  shares <- choose_one(type, "type", c("response", "shares")) == "shares"
  lapply(stats::setNames(nm = names(object$data)), \(view) expected_values(object, view, shares))
}

#' @rdname predict.combiseq_ordination
#' @export
residuals.combiseq_ordination <- function(object, type = "pearson", ...) {
  pearson <- choose_one(type, "type", c("pearson", "response")) == "pearson"
  Map(
    \(x, means, view) {
      if (!pearson) {
        return(x - means)
      }
      request <- c(
        view$parts[[ncol(object$latentVars)]],
        list(x = x, means = means, depths = view$samples, dimnames = dimnames(x))
      )
      from_core(.Call(wrap__pearson_residuals, request, job_control(1)))
    },
    object$data,
    stats::fitted(object),
    training_views(object)
  )
}

# A view's means at the given scores. `view` holds those samples' effects and confounders.
expected_values <- function(
  fit,
  label,
  shares,
  scores = fit$latentVars,
  view = training_views(fit)[[label]]
) {
  counts <- fit$compositional[[label]]
  # One product makes no other table of this size.
  link <- cbind(scores, 1, view$confounders, if (!counts) view$samples) %*%
    rbind(fit$paramEsts[[label]], view$features, view$coefficients, if (!counts) 1)
  if (!counts) {
    return(link)
  }
  softmax(link, if (shares) 1 else view$samples)
}

# Each view's estimates with its data, as the core takes them.
training_views <- function(fit) {
  Map(
    \(view, values, design, baseline) {
      view$samples <- unname(baseline$libSizes)
      c(view, list(values = values, confounders = design))
    },
    fit$viewModels,
    fit$data,
    fit$confMats,
    fit$indepModels
  )
}

# A view of samples that have no data in it: they get its median depth, and its mean confounders.
unseen_view <- function(fit, label, samples) {
  view <- training_views(fit)[[label]]
  view$samples <- rep(stats::median(view$samples), length(samples))
  if (!is.null(view$confounders)) {
    view$confounders <- outer(rep(1, length(samples)), colMeans(view$confounders))
  }
  view
}

covariate_scores <- function(fit, covariates) {
  alphas <- gradients_of(fit)
  frame <- as.data.frame(covariates, optional = TRUE)
  apply_coding(fit$codings$covariates, frame, "covariates") %*% alphas
}

# The new samples' views, with the fit's estimates and their own depths or effects.
new_views <- function(fit, newdata, confounders, sampleData) {
  labels <- names(fit$data)
  if (length(labels) == 1 && (!is.null(dim(newdata)) || isS4(newdata))) {
    newdata <- list(newdata)
  }
  if (is.list(newdata) && is.null(names(newdata)) && length(newdata) == length(labels)) {
    names(newdata) <- labels
  }
  input <- prepare_views(newdata, NULL, confounders, sampleData, fit$settings$rank)
  pick_names(labels, names(input$views), "newdata")
  Map(
    \(x, label, frame) new_view(fit, label, x, frame, input$samples),
    input$views,
    names(input$views),
    input$confounders
  )
}

new_view <- function(fit, label, x, confounders, samples) {
  counts <- fit$compositional[[label]]
  features <- colnames(fit$data[[label]])
  index <- match_samples(features, colnames(x))
  if (sum(!is.na(index)) < 2) {
    abort_combiseq(c(
      "The new {.arg {label}} lacks the features of the fit, such as {first_few(features, 3)}.",
      i = "Its columns are {first_few(colnames(x), 3)}. Samples go in rows."
    ))
  }
  x <- take_features(if (counts) count_view(x, label) else x, replace(index, is.na(index), 1L))
  colnames(x) <- features
  if (anyNA(index)) {
    inform_combiseq(
      "The new {.arg {label}} lacks {sum(is.na(index))} feature{?s}, taken as
       {if (counts) 'zero' else 'missing'}: {first_few(features[is.na(index)])}."
    )
    x[, is.na(index)] <- if (counts) 0 else NA
  }
  if (fit$settings$logged[match(label, names(fit$data))]) {
    x <- log_view(x, label, fit$settings$floors[[label]])
  }
  x <- along_samples(take_samples(x, has_values(x, counts)), samples)

  view <- replace(unseen_view(fit, label, samples), "values", list(x))
  if (!is.null(view$confounders)) {
    own <- fit$codings$confounders[[label]]
    view$confounders <- confounder_columns(own$coding, confounders, samples, own$columns)
  }
  effects <- from_core(.Call(wrap__sample_effects, view, job_control(1)))
  replace(view, "samples", list(unname(ifelse(has_values(x, counts), effects, view$samples))))
}

# Places the samples that have the same views together. `rescale` is called as calibrate() is.
place_samples <- function(fit, views, control, rescale = calibrate) {
  samples <- rownames(views[[1]]$values)
  presence <- function(views) {
    do.call(
      cbind,
      Map(\(view, label) has_values(view$values, fit$compositional[[label]]), views, names(views))
    )
  }
  place <- function(views, rows, training = NULL) {
    views <- lapply(views, \(view) {
      view$values <- take_samples(view$values, rows)
      view$confounders <- view$confounders[rows, , drop = FALSE]
      replace(view, "samples", list(view$samples[rows]))
    })
    request <- list(views = views, training = training, scores = fit$latentVars)
    from_core(.Call(wrap__place_samples, request, control))
  }
  has <- presence(views)
  training <- training_views(fit)
  dims <- colnames(fit$latentVars)
  scores <- matrix(NA_real_, length(samples), length(dims), dimnames = list(samples, dims))
  patterns <- do.call(paste, unname(as.data.frame(has)))
  for (pattern in unique(patterns[rowSums(has) > 0])) {
    rows <- patterns == pattern
    used <- names(views)[has[which(rows)[1], ]]
    if (length(used) == length(training) && is.null(fit$alphas)) {
      scores[rows, ] <- place(views[used], rows, training)
    } else {
      alike <- rowSums(presence(training[used]))
      alike <- alike == max(alike)
      known <- fit$latentVars[alike, , drop = FALSE]
      scores[rows, ] <- rescale(place(views[used], rows), place(training[used], alike), known)
    }
  }
  if (anyNA(scores)) {
    warn_combiseq(
      "Some samples have no data, and so no scores: {first_few(samples[rowSums(has) == 0])}."
    )
  }
  scores
}

# In each dimension, the line that takes the `placed` scores of the fit's samples to the `known`.
calibrate <- function(scores, placed, known) {
  for (m in seq_len(ncol(scores))) {
    line <- stats::lm.fit(cbind(1, placed[, m]), known[, m])$coefficients
    scores[, m] <- line[1] + scores[, m] * if (is.na(line[2])) 0 else line[2]
  }
  scores
}

# Where its own data put each sample of a constrained fit. The line is the other way round from that
# of calibrate(), so that the samples scatter around their fitted points and do not shrink inwards.
own_positions <- function(fit) {
  around <- function(scores, placed, known) {
    for (m in seq_len(ncol(scores))) {
      line <- stats::lm.fit(cbind(1, known[, m]), placed[, m])$coefficients
      scores[, m] <- if (isTRUE(line[2] > 0)) (scores[, m] - line[1]) / line[2] else Inf
    }
    scores
  }
  own <- place_samples(fit, training_views(fit), job_control(1), around)
  ifelse(is.finite(own), own, fit$latentVars)
}
