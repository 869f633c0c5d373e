# Lists or installs the packages that a task needs and that are missing or too old.
#
#   Rscript tools/dependencies.R list|install FIELD
#
# FIELD is Imports, Suggests, or the end of a field Config/Needs/... of DESCRIPTION.

missing_packages <- function(field) {
  if (!field %in% c("Imports", "Suggests")) {
    field <- paste0("Config/Needs/", field)
  }
  entries <- trimws(strsplit(read.dcf("DESCRIPTION")[1, field], ",")[[1]])
  packages <- sub("\\s*\\(.*", "", entries)
  least <- ifelse(grepl(">=", entries), gsub(".*>=|[) ]", "", entries), "0.0")
  suffices <- function(package, least) {
    nzchar(system.file(package = package)) && packageVersion(package) >= least
  }
  packages[!mapply(suffices, packages, least)]
}

# R uses the personal library once it exists, also for `R CMD INSTALL`.
ensure_writable_library <- function() {
  if (file.access(.libPaths()[1], mode = 2) != 0) {
    personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
    dir.create(personal, showWarnings = FALSE, recursive = TRUE)
    .libPaths(c(personal, .libPaths()))
  }
}

install_missing <- function(field) {
  ensure_writable_library()
  packages <- missing_packages(field)
  if (length(packages) > 0) {
    options(repos = sub("@CRAN@", "https://cloud.r-project.org", getOption("repos"), fixed = TRUE))
    chosen <- getOption("repos")
    setRepositories(ind = 2:4)
    install.packages(packages, repos = c(chosen, getOption("repos")))
  }
  packages <- missing_packages(field)
  if (length(packages) > 0) {
    stop("Could not install ", toString(packages), ".", call. = FALSE)
  }
}

arguments <- commandArgs(trailingOnly = TRUE)
switch(
  arguments[1],
  list = writeLines(missing_packages(arguments[2])),
  install = install_missing(arguments[2])
)
