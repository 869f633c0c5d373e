# The layers of an ordination's multiplot.

sample_layers <- function(samples, colour, shape, colours, shapes, size, stroke) {
  mapping <- aes_columns(fill = colour)
  fixed <- list(size = size, stroke = stroke, colour = "grey15", shape = 21, fill = "grey55")
  scales <- list()
  if (!is.null(shape)) {
    mapping$shape <- call("factor", as.name(shape))
    groups <- nlevels(factor(samples[[shape]]))
    if (groups > length(shapes %||% 21:25)) {
      abort_combiseq(
        "{.val {shape}} has {groups} values, which is more than there are shapes. Use it as
         {.arg samCol}, or give {.arg shapeValues}."
      )
    }
    key <- ggplot2::guide_legend(order = 2, override.aes = list(fill = "grey55", size = 2.5))
    scales$shape <-
      ggplot2::scale_shape_manual(shape, values = shapes %||% 21:25, na.value = 4, guide = key)
  }
  if (!is.null(colour)) {
    scales$fill <- sample_fill(samples[[colour]], colour, colours)
  }
  fixed[names(mapping)] <- NULL
  c(list(do.call(ggplot2::geom_point, c(list(mapping), fixed))), unname(scales))
}

sample_fill <- function(values, title, colours) {
  if (is.numeric(values)) {
    colours <- colours %||% grDevices::hcl.colors(12, "inferno")[2:10]
    return(ggplot2::scale_fill_gradientn(name = title, colours = colours))
  }
  first <- c("orange", "purple", "sky", "grey", "yellow")
  ggplot2::scale_fill_manual(
    name = title,
    values = colours %||% plot_palette(nlevels(factor(values)), first),
    na.value = "white",
    guide = ggplot2::guide_legend(order = 1, override.aes = list(shape = 21, size = 2.5))
  )
}

feature_layers <- function(features, kind, colours, size, alpha, shape) {
  if (nrow(features) == 0) {
    return(NULL)
  }
  mapping <- aes_columns(colour = "view")
  if (kind == "density" && (names(features)[2] == "row" || min(table(features$view)) < 4)) {
    abort_combiseq(
      "A density needs two dimensions, and four features in each view. Use
       {.code featurePlot = \"points\"}."
    )
  }
  list(
    switch(
      kind,
      threshold = ggplot2::geom_point(mapping, features, size = size * 0.3, shape = 15),
      points = ggplot2::geom_point(mapping, features, size = size, alpha = alpha, shape = shape),
      density = lapply(split(features, features$view), density_layer, size)
    ),
    ggplot2::scale_colour_manual(
      "View",
      values = colours,
      breaks = names(colours),
      guide = ggplot2::guide_legend(order = 3, override.aes = list(size = 2.5, alpha = 1))
    )
  )
}

density_layer <- function(features, size) {
  # The default bandwidth follows the quartiles, and vanishes if most loadings are tiny.
  widths <- 4 * nrow(features)^-0.2 * vapply(features[1:2], stats::sd, 0)
  limits <- vapply(features[1:2], range, c(0, 0)) + outer(c(-1, 1), widths / 2)
  density <- MASS::kde2d(features[[1]], features[[2]], widths, 100, c(limits))
  grid <- cbind(expand.grid(density[c("x", "y")]), z = c(density$z), view = features$view[1])
  mapping <- aes_columns(x = "x", y = "y", z = "z", colour = "view")
  ggplot2::geom_contour(mapping, grid, linewidth = size, bins = 7, inherit.aes = FALSE)
}

# Ellipses that would hold 95% of each normal group. They take the samples' colours if they can.
ellipse_layer <- function(positions, samples, column, colour) {
  if (is.null(column)) {
    return(NULL)
  }
  if (names(positions)[2] == "row") {
    abort_combiseq("Ellipses need two dimensions.")
  }
  groups <- Filter(\(rows) length(rows) >= 3, split(seq_len(nrow(samples)), samples[[column]]))
  if (length(groups) == 0) {
    abort_combiseq("No group of {.val {column}} has the three samples that an ellipse needs.")
  }
  angles <- seq(0, 2 * pi, length.out = 100)
  circle <- sqrt(stats::qchisq(0.95, 2)) * cbind(cos(angles), sin(angles))
  outlines <- do.call(
    rbind,
    lapply(groups, \(rows) {
      axes <- eigen(stats::cov(positions[rows, ]), symmetric = TRUE)
      outline <- circle %*% (sqrt(pmax(axes$values, 0)) * t(axes$vectors))
      outline <- sweep(outline, 2, colMeans(positions[rows, ]), "+")
      data.frame(x = outline[, 1], y = outline[, 2], group = samples[[column]][rows[1]])
    })
  )
  filled <- identical(column, colour)
  mapping <- aes_columns(x = "x", y = "y", group = "group", fill = if (filled) "group")
  fixed <- list(
    colour = "grey45",
    linewidth = 0.25,
    alpha = 0.15,
    inherit.aes = FALSE,
    show.legend = FALSE
  )
  do.call(ggplot2::geom_polygon, c(list(mapping, outlines), fixed, if (!filled) list(fill = NA)))
}

path_layer <- function(positions, samples, column, along) {
  if (is.null(column)) {
    return(NULL)
  }
  steps <- data.frame(x = positions[[1]], y = positions[[2]], path = samples[[column]])
  steps <- steps[if (is.null(along)) TRUE else order(samples[[along]], na.last = NA), ]
  steps <- steps[!is.na(steps$path) & steps$path %in% steps$path[duplicated(steps$path)], ]
  ggplot2::geom_path(
    aes_columns(x = "x", y = "y", group = "path"),
    steps,
    colour = "grey40",
    linewidth = 0.2,
    alpha = 0.45,
    arrow = if (!is.null(along)) ggplot2::arrow(15, ggplot2::unit(3, "mm")),
    inherit.aes = FALSE
  )
}

# A line from each sample's `fitted` point to its `own` position.
spoke_layer <- function(fitted, own) {
  if (!is.null(own)) {
    ggplot2::annotate(
      "segment",
      x = fitted[[1]],
      y = fitted[[2]],
      xend = own[[1]],
      yend = own[[2]],
      colour = "grey60",
      linewidth = 0.15,
      alpha = 0.6
    )
  }
}

fitted_layer <- function(fitted, own, size) {
  if (!is.null(own)) {
    fitted <- unique(fitted)
    ggplot2::annotate(
      "point",
      x = fitted[[1]],
      y = fitted[[2]],
      size = size * 0.6,
      colour = "black"
    )
  }
}

gradient_layer <- function(variables) {
  if (NROW(variables) > 0) {
    ggplot2::annotate(
      "segment",
      x = 0,
      y = if (names(variables)[2] == "row") variables[[2]] else 0,
      xend = variables[[1]],
      yend = variables[[2]],
      linewidth = 0.3,
      arrow = ggplot2::arrow(20, ggplot2::unit(2, "mm"))
    )
  }
}

label_rows <- function(points, label, colour, size, fontface) {
  if (NROW(points) > 0) {
    data.frame(x = points[[1]], y = points[[2]], label, colour = unname(colour), size, fontface)
  }
}

# All labels are in one layer, so that they keep clear of each other. Blank ones keep them off the
# samples too, unless those are so many that there is no room between them.
label_layer <- function(labels, samples, omit_overlaps) {
  if (is.null(labels)) {
    return(NULL)
  }
  if (nrow(samples) <= 100) {
    labels <- rbind(labels, label_rows(samples, "", "black", 1, "plain"))
  }
  shared <- c(
    list(aes_columns(x = "x", y = "y", label = "label"), labels, inherit.aes = FALSE),
    labels[c("colour", "size", "fontface")]
  )
  if (check_flag(omit_overlaps, "checkOverlap")) {
    return(do.call(ggplot2::geom_text, c(shared, check_overlap = TRUE)))
  }
  do.call(
    ggrepel::geom_text_repel,
    c(
      shared,
      list(
        seed = 1,
        max.overlaps = Inf,
        max.time = 2,
        max.iter = 2000,
        force = 3,
        force_pull = 0.5,
        box.padding = 0.2,
        min.segment.length = 0.3,
        segment.size = 0.15,
        segment.alpha = 0.6,
        bg.colour = "white",
        bg.r = 0.08
      )
    )
  )
}

frame_layers <- function(samples, xInd, yInd, square, titles) {
  widened <- function(values, by, arg) {
    sides <- if (length(by) == 1) c(-1, 1) else 1
    range(values) + sides * check_numbers(by, arg, 2, -Inf, Inf)
  }
  margin <- ggplot2::expansion(0.12)
  list(
    ggplot2::expand_limits(
      x = widened(samples[[1]], xInd, "xInd"),
      y = widened(samples[[2]], yInd, "yInd")
    ),
    ggplot2::scale_x_continuous(titles[1], expand = margin),
    if (length(titles) == 1) {
      ggplot2::scale_y_continuous(NULL, breaks = NULL, expand = ggplot2::expansion(0.3))
    } else {
      ggplot2::scale_y_continuous(titles[2], expand = margin)
    },
    if (square) ggplot2::coord_fixed(),
    plot_theme()
  )
}
