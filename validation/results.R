# Prints what a script found, and saves it in validation/results unless only a part was asked for.

results_file <- function(name) file.path("validation", "results", paste0(name, ".tsv"))

read_results <- function(name) utils::read.delim(results_file(name), check.names = FALSE)

# `rows` is a data frame. Numbers get three significant digits.
report_rows <- function(rows, name) {
  numbers <- vapply(rows, is.double, TRUE)
  rows[numbers] <- lapply(rows[numbers], signif, 3)
  print(rows, row.names = FALSE, width = 200)
  if (all(commandArgs(trailingOnly = TRUE) %in% c("--fresh", "--saved", "--ours"))) {
    file <- results_file(name)
    utils::write.table(rows, file, quote = FALSE, sep = "\t", na = "", row.names = FALSE)
  }
}

# Adds the saved rows of the rivals that were not run, apart from the columns that are `stale`.
with_saved_rivals <- function(rows, name, stale = NULL) {
  saved <- read_results(name)
  saved[stale] <- list(NA)
  rbind(rows, saved[!saved$method %in% rows$method, ])
}

# A measure in each data set of a cell, or NA if it was not run. A p-value counts as whether it
# rejects at 0.05.
outcomes <- function(result, method, measure) {
  x <- if (method %in% rownames(result)) result[method, measure, ] else NA
  as.double(if (startsWith(measure, "p.")) x <= 0.05 else x)
}

mean_and_error <- function(x) c(mean = mean(x), se = stats::sd(x) / sqrt(length(x)))

estimate <- function(result, method, measure) mean_and_error(outcomes(result, method, measure))

# A row for each cell, method and measure of what run_cells() gives.
report_cells <- function(results, name) {
  of_cell <- function(result, cell) {
    rows <- expand.grid(measure = colnames(result), method = rownames(result))
    figures <- mapply(
      \(method, measure) {
        x <- stats::na.omit(outcomes(result, method, measure))
        ends <- stats::setNames(stats::quantile(x, c(0, 0.5, 1)), c("least", "median", "most"))
        c(data.sets = length(x), mean_and_error(x), ends)
      },
      as.character(rows$method),
      as.character(rows$measure),
      USE.NAMES = FALSE
    )
    data.frame(cell, rows[2:1], t(figures))[figures["data.sets", ] > 0, ]
  }
  report_rows(do.call(rbind, Map(of_cell, results, names(results))), name)
}
