#' Draw the links between taxa and features as a heat map
#'
#' Shows the taxa and features of the strongest links, in an order that puts similar ones together.
#' A tile's colour is the correlation, and a dot marks a detected link. With `cluster`, there is a
#' panel for each comparison.
#'
#' @param x A result of [test_links()].
#' @param n.taxa,n.features The most taxa and features to show. If no link was detected, those with
#'   the smallest q-values are shown.
#' @param taxa,features The names of those to show, in place of the strongest.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' links <- test_links(example_study$amplicon, example_study$metabolome)
#' plot(links)
#' plot(links, taxa = c("Escherichia", "Roseburia", "Bacteroides"), n.features = 10)
#' @export
plot.combiseq_links <- function(
  x,
  n.taxa = 30,
  n.features = 30,
  taxa = NULL,
  features = NULL,
  ...
) {
  check_number(n.taxa, "n.taxa", 1, whole = TRUE)
  check_number(n.features, "n.features", 1, whole = TRUE)
  labels <- dimnames(x$pairs$p.value)
  among <- function(taxa, features) {
    outer(outer(labels$taxon %in% taxa, nzchar(labels$comparison)), labels$feature %in% features) >
      0
  }
  tested <- !is.na(x$pairs$p.value)
  open <- tested &
    among(
      check_link_names(taxa, labels$taxon, "taxa"),
      check_link_names(features, labels$feature, "features")
    )
  if (!any(open)) {
    abort_combiseq("No pair of these {.arg taxa} and {.arg features} was tested.")
  }
  detected <- open & is_linked(x)
  strongest <- link_rows(x, by_link_evidence(x, which(if (any(detected)) detected else open)))
  taxa <- unique(taxa) %||% utils::head(unique(strongest$taxon), n.taxa)
  partners <- strongest$feature[strongest$taxon %in% taxa]
  features <- unique(features) %||% utils::head(unique(partners), n.features)

  rows <- link_rows(x, which(tested & among(taxa, features)))
  estimates <- x$pairs$estimate[taxa, , features, drop = FALSE]
  rows$taxon <- clustered_factor(rows$taxon, estimates, 1)
  rows$feature <- clustered_factor(rows$feature, estimates, 3)
  rows$panel <- factor(
    rows$comparison,
    c("within", "between"),
    capitalised(cluster_words(c("within", "between"), x[["clustered.by"]]))
  )
  link_heat_map(rows, sum(is_linked(x)), x$fdr.nominal, link_baseline(x))
}

link_heat_map <- function(rows, n.detected, fdr, measure) {
  dots <- sprintf(
    "Dots: %s of the %s detected at a false discovery rate of %s.",
    big_number(sum(rows$detected)),
    number_of(n.detected, "link"),
    percent(fdr)
  )
  caption <- c(
    if (n.detected > 0) dots else "No link was detected.",
    sprintf("Measured %s.", measure)
  )
  ggplot2::ggplot(rows, aes_columns(x = "feature", y = "taxon")) +
    ggplot2::geom_tile(aes_columns(fill = "estimate"), colour = "white") +
    ggplot2::geom_point(data = rows[rows$detected, ], size = 0.7) +
    list(if (!anyNA(rows$panel)) ggplot2::facet_wrap("panel")) +
    ggplot2::scale_fill_gradient2(
      "Correlation",
      low = plot_colours[["blue"]],
      high = plot_colours[["vermilion"]],
      limits = c(-1, 1) * max(abs(rows$estimate), 0.5)
    ) +
    ggplot2::scale_x_discrete(NULL, labels = \(x) short_names(x, 30), expand = c(0, 0)) +
    ggplot2::scale_y_discrete(NULL, labels = short_names, expand = c(0, 0)) +
    ggplot2::labs(caption = caption_lines(caption)) +
    plot_theme() +
    ggplot2::theme(
      plot.caption.position = "plot",
      panel.grid.major = ggplot2::element_blank(),
      panel.background = ggplot2::element_rect(fill = "grey80"),
      axis.text = ggplot2::element_text(size = 8),
      axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5)
    )
}

# `names` as a factor, with the levels of one `side` of the estimates in their dendrogram's order.
clustered_factor <- function(names, estimates, side) {
  levels <- dimnames(estimates)[[side]]
  profiles <- matrix(aperm(estimates, c(side, setdiff(1:3, side))), length(levels))
  profiles[is.na(profiles)] <- 0
  order <- if (length(levels) > 2) stats::hclust(stats::dist(profiles), "ward.D2")$order else TRUE
  factor(names, levels[order])
}

# The `names`, or all that are `known` if there are none.
check_link_names <- function(names, known, arg) {
  if (!is.null(names) && (!is.character(names) || !all(names %in% known))) {
    abort_combiseq(c(
      "{.arg {arg}} must name tested {arg}, unlike {first_few(setdiff(names, known))}.",
      i = "Those are {first_few(known)}."
    ))
  }
  names %||% known
}

#' Draw detected links on an ordination
#'
#' Joins each linked taxon and feature on the multiplot of [combi()]. Two that rise together lie in
#' the same direction from the origin if the plot's dimensions explain their link. One that they do
#' not explain may lie anywhere.
#'
#' @param x A result of [test_links()].
#' @param ordination A result of [combi()], whose views have the same taxa and features.
#' @param n The most links to draw, the strongest first.
#' @param ... Passed to [plot()][plot.combiseq_ordination], such as `Dim`, `samDf` and `samCol`.
#' @return A ggplot.
#' @examples
#' links <- test_links(example_study$amplicon, example_study$metabolome)
#' fit <- combi(example_study[c("amplicon", "metabolome")])
#' plot_links(links, fit, n = 10, samDf = example_study$samples, samCol = "group")
#' @export
plot_links <- function(x, ordination, n = 15, ...) {
  if (!inherits(x, "combiseq_links")) {
    abort_combiseq("{.arg x} must be a result of {.fn test_links}, not {.obj_type_friendly {x}}.")
  }
  check_ordination(ordination, "ordination")
  if (!identical(n, Inf)) {
    check_number(n, "n", 1, whole = TRUE)
  }
  fixed <- intersect(...names(), c("featNum", "featurePlot", "returnCoords"))
  if (length(fixed) > 0) {
    abort_combiseq("{.arg {fixed}} cannot be set: the links decide which features are shown.")
  }
  views <- plot(ordination, featNum = Inf, returnCoords = TRUE, ...)$featureData
  drawn <- plot(ordination, featNum = 0, returnCoords = TRUE, ...)
  labels <- dimnames(x$pairs$p.value)
  links <- locate_links(
    x,
    places_in_views(labels$taxon, views),
    places_in_views(labels$feature, views)
  )
  links <- utils::head(links[!duplicated(links[c("taxon", "feature")]), ], n)
  for (end in list(c("x", "y"), c("xend", "yend"))) {
    links[end] <- stretch_ends(links[end], drawn$latentData[1:2])
  }
  drawn$Plot + link_layers(links, drawn$latentData)
}

# As on any multiplot, the features that are shown reach about as far as the samples do.
stretch_ends <- function(ends, samples) {
  room <- vapply(samples, range, c(0, 0)) / vapply(ends, range, c(0, 0), 0)
  room <- room[is.finite(room) & room > 0]
  if (length(room) > 0) ends * 0.9 * min(room) else ends
}

# The `x` and `y` of each of `names`, in the view that has most of them if several have it.
places_in_views <- function(names, views) {
  views <- views[order(-vapply(views, \(view) sum(view$featNames %in% names), 0))]
  all <- stack_views(views)
  rows <- match(names, all$featNames)
  data.frame(x = all[[1]][rows], y = all[[2]][rows], name = names)
}

# The detected links of which the ordination has both ends.
locate_links <- function(x, taxa, features) {
  links <- tidy(x, detected.only = TRUE)
  if (nrow(links) == 0) {
    abort_combiseq("No link was detected, so there is none to draw.")
  }
  links[c("x", "y")] <- taxa[match(links$taxon, taxa$name), c("x", "y")]
  links[c("xend", "yend")] <- features[match(links$feature, features$name), c("x", "y")]
  lost <- is.na(links$x) | is.na(links$xend)
  absent <- first_few(unique(c(links$taxon[is.na(links$x)], links$feature[is.na(links$xend)])))
  if (all(lost)) {
    abort_combiseq(c(
      "The ordination has both ends of no link.",
      x = "It lacks {absent}.",
      i = "Fit it on the same tables and features, at the same {.arg rank}."
    ))
  }
  if (any(lost)) {
    count <- number_of(sum(lost), "link")
    inform_plain(sprintf("Left out %s, as the ordination lacks %s.", count, absent))
  }
  links[!lost, ]
}

# Colours are set and not mapped, since the ordination may use that scale itself.
link_layers <- function(links, samples) {
  kinds <- c("Rise together", "One falls as the other rises")
  links$kind <- factor(kinds[1 + (links$estimate < 0)], kinds)
  colours <- unname(plot_colours[c("vermilion", "blue")])
  ends <- unique(rbind(
    label_rows(links[c("x", "y")], links$taxon, "black", 2.5, "italic"),
    label_rows(links[c("xend", "yend")], links$feature, "grey25", 2.5, "bold")
  ))
  ends$label <- short_names(ends$label, 28)
  list(
    ggplot2::geom_segment(
      aes_columns(x = "x", y = "y", xend = "xend", yend = "yend", linetype = "kind"),
      links,
      colour = colours[links$kind],
      inherit.aes = FALSE
    ),
    ggplot2::scale_linetype_manual(
      "Link",
      values = stats::setNames(c("solid", "22"), kinds),
      guide = ggplot2::guide_legend(override.aes = list(colour = colours[kinds %in% links$kind]))
    ),
    ggplot2::annotate("point", x = ends$x, y = ends$y, size = 1, shape = 15),
    label_layer(ends, samples, FALSE)
  )
}
