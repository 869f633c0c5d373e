#' Plot the effects of a test
#'
#' `type = "effects"` shows the effects of the detected taxa with their intervals. `"tables"` adds
#' each table's own, from [effects_by_table()]. `"volcano"` sets every taxon's p-value against its
#' effect, and names the strongest. Each term has its own panel, side by side. Effects are drawn as
#' natural logs and labelled as fold changes, and the caption says what they are measured against.
#' An effect that is infinite, and an open end of an interval, lie on the panel's edge.
#'
#' @inheritParams tidy.combiseq_abundance
#' @param x The result of a test of differential abundance, or of [pairwise_contrasts()].
#' @param type `"effects"`, `"tables"` or `"volcano"`.
#' @param taxa The names of the taxa to show, or in a volcano plot to name. By default they are the
#'   detected ones with the strongest evidence. If none is detected, they are the ten at most with
#'   the smallest p-values, and the caption says so.
#' @param n The most taxa to choose by default: 25 for the effects of one term, and else 12.
#' @param ... Not used.
#' @return A ggplot.
#' @family plots of differential abundance
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' result <- test_abundance(tables, ~group, data = example_study$samples)
#' plot(result)
#' plot(result, type = "tables", n = 8)
#' plot(result, type = "volcano")
#' @export
plot.combiseq_abundance <- function(
  x,
  type = "effects",
  taxa = NULL,
  n = NULL,
  conf.level = NULL,
  ...
) {
  check_choice(type, "type", c("effects", "tables", "volcano"))
  x <- upgraded(x)
  x <- at_level(if (type == "tables") refitted(x) else x, conf.level)
  n <- n %||% if (type == "effects" && !has_sections(x)) 25 else 12
  rows <- plotted_rows(x$findings, x)
  chosen <- choose_taxa(rows, taxa, n)
  lone <- intersect(chosen$taxa, lone_taxa(rows))
  rows <- rows[!rows$joint, ]
  level <- paste("FDR", percent(x$analysis$settings$fdr.nominal))
  caveats <- caveat_labels(x$analysis)
  drawn <- switch(
    type,
    effects = plot_effects(rows[rows$taxon %in% chosen$taxa, ], level, caveats),
    tables = plot_table_effects(plotted_rows(effects_by_table(x), x), chosen$taxa, lone),
    volcano = plot_volcano(rows, chosen$taxa, level, !is.null(taxa))
  )
  terms <- unique(rows$term)
  axis <- paste0(
    "Fold change",
    if (type != "volcano") sprintf(" (%s)", interval_name(x$analysis)),
    if (length(terms) == 1) paste0("\n", terms)
  )
  caption <- c(
    if (type != "volcano") chosen$caption,
    if (type == "tables" && length(lone) > 0) sprintf("* %s.", caveats[["lone"]]),
    effect_captions(x)
  )
  drawn +
    (if (length(terms) > 1) term_panels(length(terms), type, !has_sections(x))) +
    fold_scale(if (type == "volcano") 0.08 else 0.05) +
    ggplot2::labs(x = axis, caption = caption_lines(caption)) +
    # An infinite effect lies on the edge.
    ggplot2::coord_cartesian(clip = "off") +
    plot_theme() +
    ggplot2::theme(
      plot.caption.position = "plot",
      legend.position = "bottom",
      legend.box = "vertical",
      legend.margin = ggplot2::margin()
    ) +
    (if (type != "volcano") ggplot2::theme(axis.text.y = ggplot2::element_text(face = "italic")))
}

# With taxa and terms as a reader is shown them.
plotted_rows <- function(rows, x) {
  rows$term <- terms_of(rows, x$terms)$title
  with_ranks_apart(rows, x)
}

# How to read the effects of `x`.
effect_captions <- function(x) {
  products <- x$terms$crossed[x$terms$kind == "product"]
  c(
    measure_sentences(x),
    if (length(products) > 0) {
      sprintf("In an interaction, over 1 reads: rises %s.", describe_product(products[[1]]))
    }
  )
}

# Log fold changes, with marks at round fold changes.
fold_scale <- function(room) {
  ggplot2::scale_x_continuous(
    breaks = fold_breaks,
    labels = \(x) trimws(formatC(exp(x), digits = 7, format = "fg", big.mark = ",")),
    expand = ggplot2::expansion(room),
    guide = ggplot2::guide_axis(check.overlap = TRUE)
  )
}

fold_breaks <- function(limits) {
  width <- diff(limits)
  if (!is.finite(width)) {
    return(0)
  }
  if (width < log(4)) {
    return(log(Filter(\(x) x > 0, pretty(exp(limits), 4))))
  }
  step <- if (width < log(300)) log(2) else log(10) * ceiling(width / log(1e6))
  step * seq(floor(limits[1] / step), ceiling(limits[2] / step))
}

# A name that `x` has at several ranks gets its rank.
with_ranks_apart <- function(rows, x) {
  if (!is.null(rows$rank)) {
    analyses <- x$analyses[!duplicated(lapply(x$analyses, `[[`, "rank"))]
    taxa <- unlist(lapply(analyses, `[[`, "taxa"), use.names = FALSE)
    twice <- rows$taxon %in% taxa[duplicated(taxa)]
    rows$taxon[twice] <- paste0(rows$taxon, " (", rows$rank, ")")[twice]
  }
  rows
}

# The levels of one factor share a scale. Terms have their own units.
term_panels <- function(n, type, has_one_unit) {
  ggplot2::facet_wrap(
    "term",
    nrow = if (type != "volcano") ceiling(n / 6),
    scales = if (has_one_unit) "fixed" else "free_x",
    labeller = ggplot2::label_wrap_gen(if (n > 3) 24 else 28)
  )
}

# The `taxa` to draw from a tidy table, and a `caption` if they are not simply those detected.
choose_taxa <- function(rows, taxa, n) {
  check_number(n, "n", 1, whole = TRUE)
  if (!is.null(taxa)) {
    return(list(taxa = find_taxa(taxa, unique(rows$taxon), "were tested")))
  }
  ranked <- unique(by_evidence(rows)$taxon)
  detected <- length(unique(rows$taxon[rows$detected]))
  taxa <- utils::head(ranked, min(n, if (detected > 0) detected else 10))
  caption <- if (detected == 0) {
    "No taxon was detected. These have the smallest p-values."
  } else if (detected > n) {
    sprintf("The %d with the strongest evidence, of %s detected taxa.", n, big_number(detected))
  }
  list(taxa = taxa, caption = caption)
}

# `names` as a factor in the order of `levels`, labelled for a figure: without the genus prefix,
# unless that would give two taxa one label.
taxon_factor <- function(names, levels) {
  bare <- sub("^g__(?=.)", "", valid_text(levels), perl = TRUE)
  factor(names, levels, short_names(if (anyDuplicated(bare)) levels else bare))
}

by_effect <- function(rows) {
  # Terms have their own units, so the first decides.
  first <- rows$term == rows$term[1]
  union(setdiff(rows$taxon, rows$taxon[first]), rows$taxon[first][order(rows$estimate[first])])
}

with_verdicts <- function(rows) {
  verdict <- ifelse(rows$detected, ifelse(row_signs(rows) > 0, "Higher", "Lower"), "Not detected")
  rows$verdict <- factor(verdict, c("Lower", "Higher", "Not detected"))
  rows$term <- in_order(rows$term)
  rows[!is.na(rows$estimate), ]
}

verdict_scale <- function(level) {
  colours <- plot_colours[c("blue", "vermilion", "grey")]
  names(colours) <- c("Lower", "Higher", "Not detected")
  ggplot2::scale_colour_manual(level, values = colours, guide = ggplot2::guide_legend(order = 1))
}

zero_line <- function() ggplot2::geom_vline(xintercept = 0, colour = "grey45", linewidth = 0.3)

plot_effects <- function(rows, level, labels) {
  rows <- with_verdicts(rows)
  rows$taxon <- taxon_factor(rows$taxon, by_effect(rows))
  flagged <- caveat_rows(rows)
  shapes <- stats::setNames(c(16, 0, 17, 1, 2), c("plain", names(flagged)))
  rows$caveat <- "plain"
  # The last that applies is shown.
  for (caveat in names(flagged)) {
    rows$caveat[flagged[[caveat]]] <- caveat
  }
  caveats <- intersect(names(shapes)[-1], rows$caveat)
  ggplot2::ggplot(rows, aes_columns(x = "estimate", y = "taxon", colour = "verdict")) +
    zero_line() +
    ggplot2::geom_linerange(aes_columns(xmin = "conf.low", xmax = "conf.high"), na.rm = TRUE) +
    ggplot2::geom_point(aes_columns(shape = "caveat"), size = 2.2) +
    ggplot2::scale_shape_manual(
      NULL,
      values = shapes,
      breaks = caveats,
      labels = unname(labels[caveats]),
      guide = if (length(caveats) > 0) "legend" else "none"
    ) +
    verdict_scale(level) +
    ggplot2::labs(y = NULL)
}

# The `lone` taxa get a star.
plot_table_effects <- function(rows, taxa, lone) {
  tables <- unique(rows$table)
  rows <- rows[rows$taxon %in% taxa & !is.na(rows$estimate), ]
  ordered <- by_effect(rows[rows$table == "joint", ])
  rows$taxon <- taxon_factor(rows$taxon, ordered)
  levels(rows$taxon) <- paste0(levels(rows$taxon), ifelse(ordered %in% lone, " *", ""))
  rows$term <- in_order(rows$term)
  # Dodging stacks upwards, and the joint effect should come first.
  rows$table <- factor(rows$table, rev(tables))
  colours <- stats::setNames(c("black", plot_palette(length(tables) - 1)), tables)
  dodge <- ggplot2::position_dodge(0.65)
  ggplot2::ggplot(rows, aes_columns(x = "estimate", y = "taxon", colour = "table")) +
    zero_line() +
    ggplot2::geom_linerange(
      aes_columns(xmin = "conf.low", xmax = "conf.high"),
      position = dodge,
      na.rm = TRUE,
      orientation = "y"
    ) +
    ggplot2::geom_point(position = dodge, size = 1.8) +
    ggplot2::scale_colour_manual(NULL, values = colours, breaks = tables) +
    ggplot2::labs(y = NULL)
}

# Unless `all_panels`, a taxon that is detected somewhere is named only there.
plot_volcano <- function(rows, taxa, level, all_panels) {
  rows <- with_verdicts(rows[!is.na(rows$p.value), ])
  rows <- rows[order(rows$detected), ]
  rows$evidence <- -log10(pmax(rows$p.value, .Machine$double.xmin))
  named <- rows[rows$taxon %in% taxa & (all_panels | rows$detected | !any(rows$detected)), ]
  named$taxon <- taxon_factor(named$taxon, taxa)
  # Where taxa have weights, no one p-value need be the threshold.
  threshold <- if (any(rows$detected) && !is.unsorted(rows$detected[order(rows$evidence)])) {
    ggplot2::geom_hline(
      yintercept = min(rows$evidence[rows$detected]),
      linetype = "dashed",
      colour = "grey45",
      linewidth = 0.3
    )
  }
  # Many taxa can share the smallest possible p-value. Their names then stand above that row.
  top <- max(rows$evidence)
  crowded <- sum(rows$evidence > top - 0.35) > 6 * nlevels(rows$term)
  place <- if (crowded) {
    list(angle = 90, hjust = 0, direction = "x", nudge_y = 1.1 * top - named$evidence)
  }
  names <- rlang::exec(
    ggrepel::geom_text_repel,
    aes_columns(label = "taxon"),
    named,
    !!!place,
    size = 2.8,
    fontface = "italic",
    seed = 1,
    max.overlaps = Inf,
    min.segment.length = 0.3,
    box.padding = if (crowded) 0.1 else 0.25,
    segment.colour = "grey60",
    segment.size = 0.25
  )
  room <- if (crowded) 0.1 + 0.032 * max(nchar(levels(named$taxon))) else 0.1
  ggplot2::ggplot(rows, aes_columns(x = "estimate", y = "evidence")) +
    zero_line() +
    threshold +
    ggplot2::geom_point(aes_columns(colour = "verdict"), size = 1.6, alpha = 0.75, shape = 16) +
    names +
    ggplot2::scale_y_continuous(
      breaks = pretty(c(0, top)),
      expand = ggplot2::expansion(c(0.03, room))
    ) +
    verdict_scale(level) +
    ggplot2::labs(y = quote(-log[10] ~ italic(p)))
}
