# Printing and plotting the result of estimate_power().

power_settings <- c(
  n = "Samples",
  fold.change = "Fold change",
  overlap = "Overlap",
  depth = "Depth"
)

# The names of the settings that take more than one value.
varied_settings <- function(results) {
  Filter(\(setting) length(unique(results[[setting]])) > 1, names(power_settings))
}

#' @export
as.data.frame.combiseq_power <- function(x, ...) x$results

#' @export
print.combiseq_power <- function(x, ...) {
  results <- x$results
  shown <- union("n", varied_settings(results))
  fixed <- setdiff(names(power_settings), shown)
  with_error <- function(measure) {
    text <- sprintf("%.2f (%.2f)", results[[measure]], results[[paste0(measure, ".se")]])
    replace(text, is.na(results[[measure]]), "")
  }
  writeLines(c(
    sprintf(
      "Power%s by simulation: %d data sets a row (seed %d)",
      if (is.null(x$method)) "" else paste(" of", test_method(x$method)$in.words),
      x$n.sim,
      x$seed
    ),
    paste0(power_settings[fixed], ": ", results[1, fixed], collapse = "; ", recycle0 = TRUE),
    sprintf(
      "Global test at %g, taxa at an FDR of %g. Standard errors are in brackets.\n",
      x$alpha,
      x$fdr.nominal
    )
  ))
  measures <- lapply(stats::setNames(nm = c("power", "sensitivity", "fdr")), with_error)
  print(data.frame(results[c(shown, "tables")], measures), row.names = FALSE)
  writeLines(strwrap(describe_power_reach(x), 100))
  invisible(x)
}

# A sentence for the designs in which no effect, however large, gives a detection by itself.
describe_power_reach <- function(x) {
  short <- x$results[which(as.logical(x[["out.of.reach"]])), ]
  if (nrow(short) == 0) {
    return(character())
  }
  tables <- vapply(split(short$tables, short$n), \(own) toString(unique(own)), "")
  sprintf(
    "With %s, there are too few distinct permutations to detect a taxon by itself.",
    in_words(sprintf("%s samples (%s)", names(tables), tables))
  )
}

#' Plot the power of a planned study
#'
#' Shows global power, sensitivity and the false discovery rate, for each table alone and for all
#' together. Bars reach two standard errors each way. Dashed lines mark a power of 0.8 and the
#' nominal FDR.
#'
#' @param x A result of [estimate_power()].
#' @param along The setting on the horizontal axis: `"n"`, `"fold.change"`, `"overlap"` or
#'   `"depth"`. By default it is the first of these that varies. The others that vary get a row of
#'   panels for each of their combinations.
#' @param ... Not used.
#' @return A ggplot.
#' @examples
#' power <- estimate_power(
#'   n = 60, fold.change = c(1.5, 3), community = 40, n.causal = 4, n.sim = 3, seed = 1
#' )
#' plot(power)
#' @export
plot.combiseq_power <- function(x, along = NULL, ...) {
  results <- x$results
  varied <- varied_settings(results)
  along <- check_choice(along %||% c(varied, "n")[1], "along", names(power_settings))
  rows <- setdiff(varied, along)
  panels <- lapply(rows, \(setting) paste0(power_settings[[setting]], ": ", results[[setting]]))
  position <- results[[along]]
  measures <- in_order(c("Global power", "Sensitivity", "False discovery rate"))
  value <- unlist(results[c("power", "sensitivity", "fdr")], use.names = FALSE)
  error <- unlist(results[c("power.se", "sensitivity.se", "fdr.se")], use.names = FALSE)
  points <- data.frame(
    position = if (is.numeric(position)) position else in_order(position),
    tables = in_order(results$tables),
    measure = rep(measures, each = nrow(results)),
    panel = in_order(if (length(rows) > 0) do.call(paste, c(panels, sep = "\n")) else ""),
    value,
    low = pmax(value - 2 * error, 0),
    high = pmin(value + 2 * error, 1)
  )
  marks <- data.frame(measure = measures[c(1, 3)], value = c(0.8, x$fdr.nominal))
  places <- sort(unique(as.numeric(points$position)))
  dodge <- ggplot2::position_dodge(if (length(places) > 1) min(diff(places)) / 6 else 0.5)
  mapping <- aes_columns(
    x = "position",
    y = "value",
    ymin = "low",
    ymax = "high",
    colour = "tables",
    group = "tables"
  )
  ggplot2::ggplot(points[!is.na(value), ], mapping) +
    ggplot2::geom_hline(aes_columns(yintercept = "value"), marks, linetype = 2, colour = "grey50") +
    list(
      if (length(places) > 1) ggplot2::geom_line(position = dodge, na.rm = TRUE),
      if (is.numeric(position)) ggplot2::scale_x_continuous(breaks = places)
    ) +
    ggplot2::geom_pointrange(position = dodge, size = 0.25) +
    ggplot2::facet_grid(if (length(rows) > 0) panel ~ measure else ~measure) +
    ggplot2::scale_colour_manual(values = plot_palette(nlevels(points$tables))) +
    ggplot2::coord_cartesian(ylim = 0:1) +
    ggplot2::labs(x = power_settings[[along]], y = NULL, colour = "Tables") +
    plot_theme()
}
