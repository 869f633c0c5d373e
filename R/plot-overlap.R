#' Plot what tables share, or which methods detect the same taxa
#'
#' Counts the samples and taxa in each combination of tables, which is the structure that Figure 1
#' of the Com-2seq paper sketches. Given several results, it counts the taxa that each combination
#' of them detects, as its Figure 4b does. Each row is a region of a Venn diagram: the dots say
#' which, and the bar how many. Unlike a Venn diagram, this stays legible for any number of sets.
#'
#' @param x A named list of tables, the result of a test of several tables, or a named list of two
#'   or more results.
#' @param n The most combinations to show in a panel. The largest are kept.
#' @return A ggplot.
#' @family plots of differential abundance
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' plot_overlap(tables)
#'
#' samples <- example_study$samples
#' alone <- lapply(tables, locom, ~group, data = samples, seed = 1)
#' plot_overlap(c(list(`Com-2seq` = com_seq(tables, ~group, data = samples, seed = 1)), alone))
#' @export
plot_overlap <- function(x, n = 20) {
  check_number(n, "n", 1, whole = TRUE)
  is_result <- if (is.list(x) && !is.object(x)) vapply(x, inherits, TRUE, "combiseq_abundance")
  if (any(is_result)) {
    if (!all(is_result) || length(x) < 2) {
      abort_combiseq("{.arg x} must hold two or more results, and nothing else.")
    }
    sets <- detections(x)
    labels <- sprintf("%s (%d)", names(sets), lengths(sets))
    return(plot_sets(list(`Detected taxa` = sets), labels, n))
  }
  tables <- tables_of(x)
  panels <- list(Samples = lapply(tables, rownames), Taxa = lapply(tables, colnames))
  if (inherits(x, "combiseq_abundance")) {
    panels$`Taxa tested` <- lapply(panels$Taxa, intersect, x$analysis$taxa)
  }
  plot_sets(panels, names(tables), n)
}

# The taxa that each result detects. Tests of different tables may spell one taxon differently.
detections <- function(results) {
  labels <- vapply(results, \(x) method_of(x$analysis)$title, "", USE.NAMES = FALSE)
  given <- nzchar(names(results) %||% character(length(results)))
  labels[given] <- names(results)[given]
  found <- lapply(results, \(x) unique(detected_rows(upgraded(x))$taxon))
  as_table <- function(taxa) matrix(0, 1, length(taxa), dimnames = list("", taxa))
  names(found) <- make.unique(labels, " ")
  some <- lengths(found) > 0
  found[some] <- lapply(join_taxa(lapply(found[some], as_table), verbose = FALSE), colnames)
  found
}

# The `size` of each combination of `sets` that occurs, largest first, and its `members` as 0 and 1.
count_combinations <- function(sets) {
  items <- unique(unlist(sets, use.names = FALSE))
  sizes <- table(do.call(paste0, lapply(unname(sets), \(set) as.integer(items %in% set))))
  order <- order(as.vector(sizes), as.character(names(sizes)), decreasing = TRUE)
  list2DF(list(members = as.character(names(sizes))[order], size = as.vector(sizes)[order]))
}

# `panels` holds a list of sets for each panel. The dots stand at 1 to k, and the bars beyond.
plot_sets <- function(panels, labels, n) {
  k <- length(labels)
  counts <- lapply(panels, count_combinations)
  hidden <- sum(pmax(vapply(counts, nrow, 0L) - n, 0))
  caption <- if (hidden > 0) paste0("Not shown: ", number_of(hidden, "smaller combination"), ".")
  if (all(vapply(counts, nrow, 0L) == 0)) {
    counts <- list(`Detected taxa` = data.frame(members = strrep("1", k), size = 0))
    caption <- "No taxon was detected."
  }
  start <- k + 0.7
  width <- max(k, 4) * 1.6
  bars <- stack_frames(Map(
    \(rows, panel) {
      rows <- utils::head(rows, n)
      end <- start + width * rows$size / max(rows$size, 1)
      c(rows, list(panel = rep(panel, nrow(rows)), end = end))
    },
    counts,
    names(counts)
  ))
  bars$panel <- in_order(bars$panel)
  bars$row <- factor(seq_len(nrow(bars)), rev(seq_len(nrow(bars))))
  bars$label <- big_number(bars$size)
  dots <- bars[rep(seq_len(nrow(bars)), each = k), ]
  dots$set <- seq_len(k)
  members <- dots[substring(dots$members, dots$set, dots$set) == "1", ]
  joined <- members$row %in% members$row[duplicated(members$row)]

  ggplot2::ggplot(bars, aes_columns(y = "row")) +
    ggplot2::geom_point(aes_columns(x = "set"), dots, colour = "grey88", size = 3) +
    ggplot2::geom_line(aes_columns(x = "set", group = "row"), members[joined, ]) +
    ggplot2::geom_point(aes_columns(x = "set"), members, size = 3) +
    ggplot2::geom_tile(
      aes_columns(x = "middle", width = "length"),
      cbind(bars, middle = (start + bars$end) / 2, length = bars$end - start),
      height = 0.65,
      fill = plot_colours[["blue"]]
    ) +
    ggplot2::geom_text(
      aes_columns(x = "end", label = "label"),
      hjust = 0,
      nudge_x = 0.1,
      size = 3.2
    ) +
    ggplot2::facet_grid(panel ~ ., scales = "free_y", space = "free_y") +
    ggplot2::scale_x_continuous(
      NULL,
      breaks = seq_len(k),
      labels = labels,
      limits = c(0.6, start + 1.1 * width),
      guide = ggplot2::guide_axis(angle = 40)
    ) +
    ggplot2::scale_y_discrete(NULL, breaks = NULL) +
    ggplot2::labs(caption = caption) +
    plot_theme() +
    ggplot2::theme(
      panel.grid.major.x = ggplot2::element_blank(),
      strip.text.y = ggplot2::element_text(angle = if (length(panels) > 1) 0 else -90),
      plot.margin = ggplot2::margin(6, 6, 6, 30)
    )
}
