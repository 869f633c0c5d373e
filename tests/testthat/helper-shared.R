# The papers' data and the originals' results are not ours to ship. Tests use them when they are in
# a folder `shared` beside the checkout, or where COMBISEQ_SHARED says.
shared_path <- function(...) {
  root <- Sys.getenv("COMBISEQ_SHARED", testthat::test_path("..", "..", "..", "shared"))
  testthat::skip_if_not(file.exists(file.path(root, "reference", "cases.R")), "no reference data")
  file.path(root, ...)
}

# The functions that build the calls behind the reference results.
shared_cases <- function() {
  cases <- new.env()
  sys.source(shared_path("reference", "cases.R"), cases)
  cases
}
