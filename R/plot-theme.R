# The look that all of the package's plots share.

# Okabe and Ito's colours, which stay apart under the common forms of colour blindness.
plot_colours <- c(
  blue = "#0072B2",
  vermilion = "#D55E00",
  green = "#009E73",
  purple = "#CC79A7",
  orange = "#E69F00",
  sky = "#56B4E9",
  yellow = "#F0E442",
  grey = "#999999"
)

# `n` colours for groups, starting from those named in `first`. Viridis takes over past eight.
plot_palette <- function(n, first = NULL) {
  if (n > length(plot_colours)) {
    return(grDevices::hcl.colors(n, "viridis"))
  }
  unname(plot_colours[union(first, names(plot_colours))][seq_len(n)])
}

plot_theme <- function() {
  ggplot2::theme_bw(base_size = 11) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      panel.grid.major = ggplot2::element_line(colour = "grey93"),
      strip.background = ggplot2::element_rect(fill = "grey96"),
      legend.key = ggplot2::element_blank()
    )
}

# Maps aesthetics to the columns that are named, as in `aes_columns(x = "Dim1")`. NULL maps nothing.
aes_columns <- function(...) {
  do.call(ggplot2::aes, lapply(Filter(Negate(is.null), list(...)), as.name))
}

# A line for each sentence, or more if it would not fit a figure of six inches.
caption_lines <- function(sentences) paste(strwrap(valid_text(sentences), 100), collapse = "\n")
