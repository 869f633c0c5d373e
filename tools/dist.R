# Builds a source tarball that holds its Rust crates, and so installs with no network.
# The work is done on a copy of the files that git tracks.

run <- function(command, ..., stdout = "") {
  output <- system2(command, c(...), stdout = stdout)
  status <- if (isTRUE(stdout)) attr(output, "status") else output
  if (any(status != 0)) {
    stop(command, " failed.", call. = FALSE)
  }
  invisible(output)
}

copy_tracked_files <- function(to) {
  files <- run("git", "ls-files", stdout = TRUE)
  lapply(unique(file.path(to, dirname(files))), dir.create, showWarnings = FALSE, recursive = TRUE)
  stopifnot(file.copy(files, file.path(to, files)))
}

vendor_crates <- function() {
  run("cargo", "vendor", "--locked", "--quiet", "--respect-source-config", stdout = FALSE)
  tar("vendor.tar.xz", "vendor", compression = "xz", compression_level = 9, tar = "internal")
  unlink("vendor", recursive = TRUE)
}

crate_credits <- function() {
  metadata <- run("cargo", "metadata", "--locked", "--format-version=1", stdout = TRUE)
  crates <- jsonlite::fromJSON(metadata)$packages
  crates <- crates[!is.na(crates$source), ]
  authors <- vapply(crates$authors, function(names) toString(sub(" *<.*", "", names)), "")
  sprintf(
    "%s %s\n  Authors: %s\n  Licence: %s\n  Source: https://crates.io/crates/%s\n",
    crates$name,
    crates$version,
    ifelse(nzchar(authors), authors, "its contributors"),
    crates$license,
    crates$name
  )
}

root <- getwd()
copy <- file.path(tempdir(), "combiseq")
copy_tracked_files(copy)

setwd(file.path(copy, "src", "rust"))
vendor_crates()
credits <- c("The Rust crates in src/rust/vendor.tar.xz, with their licences:\n", crate_credits())
writeLines(credits, file.path(copy, "inst", "AUTHORS"), useBytes = TRUE)
cat(
  "Copyright: The bundled Rust crates belong to their authors; see inst/AUTHORS.\n",
  file = file.path(copy, "DESCRIPTION"),
  append = TRUE
)

setwd(root)
run(file.path(R.home("bin"), "R"), "CMD", "build", shQuote(copy))
