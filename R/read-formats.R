# Takes each file, or a table in memory, through its format's reader to a table at one rank.

# A format is a function that recognises a file, and one that reads it into a profile. They are
# tried in this order. A reader gets the `request`: read_taxa()'s arguments, checked.
file_formats <- function() {
  never <- function(file) FALSE
  list(
    biom = list(is = \(file) file$kind != "text", read = read_biom),
    cami = list(is = is_cami, read = read_cami),
    bracken = list(is = is_bracken, read = read_bracken),
    taxpasta = list(is = is_taxpasta, read = read_taxpasta),
    kaiju = list(is = is_kaiju, read = read_kaiju),
    motus = list(is = is_motus, read = read_motus),
    emu = list(is = is_emu, read = read_emu),
    sylph = list(is = is_sylph, read = read_sylph),
    humann = list(is = is_humann, read = read_humann),
    mothur = list(is = is_mothur, read = read_mothur),
    barplot = list(is = is_bar_plot, read = read_bar_plot),
    kraken = list(is = is_kraken, read = read_kraken),
    metaphlan = list(is = is_metaphlan, read = read_metaphlan),
    table = list(is = \(file) TRUE, read = read_table),
    `samples-in-rows` = list(is = never, read = \(...) read_table(..., samples_in_columns = FALSE)),
    `taxa-in-rows` = list(is = never, read = \(...) read_table(..., samples_in_columns = TRUE))
  )
}

read_files <- function(paths, request, options) {
  bar <- if (options$verbose && length(paths) > 1) {
    cli::cli_progress_bar("Reading files", total = length(paths))
  }
  parts <- vector("list", length(paths))
  for (k in seq_along(paths)) {
    parts[[k]] <- with_file(paths[[k]], options, \(file) file_at_rank(file, request), qiime2_table)
    if (parts[[k]]$format != parts[[1]]$format) {
      abort_combiseq(c(
        "The files must be of one format.",
        x = "{.file {paths[[1]]}} is {.val {parts[[1]]$format}}, and {.file {paths[[k]]}} is
             {.val {parts[[k]]$format}}."
      ))
    }
    if (!is.null(bar)) {
      cli::cli_progress_update(id = bar)
    }
  }
  name_single_samples(parts, paths)
}

file_at_rank <- function(file, request) {
  formats <- file_formats()
  if (file$kind == "text") {
    file <- scan_text(file)
  } else if (!identical(request$format %||% "biom", "biom")) {
    abort_file(file, "is not text, so it cannot be read as {.val {request$format}}")
  }
  format <- request$format %||% names(formats)[Position(\(format) format$is(file), formats)]
  c(finish_profile(formats[[format]]$read(file, request), request, file), format = format)
}

object_at_rank <- function(x, request, file) {
  source <- as_source(x, "path")
  x <- source$values
  if (is.null(rownames(x)) || is.null(colnames(x))) {
    abort_combiseq("A table given as {.arg path} needs row and column names.")
  }
  turned <- !source$oriented &&
    !identical(rownames(source$kept), colnames(x)) &&
    switch(
      request$format %||% "",
      `samples-in-rows` = FALSE,
      `taxa-in-rows` = TRUE,
      has_taxa_in_rows(file, "", rownames(x), colnames(x), request$taxonomy$ids)
    )
  x <- as_dense(x, "path")
  columns <- stats::setNames(lapply(seq_len(ncol(x)), \(j) unname(x[, j])), colnames(x))
  profile <- wide_profile(file, columns, rownames(x), turned)
  profile$lineages <- kept_lineages(source$kept, profile$features) %||%
    lineages_from_table(source$taxonomy, request$rank, request$ranks, file$verbose)
  finish_profile(nest_lineages(profile, file, request), request, file)
}

finish_profile <- function(profile, request, file) {
  if (is.null(profile$taxa) && has_humann_features(utils::head(profile$features, 200))) {
    profile <- humann_profile(profile[c("samples", "features", "counts")], file, request)
  }
  if (!is.null(request$taxonomy)) {
    profile <- apply_taxonomy(profile, request$taxonomy, file)
  }
  kept_as <- if (is.null(profile$lineages %||% profile$taxa)) other_rank(profile, request, file)
  part <- profile_at_rank(profile, request$rank, request$exclude, file)
  # Among many reports, that of a blank may well be empty, or stop short of the rank.
  if (!part$any_named && is.null(profile$parent) && length(part$held) > 0) {
    abort_missing_rank(file$label, request$rank, part$held)
  }
  c(part, label = file$label, kept_as = kept_as)
}

# What the bare names of a profile are, if the user may take them for another rank; else NULL.
other_rank <- function(profile, request, file) {
  shown <- prevailing(ranks_of_names(utils::head(profile$features, 200)), 0.5)
  level <- c(profile$level, shown, "feature")[1]
  if (request$rank %in% c(level, "feature")) {
    return(NULL)
  }
  if (request$rank_given && level != "feature") {
    abort_missing_rank(file$label, request$rank, level)
  }
  if (request$rank_given || level != "feature") level
}

# Names on the paths count most, and those of the files serve where all samples are called the same.
name_single_samples <- function(parts, paths) {
  names <- lapply(parts, \(part) rownames(part$values))
  if (any(lengths(names) != 1)) {
    return(parts)
  }
  # Sys.glob() gives no names, but sapply() names paths by themselves.
  given <- if (rlang::is_named(paths) && !identical(names(paths), unname(paths))) names(paths)
  if (is.null(given) && length(paths) > 1 && length(unique(names)) == 1) {
    given <- Find(\(x) !anyDuplicated(x), list(samples_from_files(normalizePath(paths))))
  }
  for (k in seq_along(given)) {
    rownames(parts[[k]]$values) <- given[k]
  }
  parts
}
