# What input cannot be taken: that past a stated limit, or whose package is not installed.

max_cells <- 2^31
max_file_bytes <- 8e9
max_design_columns <- 200

check_dense_size <- function(rows, columns, what) {
  if (as.double(rows) * columns > max_cells) {
    abort_combiseq(c(
      "{.code {what}} would be a table of {big_number(rows)} x {big_number(columns)}, which is over
       the limit of 2^31 cells.",
      i = "Sum it to a higher rank, or leave out rare taxa first."
    ))
  }
}

check_suggested <- function(package, purpose) {
  if (!nzchar(system.file(package = package))) {
    abort_combiseq(c(
      "The package {.pkg {package}} is needed {purpose}.",
      i = if (package %in% c("callr", "jsonlite", "readxl", "survival")) {
        "Install it with {.code install.packages(\"{package}\")}."
      } else {
        "Install it with {.code BiocManager::install(\"{package}\")}."
      }
    ))
  }
}
