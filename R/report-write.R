#' Write a report for a collaborator
#'
#' Writes one HTML file that opens in any browser, with no network and no R. For each result it has
#' every finding in words, what was analysed and what was left out, the plots, a table to search,
#' sort and download, and a methods paragraph with its references.
#'
#' The report names the samples that were left out, and an ordination's lists all of its samples.
#' Check that you may share those names.
#'
#' @section The table:
#' The page shows the 2,000 rows with the strongest evidence. The download is a CSV file in UTF-8
#' with up to `max.rows` rows, and every column of [tidy()] at full precision: it has natural logs
#' where the page has fold changes. The report says how many rows either leaves out.
#' A printed page has the rows that are on show: the first 20, until
#' you search, sort or choose "Show all".
#'
#' A spreadsheet would take a name that starts with `=`, `+`, `-` or `@` for a formula. In the
#' download, such a name has an apostrophe before it.
#'
#' @param x The result of [test_abundance()] or another test of differential abundance, of
#'   [pairwise_contrasts()], of [test_links()] or of [combi()]. Or a list of those, whose names
#'   become headings.
#' @param file The path to write, which ends in `.html`. A file that is already there is replaced
#'   only when the new one is complete.
#' @param title The title of the report.
#' @param samDf,samCol For ordinations: a data frame of sample variables, and the column of it that
#'   colours the samples. By default a constrained fit is coloured by its first covariate.
#' @param max.rows The most rows of each download. `Inf` keeps all, at about 200 bytes for each link
#'   and 500 for each taxon and term.
#' @return `file`, invisibly.
#' @examples
#' study <- example_study
#' result <- test_abundance(study$amplicon, ~group, data = study$samples)
#' file <- write_report(result, tempfile(fileext = ".html"))
#' if (interactive()) browseURL(file)
#'
#' \donttest{
#' results <- list(
#'   "Cases and controls" = result,
#'   "Taxa and metabolites" = test_links(study$amplicon, study$metabolome),
#'   "Overview" = combi(study[c("amplicon", "metabolome")])
#' )
#' write_report(results, file, "The example study", samDf = study$samples, samCol = "group")
#' }
#' unlink(file)
#' @export
write_report <- function(
  x,
  file,
  title = "Microbiome analysis",
  samDf = NULL,
  samCol = NULL,
  max.rows = 50000
) {
  results <- check_reported(if (!missing(x)) x)
  path <- check_report_file(if (!missing(file)) file)
  check_text(title, "title")
  if (!identical(max.rows, Inf)) {
    check_number(max.rows, "max.rows", 1, whole = TRUE)
  }
  check_sample_colours(results, samDf, samCol)
  # Drawing changes which plot ggsave() would save, and sets the seed.
  last <- ggplot2::last_plot()
  on.exit(ggplot2::set_last_plot(last))
  chapter <- function(result) {
    switch(
      report_kind(result),
      combiseq_abundance = abundance_chapter(result, max.rows),
      combiseq_links = links_chapter(result, max.rows),
      combiseq_ordination = ordination_chapter(result, max.rows, samDf, samCol)
    )
  }
  page <- report_page(with_seed(1, lapply(results, chapter)), title)
  write_whole(charToRaw(page), path)
  invisible(file)
}

# NA for what cannot be reported.
report_kind <- function(x) {
  intersect(class(x), c("combiseq_abundance", "combiseq_links", "combiseq_ordination"))[1]
}

# A list of the results.
check_reported <- function(x) {
  is_list <- is.list(x) && !is.object(x) && length(x) > 0
  results <- if (is_list) x else list(x)
  for (k in which(is.na(vapply(results, report_kind, "")))) {
    name <- rlang::names2(results)[k]
    subject <- if (nzchar(name)) "Its element {first_few(name)}" else "Its element {k}"
    abort_combiseq(c(
      "{.arg x} must be the result of a test, of {.fn test_links} or of {.fn combi}, or a list of
       those.",
      x = paste(if (is_list) subject else "It", "is {.obj_type_friendly {results[[k]]}}.")
    ))
  }
  results
}

check_text <- function(x, arg) {
  if (!rlang::is_string(x) || !nzchar(x)) {
    abort_combiseq("{.arg {arg}} must be one piece of text, not {.obj_type_friendly {x}}.")
  }
}

# The path to write: if `file` is a link, the file that it leads to.
check_report_file <- function(file) {
  check_text(file, "file")
  path <- normalizePath(file, mustWork = FALSE)
  problem <- if (dir.exists(path)) {
    "is a folder"
  } else if (!grepl("[.]html?$", path, ignore.case = TRUE, useBytes = TRUE)) {
    "does not end in .html"
  } else if (!dir.exists(dirname(path))) {
    "is in a folder that does not exist"
  } else if (any(file.access(c(dirname(path), path[file.exists(path)]), 2) != 0)) {
    "is read-only, or its folder is"
  }
  if (!is.null(problem)) {
    abort_combiseq(c(
      "{.arg file} must be the path of an HTML file to write.",
      x = "{first_few(path)} {problem}."
    ))
  }
  path
}

check_sample_colours <- function(results, samDf, samCol) {
  if (is.null(samDf) && is.null(samCol)) {
    return(invisible())
  }
  if (!"combiseq_ordination" %in% vapply(results, report_kind, "")) {
    abort_combiseq("{.arg samDf} and {.arg samCol} colour an ordination, and {.arg x} has none.")
  }
  check_text(samCol, "samCol")
}

# Writes beside `path` and then renames, so that a failure leaves what was there. R only warns of a
# full disk.
write_whole <- function(bytes, path) {
  draft <- tempfile(".report", dirname(path))
  on.exit(unlink(draft, expand = FALSE))
  failure <- tryCatch(
    {
      writeBin(bytes, draft)
      if (!identical(file.size(draft), as.double(length(bytes)))) {
        stop("Only a part was written. The disk may be full.")
      }
      if (file.exists(path)) {
        Sys.chmod(draft, file.mode(path), use_umask = FALSE)
      }
      file.rename(draft, path)
    },
    warning = identity,
    error = identity
  )
  if (inherits(failure, "condition")) {
    abort_combiseq(
      c("Could not write {first_few(path)}.", x = "{conditionMessage(failure)}"),
      kind = "internal"
    )
  }
}
