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
    scales$fill <- sample_fill(samples[[colour]], colours)
  }
  fixed[names(mapping)] <- NULL
  c(list(do.call(ggplot2::geom_point, c(list(mapping), fixed))), unname(scales))
}

sample_fill <- function(values, colours) {
  if (is.numeric(values)) {
    colours <- colours %||% grDevices::hcl.colors(12, "inferno")[2:10]
    return(ggplot2::scale_fill_gradientn(colours = colours))
  }
  first <- c("orange", "purple", "grey", "yellow", "sky")
  ggplot2::scale_fill_manual(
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
      density = lapply(split(features, features$view), \(own) {
        # The default bandwidth follows the quartiles, and vanishes if most loadings are tiny.
        widths <- 4 * nrow(own)^-0.2 * vapply(own[1:2], stats::sd, 0)
        ggplot2::geom_density_2d(mapping, own, linewidth = size, h = widths, bins = 7)
      })
    ),
    ggplot2::scale_colour_manual(
      "View",
      values = colours,
      breaks = names(colours),
      guide = ggplot2::guide_legend(order = 3, override.aes = list(size = 2.5, alpha = 1))
    )
  )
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

frame_layers <- function(samples, xInd, yInd, square, dimensions) {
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
    ggplot2::scale_x_continuous(names(samples)[1], expand = margin),
    if (dimensions == 1) {
      ggplot2::scale_y_continuous(NULL, breaks = NULL, expand = ggplot2::expansion(0.3))
    } else {
      ggplot2::scale_y_continuous(names(samples)[2], expand = margin)
    },
    if (square) ggplot2::coord_fixed(),
    plot_theme()
  )
}
