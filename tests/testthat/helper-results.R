# Quick, quiet results on the example study, for the tests of what is done with a result.

example_tables <- function() example_study[c("amplicon", "shotgun")]

on_shared_samples <- function(tables = example_tables()) {
  both <- Reduce(intersect, lapply(tables, rownames))
  lapply(tables, \(x) x[both, ])
}

example_result <- function(
  test = com_seq,
  tables = example_tables(),
  Y = ~group,
  ...,
  data = example_study$samples,
  n.perm.max = 1000
) {
  test(tables, Y, ..., data = data, seed = 1, n.perm.max = n.perm.max, n.cores = 1, verbose = FALSE)
}

amplicon_result <- function(..., test = locom, table = example_study$amplicon) {
  example_result(test, table, ...)
}

printed <- function(x, ...) paste(utils::capture.output(print(x, ...)), collapse = "\n")

# Draws the plot, which must give no warning, and returns the data of its layers of class `geom`.
drawn_layer <- function(plot, geom) {
  withr::local_pdf(NULL)
  testthat::expect_silent(print(plot))
  layers <- which(vapply(plot$layers, \(layer) inherits(layer$geom, geom), TRUE))
  ggplot2::layer_data(plot, max(layers))
}

# Samples of one community, at the given depths.
at_depths <- function(depths, taxa = 20) {
  withr::local_seed(1)
  shares <- exp(-seq_len(taxa) / 3)
  counts <- t(sapply(depths, \(depth) rmultinom(1, depth, shares * rgamma(taxa, 2))))
  structure(counts, dimnames = list(paste0("s", seq_along(depths)), paste0("t", seq_len(taxa))))
}

# Puts `stand_in` in the place of one of the package's functions, until the test ends.
local_stand_in <- function(name, stand_in, envir = parent.frame()) {
  own <- get(name, asNamespace("combiseq"))
  withr::defer(utils::assignInNamespace(name, own, "combiseq"), envir)
  utils::assignInNamespace(name, stand_in, "combiseq")
}

one_line <- function(text) gsub("\\s+", " ", text)
