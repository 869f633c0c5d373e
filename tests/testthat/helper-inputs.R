# A tiny study for the input path's tests.

tiny_counts <- function(samples = paste0("S", 1:8), taxa = c("Blautia", "Dorea", "Rothia")) {
  cells <- (seq_len(length(samples) * length(taxa)) * 37) %% 101 + 50
  matrix(cells, length(samples), dimnames = list(samples, taxa))
}

tiny_sheet <- function() {
  data.frame(
    group = rep(c("case", "control"), 5),
    age = c(31, 45, 52, 28, 60, 39, 47, 33, 58, 41),
    site = rep(c("a", "a", "b", "b", "c"), 2),
    row.names = paste0("S", 1:10)
  )
}

one_table <- function(x = tiny_counts(), Y = rep(0:1, 4), C = NULL, ..., verbose = FALSE) {
  prepare_study(list(x = x), list(Y = Y), list(C = C), ..., verbose = verbose)
}

two_tables <- function(
  a = tiny_counts(),
  b = tiny_counts(paste0("S", 5:10)),
  Y1 = ~group,
  Y2 = NULL,
  C1 = NULL,
  C2 = NULL,
  data = tiny_sheet(),
  ...,
  verbose = FALSE
) {
  prepare_study(
    list(a = a, b = b),
    list(Y1 = Y1, Y2 = Y2),
    list(C1 = C1, C2 = C2),
    data = data,
    ...,
    verbose = verbose
  )
}
