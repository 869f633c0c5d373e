# Runs lintr over all R code. It looks names up in the installed package, and among those that the
# test files share.

shared <- Sys.glob(file.path("tests", "testthat", "helper-*.R"))
invisible(lapply(shared, sys.source, attach(NULL, name = "tests")))

folders <- c("R", "tests", "bench", "validation", "tools", "data-raw", "vignettes")
files <- list.files(folders, "\\.(R|Rmd)$", full.names = TRUE, recursive = TRUE)
lints <- unlist(lapply(files, lintr::lint), recursive = FALSE)
invisible(lapply(lints, print))
cat(length(lints), "lints in", length(files), "files\n")
quit(status = as.integer(length(lints) > 0))
