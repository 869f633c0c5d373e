#' Draw the multiplot of an ordination
#'
#' Samples are dots, each view's features have their own colour, and the covariates of a constrained
#' fit are black. Each axis gives the share of the views' variation that it explains, as a mean over
#' views. A fit with one dimension is drawn in rows.
#'
#' The features that the two dimensions explain best are labelled, and drawn at their
#' [correlations][tidy.combiseq_ordination] with them. Features and covariates are stretched to the
#' samples' range, so only their directions and relative lengths can be read. Counts tell only of
#' ratios: see [addLink()].
#'
#' In a constrained fit, samples with the same covariates have one fitted point. Each sample is
#' drawn where its own data put it, on a line from that point. The axes were chosen to part the
#' groups, so some separation arises by chance: [anova()][anova.combiseq_ordination] tests it.
#'
#' @param x A result of [combi()].
#' @param ... Not used.
#' @param Dim The two dimensions to draw.
#' @param samDf A data frame of sample variables, matched by name. By default, the covariates.
#' @param samShape,samCol The columns of `samDf` that give the samples' shapes and colours.
#' @param featurePlot `"threshold"` labels the `featNum` features that are explained best.
#'   `"points"` and `"density"` show all features, without labels.
#' @param featNum The number of features to label: one number, or one for each view.
#' @param samColValues,featCols,shapeValues The colours of the samples' groups and of the views, and
#'   the samples' shapes.
#' @param manExpFactorTaxa,manExpFactorVar How far features and covariates reach, as a share of the
#'   samples' range.
#' @param featSize,crossSize,varSize,samSize,strokeSize The sizes of the features, the cross at the
#'   origin, the covariates' labels, the samples and their outlines.
#' @param varNum The number of covariate columns to label, the longest first.
#' @param warnMonotonicity Whether to warn of shown features whose share does not move one way along
#'   a dimension.
#' @param returnCoords Whether to return the coordinates too, as [addLink()] needs.
#' @param squarePlot Whether a unit is as long on both axes. Distances mislead if it is not.
#' @param featAlpha,featShape The opacity and shape of the features' points.
#' @param xInd,yInd How far to widen the axes: one number, or what to add to each limit.
#' @param checkOverlap Whether to leave out labels that would overlap, and not move them apart.
#' @param samEllipse The column of `samDf` whose groups get ellipses, or `TRUE` for `samCol`. Each
#'   would hold 95% of a normal group's samples. A group needs three.
#' @param samPath,samOrder The column of `samDf` whose samples are joined by a path, such as the
#'   subject; and the column that orders them, such as time. By default they keep the fit's order.
#' @param samOwn Whether a constrained fit shows the samples' own positions, or only fitted points.
#' @param featCoords Whether features are drawn at their `"correlation"` or their `"loading"`.
#'   [addLink()] needs loadings, so those are the default with `returnCoords`.
#'
#' @return A ggplot. With `returnCoords`, a list of it (`Plot`) and of what is drawn: `latentData`,
#'   `featureData` and `varData`, as in [extractCoords()] but stretched. Samples' own positions
#'   are in `ownData`.
#' @examples
#' fit <- combi(example_study[c("amplicon", "metabolome")])
#' plot(fit, samDf = example_study$samples, samCol = "group", samShape = "diet", featNum = c(8, 4))
#' plot(fit, samDf = example_study$samples, samCol = "group", samEllipse = TRUE, featNum = 0)
#' plot(fit, featurePlot = "points")
#' @export
plot.combiseq_ordination <- function(
  x,
  ...,
  Dim = c(1, 2),
  samDf = NULL,
  samShape = NULL,
  samCol = NULL,
  featurePlot = "threshold",
  featNum = 15L,
  samColValues = NULL,
  manExpFactorTaxa = 0.975,
  featSize = switch(featurePlot, threshold = 2.5, points = samSize * 0.7, density = 0.35),
  crossSize = 4,
  manExpFactorVar = 0.975,
  varNum = nrow(x$alphas),
  varSize = 2.5,
  samSize = 1.75,
  featCols = NULL,
  strokeSize = 0.05,
  warnMonotonicity = FALSE,
  returnCoords = FALSE,
  squarePlot = TRUE,
  featAlpha = 0.5,
  featShape = 8,
  xInd = 0,
  yInd = 0,
  checkOverlap = FALSE,
  shapeValues = NULL,
  samEllipse = NULL,
  samPath = NULL,
  samOrder = NULL,
  samOwn = TRUE,
  featCoords = if (returnCoords) "loading" else "correlation"
) {
  featurePlot <- choose_one(featurePlot, "featurePlot", c("threshold", "points", "density"))
  Dim <- check_dims(x, if (missing(Dim)) seq_len(min(2, ncol(x$latentVars))) else Dim, 1:2)
  shown <- if (featurePlot == "threshold") features_by_view(featNum, names(x$data)) else Inf
  check_flag(returnCoords, "returnCoords")
  featCoords <- choose_one(featCoords, "featCoords", c("correlation", "loading"))
  coords <- multiplot_coords(x, Dim, featCoords, check_flag(samOwn, "samOwn"))
  coords <- stretch_coords(coords, shown, varNum, manExpFactorTaxa, manExpFactorVar)
  if (check_flag(warnMonotonicity, "warnMonotonicity")) {
    warn_not_monotone(x, Dim, coords$featureData)
  }
  if (is.logical(samEllipse)) {
    samEllipse <- if (check_flag(samEllipse, "samEllipse")) {
      samCol %||% abort_combiseq("{.code samEllipse = TRUE} needs {.arg samCol}.")
    }
  }
  samples <- plotted_variables(x, samDf, c(samCol, samShape, samEllipse, samPath, samOrder))
  features <- stack_views(coords$featureData)
  colours <- view_colours(names(x$data), featCols)
  labels <- rbind(
    if (featurePlot == "threshold") {
      label_rows(features, features$featNames, colours[features$view], featSize, "plain")
    },
    label_rows(
      coords$varData,
      covariate_labels(x)[coords$varData$varNames],
      "black",
      varSize,
      "bold"
    )
  )
  positions <- coords$ownData %||% coords$latentData
  axes <- names(positions)
  shares <- colMeans(contribution_matrix(x, "deviance"))[Dim]
  titles <- sprintf("%s (%.1f%%)", dimension_names(Dim), round(100 * shares, 1) + 0)
  plot <- ggplot2::ggplot(cbind(positions, samples), aes_columns(x = axes[1], y = axes[2])) +
    ggplot2::annotate("point", x = 0, y = 0, shape = 3, size = crossSize, colour = "grey30") +
    ellipse_layer(positions, samples, samEllipse, samCol) +
    path_layer(positions, samples, samPath, samOrder) +
    spoke_layer(coords$latentData, coords$ownData) +
    sample_layers(samples, samCol, samShape, samColValues, shapeValues, samSize, strokeSize) +
    fitted_layer(coords$latentData, coords$ownData, samSize) +
    feature_layers(features, featurePlot, colours, featSize, featAlpha, featShape) +
    gradient_layer(coords$varData) +
    label_layer(labels, positions, checkOverlap) +
    frame_layers(positions, xInd, yInd, check_flag(squarePlot, "squarePlot"), titles)
  coords$latentData <- cbind(coords$latentData, samples)
  if (returnCoords) structure(c(list(Plot = plot), coords), featCoords = featCoords) else plot
}

# As extractCoords(), with each view's features in order of how well the dimensions explain them,
# and with the `ownData` of a constrained fit if `own`.
multiplot_coords <- function(fit, Dim, features, own) {
  correlations <- feature_correlations(fit)
  drawn <- if (features == "correlation") replace(fit, "paramEsts", list(correlations)) else fit
  coords <- extractCoords(drawn, Dim)
  # Constrained scores can be correlated with each other.
  among <- stats::cor(fit$latentVars[, Dim, drop = FALSE]) + diag(1e-9, length(Dim))
  coords$featureData <- Map(
    \(frame, r) frame[order(-colSums(r * solve(among, r))), ],
    coords$featureData,
    lapply(correlations, \(r) r[Dim, , drop = FALSE])
  )
  if (!is.null(coords$varData)) {
    coords$varData <- coords$varData[order(-rowSums(fit$alphas[, Dim, drop = FALSE]^2)), ]
    coords$ownData <- if (own) as.data.frame(own_positions(fit)[, Dim, drop = FALSE])
  }
  coords
}

#' Coordinates of an ordination
#'
#' @param modelObj A result of [combi()].
#' @param Dim The dimensions wanted, by default all.
#' @return A list of `latentData` (the samples), `featureData` (a data frame for each view, with
#'   `featNames`) and `varData` (the covariates, with `varNames`, or `NULL`).
#' @seealso [tidy()][tidy.combiseq_ordination] gives one long table.
#' @examples
#' fit <- combi(example_study["amplicon"], distributions = "quasi")
#' head(extractCoords(fit, Dim = 1:2)$featureData$amplicon)
#' @export
extractCoords <- function(modelObj, Dim = seq_len(ncol(modelObj$latentVars))) {
  Dim <- check_dims(check_ordination(modelObj, "modelObj"), Dim)
  named <- function(x, column) {
    frame <- as.data.frame(x[, Dim, drop = FALSE])
    frame[[column]] <- rownames(x)
    frame
  }
  list(
    latentData = as.data.frame(modelObj$latentVars[, Dim, drop = FALSE]),
    featureData = lapply(modelObj$paramEsts, \(loadings) named(t(loadings), "featNames")),
    varData = if (!is.null(modelObj$alphas)) named(modelObj$alphas, "varNames")
  )
}

# "diet: vegan" for the column `dietvegan`.
covariate_labels <- function(fit) {
  coding <- fit$codings$covariates
  labels <- Map(
    \(code, name) paste0(name, if (!is.null(code$levels)) ": ", code$levels),
    coding,
    names(coding)
  )
  stats::setNames(unlist(labels), rownames(fit$alphas))
}

features_by_view <- function(featNum, views) {
  if (setequal(names(featNum), views)) {
    featNum <- featNum[views]
  }
  check_numbers(pmin(featNum, 1e9), "featNum", length(views), 0, 1e9, whole = TRUE)
}

# Keeps the first features and covariates, and stretches them to the samples' range. All of a
# view's features, stretched alike, are in the attribute `all`.
stretch_coords <- function(coords, features, variables, feature_reach, variable_reach) {
  axes <- names(coords$latentData)
  limits <- vapply(rbind(coords$latentData, coords$ownData), range, c(0, 0))
  stretch <- function(frame, count, reach, row) {
    points <- as.matrix(frame[axes])
    shown <- seq_len(min(count, nrow(frame)))
    reached <- rbind(0, points[if (count > 0) shown else TRUE, , drop = FALSE])
    room <- limits / apply(reached, 2, range)
    room <- room[is.finite(room) & room > 0]
    frame[axes] <- frame[axes] * reach * if (length(room) > 0) min(room) else 1
    if (length(axes) == 1) {
      frame <- cbind(frame[1], row = row * diff(limits[, 1]) / 5, frame[-1])
    }
    structure(frame[shown, ], all = frame)
  }
  check_number(feature_reach, "manExpFactorTaxa", min = 0)
  coords$featureData <-
    Map(stretch, coords$featureData, features, feature_reach, seq_along(coords$featureData))
  if (!is.null(coords$varData)) {
    coords$varData <- stretch(
      coords$varData,
      check_number(variables, "varNum", min = 0),
      check_number(variable_reach, "manExpFactorVar", min = 0),
      -0.5
    )
  }
  if (length(axes) == 1) {
    coords$latentData$row <- 0
    if (!is.null(coords$ownData)) {
      coords$ownData$row <- 0
    }
  }
  coords
}

# One data frame from one for each view, with a factor `view`.
stack_views <- function(frames) {
  view <- factor(rep(names(frames), vapply(frames, nrow, 0L)), names(frames))
  cbind(do.call(rbind, c(unname(frames), make.row.names = FALSE)), view = view)
}

view_colours <- function(views, colours = NULL) {
  colours <- colours %||% plot_palette(length(views), c("blue", "green", "vermilion"))
  if (all(views %in% names(colours))) {
    return(colours[views])
  }
  stats::setNames(rep_len(colours, length(views)), views)
}

# The sheet `samDf` along the fit's samples.
plotted_variables <- function(fit, samDf, needed) {
  samples <- rownames(fit$latentVars)
  sheet <- as_data_sheet(samDf %||% fit$covariates, "samDf")
  columns <- if (!is.null(sheet)) align_sheet(sheet, samples, "the fit", length(samples))$columns
  if (!all(needed %in% names(columns))) {
    abort_combiseq(c(
      "{.arg samDf} has no column {first_few(setdiff(needed, names(columns)))}.",
      i = "Its columns are {first_few(names(columns), 12)}."
    ))
  }
  taken <- names(columns) %in% c(colnames(fit$latentVars), "row", "") | duplicated(names(columns))
  list2DF(as.list(columns)[!taken], length(samples))
}

# A share rises with a score while its loading is above the sample's mean loading, and that mean
# itself rises. So a share turns round if its loading lies between the mean's extremes.
warn_not_monotone <- function(fit, Dim, shown) {
  turning <- lapply(names(which(fit$compositional)), \(view) {
    loadings <- fit$paramEsts[[view]][Dim, , drop = FALSE]
    means <- apply(expected_values(fit, view, shares = TRUE) %*% t(loadings), 2, range)
    inside <- loadings > means[1, ] & loadings < means[2, ]
    intersect(shown[[view]]$featNames, colnames(loadings)[colSums(inside) > 0])
  })
  turning <- unlist(turning)
  if (length(turning) > 0) {
    warn_combiseq(c(
      "The share of {length(turning)} feature{?s} is not monotone in the scores:
       {first_few(turning)}.",
      i = "Read them against other features, with {.fn addLink}."
    ))
  }
}
