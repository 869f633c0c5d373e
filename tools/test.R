# Runs the R tests on the installed package, and ends with a count of them.

Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  file.path("tests", "testthat"),
  package = "combiseq",
  load_package = "installed",
  reporter = "check",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error
skipped <- results$skipped & !failed
cat(
  sum(!failed & !skipped),
  " passed, ",
  sum(failed),
  " failed",
  if (any(skipped)) paste0(", ", sum(skipped), " skipped"),
  "\n",
  sep = ""
)
quit(status = as.integer(any(failed)))
