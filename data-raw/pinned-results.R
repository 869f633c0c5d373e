# Writes the numbers that tests/testthat/test-pinned.R holds the installed package to.

tests <- file.path("tests", "testthat")
calls <- new.env(parent = asNamespace("combiseq"))
sys.source(file.path(tests, "helper-score.R"), calls)
eval(parse(file.path(tests, "test-pinned.R"))[[1]], calls)

some_rows <- function(run, call) {
  rows <- generics::tidy(suppressWarnings(run()))
  rows <- rows[order(rows$p.value, rows$taxon, rows[[2]]), ]
  # From the strongest evidence to the weakest, and more of the strong.
  rows <- rows[1:12 + round((nrow(rows) - 12) * seq(0, 1, length.out = 12)^3), ]
  numbers <- lapply(rows[c("estimate", "p.value", "q.value")], signif, 5)
  data.frame(call, taxon = rows$taxon, term = rows[[2]], numbers)
}
rows <- do.call(rbind, Map(some_rows, calls$pinned_calls, names(calls$pinned_calls)))
utils::write.table(
  rows,
  file.path(tests, "pinned.tsv"),
  quote = FALSE,
  sep = "\t",
  row.names = FALSE
)
