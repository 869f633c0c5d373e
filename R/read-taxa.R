#' Read a table of taxa from a pipeline's output
#'
#' Reads the files that QIIME 2, DADA2, mothur, MetaPhlAn, Kraken, Bracken and Woltka write, and any
#' CSV, TSV or BIOM table, and sums them to one rank. The format is known from the content. Files
#' may be compressed with gzip, xz or zip.
#'
#' Reads with no name at the rank are left out, and a message gives their share. Fillers such as
#' `uncultured`, `unclassified`, `*_noname` and `Incertae_Sedis` are no names. One name under two
#' lineages is summed. A file with no taxonomy gives its features as they are.
#'
#' @section Formats:
#' * `"table"`: CSV or TSV, either way round, as from QIIME, DADA2 and Woltka. Where its names do
#'   not show which way round it is, give `"samples-in-rows"` or `"taxa-in-rows"`.
#' * `"biom"`: BIOM 1, which needs jsonlite; BIOM 2 and `.qza` tables, which need rhdf5 and
#'   callr.
#' * `"barplot"`: a QIIME 2 bar plot, as `.qzv` or CSV.
#' * `"metaphlan"`: MetaPhlAn 2 to 4, single or merged, which gives percentages; and Kraken's
#'   reports in that style, which give reads.
#' * `"kraken"`: Kraken 1, Kraken 2 and KrakenUniq reports, single or combined. It gives the reads
#'   of each clade.
#' * `"bracken"`: Bracken, single or combined. It gives the re-estimated reads.
#' * `"mothur"`: a `.shared` file.
#'
#' @param path One file, or several with different samples. A sample that its file does not name is
#'   named after the file, without endings such as `.kraken2.report.txt`. Names on `path` name the
#'   samples of one-sample files. A numeric matrix, such as DADA2's sequence table, is accepted too.
#' @param taxonomy The lineages of the features, if the table does not hold them: a `.qza`, a text
#'   file, or a matrix or data frame with a row for each feature.
#' @param rank The rank to sum to, in any letter case, or `"feature"` for the file's own rows.
#' @param format One of the formats below, or `NULL` to go by the content.
#' @param exclude Names of lineages to leave out, as far as the file shows them. The default leaves
#'   out animals, land plants, chloroplasts and mitochondria, which are no part of the community and
#'   could become the reference taxon. `NULL` keeps all.
#' @param min.depth Samples with fewer reads than this in the result are dropped.
#' @param sample.names A function that takes the sample names and returns new ones, or a vector of
#'   new names that is named by the old.
#' @param verbose Whether to say what was left out, and to show progress.
#' @return A numeric matrix with a row for each sample and a column for each taxon, under its bare
#'   name, such as `Bacteroides`. `host_lineages()` returns the names that are excluded by default.
#' @seealso [read_samples()], [match_taxa()], and [combiseq-inputs] for how tables are joined.
#' @examples
#' folder <- system.file("extdata", package = "combiseq")
#' amplicon <- read_taxa(
#'   file.path(folder, "feature-table.tsv"),
#'   taxonomy = file.path(folder, "taxonomy.tsv")
#' )
#' amplicon[1:3, 1:4]
#'
#' reports <- Sys.glob(file.path(folder, "kraken", "*.report"))
#' shotgun <- read_taxa(reports)
#' shotgun[1:3, 1:4]
#'
#' families <- read_taxa(reports, rank = "family", exclude = c(host_lineages(), "Archaea"))
#' @export
read_taxa <- function(
  path,
  taxonomy = NULL,
  rank = "genus",
  format = NULL,
  exclude = host_lineages(),
  min.depth = 0,
  sample.names = NULL,
  verbose = TRUE
) {
  check_read_arguments(path, format, exclude)
  check_number(min.depth, "min.depth", min = 0)
  rank <- check_rank(rank) %||% "feature"
  request <- list(
    rank = rank,
    taxonomy = read_taxonomy(taxonomy, rank),
    format = format,
    exclude = as.character(exclude),
    verbose = check_flag(verbose, "verbose")
  )
  parts <- if (is.matrix(path)) list(matrix_at_rank(path, request)) else read_files(path, request)
  what <- if (length(parts) == 1) parts[[1]]$label else paste(length(parts), "files")
  field <- function(name) unlist(lapply(parts, `[[`, name))
  if (!any(field("any_named"))) {
    abort_missing_rank(what, rank, unique(field("held")))
  }
  table <- bind_tables(lapply(parts, `[[`, "values"))
  if (ncol(table) == 0) {
    abort_combiseq("{.arg exclude} leaves no taxon of {.code {what}}.")
  }
  if (!is.null(sample.names)) {
    rownames(table) <- rename_samples(rownames(table), sample.names)
  }
  check_table_names(table, what, joined = TRUE)
  if (request$verbose) {
    share <- function(name) sum(field(name)) / sum(field("total"))
    report_excluded(share("excluded"), unique(field("hosts")), what)
    report_unnamed(share("unnamed"), rank, what)
    report_homonyms(unique(field("homonyms")), what)
  }
  drop_shallow_samples(table, min.depth, request$verbose)
}

#' @rdname read_taxa
#' @export
host_lineages <- function() {
  c(
    "Metazoa",
    "Animalia",
    "Chordata",
    "Vertebrata",
    "Arthropoda",
    "Embryophyta",
    "Streptophyta",
    "Anthophyta",
    "Chloroplast",
    "Mitochondria",
    # Bracken gives no lineages, so the usual hosts are named too.
    "Homo",
    "Homo sapiens",
    "Mus",
    "Mus musculus"
  )
}

# A format is a function that recognises a file, and one that reads it into a profile. They are
# tried in this order.
file_formats <- function() {
  never <- function(file) FALSE
  list(
    biom = list(is = \(file) file$kind != "text", read = read_biom),
    bracken = list(is = is_bracken, read = read_bracken),
    mothur = list(is = is_mothur, read = read_mothur),
    barplot = list(is = is_bar_plot, read = read_bar_plot),
    kraken = list(is = is_kraken, read = read_kraken),
    metaphlan = list(is = is_metaphlan, read = read_metaphlan),
    table = list(is = \(file) TRUE, read = read_table),
    `samples-in-rows` = list(is = never, read = \(...) read_table(..., samples_in_columns = FALSE)),
    `taxa-in-rows` = list(is = never, read = \(...) read_table(..., samples_in_columns = TRUE))
  )
}

check_read_arguments <- function(path, format, exclude) {
  if (!is.matrix(path) && !all(is.character(path), length(path) > 0, !is.na(path))) {
    abort_combiseq(c(
      "{.arg path} must be the paths of one or more files.",
      i = if (length(path) == 0) "It is empty, as when {.fn Sys.glob} finds no file."
    ))
  }
  if (!is.null(format) && !rlang::is_string(format, names(file_formats()))) {
    abort_combiseq("{.arg format} must be one of {.val {names(file_formats())}}, or NULL.")
  }
  if (!is.null(exclude) && !all(is.character(exclude), !is.na(exclude))) {
    abort_combiseq("{.arg exclude} must be names of lineages, or NULL.")
  }
}

read_files <- function(paths, request) {
  bar <- if (request$verbose && length(paths) > 1) {
    cli::cli_progress_bar("Reading files", total = length(paths))
  }
  parts <- vector("list", length(paths))
  for (k in seq_along(paths)) {
    parts[[k]] <- with_file(paths[[k]], \(file) file_at_rank(file, request), qiime2_table)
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
    file <- c(scan_text(file), verbose = request$verbose)
  } else if (!identical(request$format %||% "biom", "biom")) {
    abort_file(file, "is not text, so it cannot be read as {.val {request$format}}")
  }
  format <- request$format %||% names(formats)[Position(\(format) format$is(file), formats)]
  c(finish_profile(formats[[format]]$read(file, request), request, file), format = format)
}

matrix_at_rank <- function(x, request) {
  x <- as_numeric_table(x, "path")
  file <- list(label = "path")
  if (is.null(rownames(x)) || is.null(colnames(x))) {
    abort_combiseq("A matrix given as {.arg path} needs row and column names.")
  }
  counts <- list(
    columns = lapply(seq_len(ncol(x)), \(j) unname(x[, j])),
    samples_in_columns = has_taxa_in_rows(file, "", rownames(x), colnames(x), request$taxonomy$ids)
  )
  sides <- if (counts$samples_in_columns) rev(dimnames(x)) else dimnames(x)
  finish_profile(nest_lineages(new_profile(sides[[1]], sides[[2]], counts), file), request, file)
}

finish_profile <- function(profile, request, file) {
  if (!is.null(request$taxonomy)) {
    profile <- apply_taxonomy(profile, request$taxonomy, file)
  }
  part <- profile_at_rank(profile, request$rank, request$exclude, file)
  # Among many reports, that of a blank may well stop short of the rank.
  if (!part$any_named && is.null(profile$parent)) {
    abort_missing_rank(file$label, request$rank, part$held)
  }
  c(part, label = file$label)
}

# Names on the paths count most. Files that are all called the same go by their folders.
name_single_samples <- function(parts, paths) {
  names <- lapply(parts, \(part) rownames(part$values))
  if (any(lengths(names) != 1)) {
    return(parts)
  }
  # Sys.glob() gives no names, but sapply() names paths by themselves.
  given <- if (rlang::is_named(paths) && !identical(names(paths), unname(paths))) names(paths)
  if (is.null(given) && length(paths) > 1 && length(unique(names)) == 1) {
    choices <- list(sample_from_file(paths), clean_text(basename(dirname(normalizePath(paths)))))
    given <- Find(\(x) !anyDuplicated(x), choices)
  }
  for (k in seq_along(given)) {
    rownames(parts[[k]]$values) <- given[k]
  }
  parts
}

rename_samples <- function(names, how) {
  if (is.character(how) && rlang::is_named(how)) {
    if (!any(names %in% names(how))) {
      abort_combiseq("{.arg sample.names} names none of the samples, which are {first_few(names)}.")
    }
    return(unname(ifelse(names %in% names(how), how[names], names)))
  }
  renamed <- if (is.function(how)) how(names)
  if (!is.character(renamed) || length(renamed) != length(names)) {
    abort_combiseq(
      "{.arg sample.names} must be a function that returns a name for each sample, or a vector of
       new names that is named by the old."
    )
  }
  unname(renamed)
}

report_excluded <- function(share, hosts, what) {
  if (isTRUE(share > 0)) {
    inform_combiseq(
      "Left out {percent(share)} of the reads of {.code {what}}, which are of {first_few(hosts)}.
       {.code exclude = NULL} keeps them."
    )
  }
}

drop_shallow_samples <- function(table, min_depth, verbose) {
  if (!verbose && min_depth == 0) {
    return(table)
  }
  # Unlike rowSums(), a product does not add in extended precision, which is slow.
  depths <- drop(table %*% rep(1, ncol(table)))
  if (is_relative(table, depths)) {
    if (min_depth > 0) {
      abort_combiseq("{.arg min.depth} needs counts, and this table holds relative abundances.")
    }
    return(table)
  }
  shallow <- depths < min_depth
  if (all(shallow)) {
    abort_combiseq(
      "No sample has {.arg min.depth} reads: the deepest has {big_number(max(depths))}."
    )
  }
  if (verbose) {
    report_shallow(rownames(table)[shallow], rownames(table)[!shallow & depths < 1000], min_depth)
  }
  if (any(shallow)) table[!shallow, , drop = FALSE] else table
}

report_shallow <- function(dropped, few, min_depth) {
  if (length(dropped) > 0) {
    inform_combiseq(
      "Dropped {length(dropped)} sample{?s} with fewer than {big_number(min_depth)} reads:
       {first_few(dropped)}."
    )
  }
  if (length(few) > 0) {
    inform_combiseq(
      "{length(few)} sample{?s} {?has/have} fewer than 1,000 reads: {first_few(few)}.
       {.arg min.depth} drops shallow samples."
    )
  }
}
