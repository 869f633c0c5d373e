#' The influence of each observation on an ordination
#'
#' An observation's influence on its sample's score, or on a gradient, is its term in that
#' estimating equation, times minus the inverse Jacobian under the restrictions. It is about how far
#' the estimate would move back if the observation were left out, with the loadings held.
#'
#' @param modelObj,model A result of [combi()].
#' @param plotType `"pointplot"` and `"lineplot"` show `pointFun` of the influences in each view,
#'   with the estimates as crosses in the former. `"boxplot"` shows the logarithm of each absolute
#'   influence, and `"boxplotSingle"` that of each total.
#' @param pointFun A function that sums up influences, or its name.
#' @param lineSize The width of the lines.
#' @param Dim The dimension.
#' @param samples The samples to show, by name or number; in a constrained fit, the covariates'
#'   columns. By default, all.
#' @param ... Ignored.
#' @return `inflPlot()` gives a ggplot. `influence()` gives a matrix of samples by features for each
#'   view; in a constrained fit, an array with such a matrix for each entry of the gradient.
#' @examples
#' fit <- combi(example_study[c("amplicon", "metabolome")], scaleViews = TRUE)
#' inflPlot(fit, plotType = "boxplot", samples = 1:10)
#' influence(fit)$amplicon[1:3, 1:3]
#' @export
inflPlot <- function(
  modelObj,
  plotType = if (length(modelObj$data) <= 2) "pointplot" else "boxplot",
  pointFun = "sum",
  lineSize = 0.07,
  Dim = 1,
  samples = TRUE,
  ...
) {
  check_ordination(modelObj, "modelObj")
  kinds <- c("pointplot", "boxplot", "boxplotSingle", "lineplot")
  plotType <- choose_one(plotType, "plotType", kinds)
  parts <- influence_parts(modelObj, Dim)
  estimates <- (modelObj$alphas %||% modelObj$latentVars)[, Dim, drop = FALSE]
  shown <- unique(pick_names(rownames(estimates), samples, "samples"))
  summarise <- switch(plotType, boxplot = identity, boxplotSingle = sum, match.fun(pointFun))
  data <- stack_views(lapply(parts$terms, \(terms) {
    values <- lapply(shown, \(name) {
      cells <- if (is.null(modelObj$alphas)) {
        terms[name, ] * parts$response[name, 1]
      } else {
        terms * parts$response[, name]
      }
      if (!all(is.na(cells))) summarise(cells[!is.na(cells)])
    })
    estimate <- factor(rep(shown, lengths(values)), shown)
    data.frame(estimate, influence = as.double(unlist(values, use.names = FALSE)))
  }))
  axis <- if (is.null(modelObj$alphas)) "Sample" else "Covariate"
  influence_plot(data, plotType, lineSize, estimates[shown, , drop = FALSE]) +
    ggplot2::scale_colour_manual("View", values = view_colours(names(modelObj$data))) +
    ggplot2::xlab(if (plotType == "boxplotSingle") "View" else axis) +
    plot_theme() +
    ggplot2::theme(axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5))
}

influence_plot <- function(data, kind, width, estimates) {
  title <- paste("influence on", colnames(estimates))
  if (startsWith(kind, "boxplot")) {
    data <- data[data$influence != 0, ]
    data$influence <- log(abs(data$influence))
    x <- if (kind == "boxplot") "estimate" else "view"
    plot <- ggplot2::ggplot(data, aes_columns(x = x, y = "influence", colour = "view"))
    boxes <- ggplot2::geom_boxplot(outlier.size = 0.4, linewidth = 0.3)
    return(plot + boxes + ggplot2::ylab(paste("Log absolute", title)))
  }
  plot <- ggplot2::ggplot(data, aes_columns(x = "estimate", y = "influence", colour = "view")) +
    ggplot2::geom_hline(yintercept = 0, linetype = "dashed", colour = "grey50") +
    ggplot2::geom_point(size = if (kind == "lineplot") 0.5 else 1.5) +
    ggplot2::ylab(sub("i", "I", title))
  if (kind == "lineplot") {
    return(plot + ggplot2::geom_line(aes_columns(group = "view"), linewidth = width))
  }
  plot +
    ggplot2::annotate("point", x = rownames(estimates), y = estimates[, 1], shape = 4) +
    ggplot2::labs(caption = "Crosses are the estimates.")
}

#' @rdname inflPlot
#' @importFrom stats influence
#' @export
influence.combiseq_ordination <- function(model, Dim = 1, ...) {
  parts <- influence_parts(model, Dim)
  lapply(parts$terms, \(terms) {
    if (is.null(model$alphas)) {
      return(terms * parts$response[, 1])
    }
    vapply(colnames(parts$response), \(name) terms * parts$response[, name], terms)
  })
}

# The influence of cell ij on estimate k is terms[i, j] * response[i, k].
influence_parts <- function(fit, Dim) {
  upto <- seq_len(check_dims(fit, Dim, 1))
  request <- ordination_request(
    fit,
    views = training_views(fit),
    scores = fit$latentVars[, upto, drop = FALSE],
    gradients = fit$alphas
  )
  parts <- from_core(.Call(wrap__influence, request, job_control()))
  dimnames(parts$response) <- list(rownames(fit$latentVars), rownames(fit$alphas))
  parts$terms <- Map(\(x, terms) `dimnames<-`(terms, dimnames(x)), fit$data, parts$terms)
  parts
}

#' Draw the estimates against the iteration
#'
#' @param model A result of [combi()], fitted with `record = TRUE`.
#' @param latent Whether to draw the scores (or gradients), and not a view's loadings.
#' @param nVars The most estimates to draw, the largest first.
#' @param Dim The dimension.
#' @param View The view whose loadings to draw, by name or number.
#' @param size The width of the lines.
#' @return A ggplot. It follows the start that led to the best root.
#' @examples
#' fit <- combi(example_study["amplicon"], distributions = "quasi")
#' convPlot(fit, Dim = 2)
#' @export
convPlot <- function(
  model,
  latent = is.null(View),
  nVars = Inf,
  Dim = 1L,
  View = NULL,
  size = 0.125
) {
  Dim <- check_dims(check_ordination(model, "model"), Dim, 1)
  if (is.null(model$paramRec)) {
    abort_combiseq("The fit has no record of its iterations. Fit it with {.code record = TRUE}.")
  }
  iterations <- seq_len(model$iter[Dim])
  if (check_flag(latent, "latent")) {
    paths <- (model$latentRec %||% model$alphaRec)[, Dim, iterations]
    title <- if (is.null(model$alphas)) "Scores" else "Gradient"
  } else {
    view <- pick_names(names(model$data), View %||% 1, "View")[1]
    paths <- model$paramRec[[view]][Dim, , iterations]
    title <- paste("Loadings of", view)
  }
  paths <- matrix(paths, ncol = length(iterations))
  count <- min(nrow(paths), check_number(min(nVars, 1e9), "nVars", min = 1))
  paths <- paths[order(-abs(paths[, ncol(paths)]))[seq_len(count)], , drop = FALSE]
  data <- data.frame(iteration = c(col(paths)), estimate = c(paths), path = c(row(paths)))
  colour <- plot_colours[["blue"]]
  ggplot2::ggplot(data, aes_columns(x = "iteration", y = "estimate", group = "path")) +
    (if (ncol(paths) > 1) ggplot2::geom_line(linewidth = size, colour = colour)) +
    ggplot2::geom_point(size = 0.2, colour = colour) +
    ggplot2::scale_x_continuous("Iteration", breaks = unique(round(pretty(iterations)))) +
    ggplot2::ylab(paste(title, "in", dimension_names(Dim))) +
    plot_theme()
}

#' Draw a count view's abundance-variance trend
#'
#' Each point is a feature's variance for each read, against its share of all reads. The curve is
#' the trend that [combi()] uses. It never falls below the Poisson variance, which is dashed.
#'
#' @param data One view of counts, in any form that [combi()] takes.
#' @param meanVarFit The shape of the trend, `"spline"` or `"cubic"`.
#' @param returnTrend Whether to return the trend, and not the plot.
#' @param ... Passed on to [combi()], such as `prevCutOff` or `rank`.
#' @return The ggplot, invisibly, after it is drawn. With `returnTrend`, a function of `means` (the
#'   shares) and `libSizes` that gives the variances.
#' @examples
#' checkMeanVarTrend(example_study$amplicon)
#' @export
checkMeanVarTrend <- function(data, meanVarFit = "spline", returnTrend = FALSE, ...) {
  views <- if (is.list(data) && !is.object(data)) data else list(data = data)
  if (length(views) != 1) {
    abort_combiseq("{.arg data} must be one view.")
  }
  fit <- combi(views, 1, NULL, "quasi", meanVarFit = meanVarFit, allowMissingness = TRUE, ...)
  trend <- trend_function(fit$viewModels[[1]]$trend)
  x <- fit$data[[1]]
  depths <- fit$indepModels[[1]]$libSizes
  share <- exp(fit$marginModels[[1]]$colOff)
  squares <- colSums((x - outer(depths, share))^2 / depths, na.rm = TRUE)
  features <- data.frame(share, variance = squares / pmax(colSums(!is.na(x)) - 1, 1))
  grid <- exp(seq(log(min(share)) - 2, log(max(share)), length.out = 200))
  kinds <- c("Trend", "Poisson")
  curves <- data.frame(
    share = grid,
    variance = c(trend(grid), grid),
    curve = factor(rep(kinds, each = 200), kinds)
  )
  plot <- ggplot2::ggplot(features[squares > 0, ], aes_columns(x = "share", y = "variance")) +
    ggplot2::geom_point(size = 0.9, alpha = 0.6, colour = plot_colours[["blue"]]) +
    ggplot2::geom_line(aes_columns(colour = "curve", linetype = "curve"), curves) +
    ggplot2::scale_colour_manual(NULL, values = c("black", plot_colours[["vermilion"]])) +
    ggplot2::scale_linetype_manual(NULL, values = c("solid", "dashed")) +
    ggplot2::scale_x_log10("Relative abundance") +
    ggplot2::scale_y_log10("Variance for each read") +
    plot_theme()
  print(plot)
  if (check_flag(returnTrend, "returnTrend")) trend else invisible(plot)
}

#' Draw what each view contributes to each dimension
#'
#' A view's share of the (Fisher) information in the scores is its say in where the samples are.
#' The share of its quasi-deviance that a dimension explains is how much of the view the picture
#' shows. That can be negative in the published model, which may force the wrong scale on a view.
#'
#' @param modelObj A result of [combi()].
#' @return A ggplot of `modelObj$contributions`.
#' @examples
#' contribPlot(combi(example_study[c("amplicon", "metabolome")], M = 3, scaleViews = TRUE))
#' @export
contribPlot <- function(modelObj) {
  parts <- check_ordination(modelObj, "modelObj")$contributions
  measures <- c("Information in the scores", "Quasi-deviance explained")
  data <- data.frame(
    view = factor(parts$view, names(modelObj$data)),
    dimension = factor(parts$dimension),
    measure = factor(rep(measures, each = nrow(parts)), measures),
    share = 100 * c(parts$information, parts$deviance)
  )
  ggplot2::ggplot(data, aes_columns(x = "dimension", y = "share", fill = "view")) +
    ggplot2::geom_col(position = "dodge", width = 0.7) +
    ggplot2::facet_wrap("measure", scales = "free_y") +
    ggplot2::scale_fill_manual("View", values = view_colours(names(modelObj$data))) +
    ggplot2::labs(x = "Dimension", y = "Share (%)") +
    plot_theme()
}
