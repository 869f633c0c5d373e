# Saves what version 0.2.0 shows of the tests that are stored in format 1, which every later version
# must show too. Run it with that version installed.

stopifnot(
  utils::packageVersion("combiseq") == "0.2.0",
  !exists("upgraded", asNamespace("combiseq"))
)

tests <- file.path("tests", "testthat")
names <- c("score", "terms", "locom", "locom2", "com_seq", "com_p", "pairwise")
rows <- lapply(stats::setNames(nm = names), \(name) {
  combiseq::tidy(readRDS(file.path(tests, "stored", "format-1", paste0(name, ".rds"))))
})
saveRDS(rows, file.path(tests, "stored-rows.rds"), compress = "xz")
