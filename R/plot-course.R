# A taxon's course in time, by group.

# Times are taken together in at most this many periods, each with about as many samples.
most_periods <- 8

# `shares` has the time as its `trait`, a `group`, and perhaps a `cluster`.
plot_courses <- function(shares, variable, by) {
  if (!is.factor(shares$group) && length(unique(shares$group)) > most_periods) {
    abort_combiseq("{.arg by} must name groups, and {.val {by}} is a measurement.")
  }
  shares$group <- factor(shares$group)
  shares$time <- if (is.factor(shares$trait)) as.integer(shares$trait) else as.double(shares$trait)
  shares$unit <- if (is.null(shares$cluster)) shares$sample else as.character(shares$cluster)
  background <- if (is.null(shares$cluster)) {
    ggplot2::geom_point(size = 0.8, alpha = 0.25, shape = 16)
  } else {
    ggplot2::geom_line(aes_columns(group = "unit"), linewidth = 0.2, alpha = 0.2)
  }
  means <- course_means(shares)
  colours <- plot_palette(nlevels(shares$group))
  visits <- levels(shares$trait)
  ggplot2::ggplot(shares, aes_columns(x = "time", y = "root", colour = "group")) +
    background +
    ggplot2::geom_ribbon(
      aes_columns(ymin = "low", ymax = "high", fill = "group"),
      means,
      colour = NA,
      alpha = 0.2,
      na.rm = TRUE
    ) +
    ggplot2::geom_line(data = means, linewidth = 0.9) +
    ggplot2::scale_colour_manual(by, values = colours, aesthetics = c("colour", "fill")) +
    (if (!is.null(visits)) {
      ggplot2::scale_x_continuous(breaks = seq_along(visits), labels = visits)
    }) +
    ggplot2::labs(x = variable)
}

# The mean of each group's roots in each period, with its interval. A cluster counts once in each.
course_means <- function(shares) {
  times <- shares$time
  ends <- unique(stats::quantile(times, seq(0, 1, length.out = most_periods + 1), names = FALSE))
  period <- if (length(unique(times)) > most_periods) {
    cut(times, ends, include.lowest = TRUE)
  } else {
    times
  }
  shares$time <- stats::ave(times, period)
  keys <- c("taxon", "table", "group", "time")
  units <- stats::aggregate(shares["root"], shares[c(keys, "unit")], mean)
  means <- stats::aggregate(units["root"], units[keys], mean)
  margin <- \(x) {
    if (length(x) > 1) stats::qt(0.975, length(x) - 1) * stats::sd(x) / sqrt(length(x)) else NA
  }
  margin <- stats::aggregate(units["root"], units[keys], margin)$root
  cbind(means, low = pmax(means$root - margin, 0), high = means$root + margin)
}
