# Takes tables out of whatever holds them. Each becomes a "source":
#   values    a matrix or dgCMatrix
#   oriented  whether its rows are known to be the samples
#   sheets    the sample data that came with it
#   taxonomy  a table with a row for each taxon and a column for each rank, or NULL
#   kept      the taxonomy that read_taxa() left on its result, or NULL

new_source <- function(values, arg, oriented = FALSE, sheet = NULL, taxonomy = NULL) {
  kept <- attr(values, "taxonomy", exact = TRUE)
  values <- as_numeric_table(values, arg)
  sheets <- if (length(sheet) > 0) list(as_sheet(sheet, arg, own = TRUE))
  list(values = values, oriented = oriented, sheets = sheets, taxonomy = taxonomy, kept = kept)
}

as_sources <- function(tables, stem = "table") {
  if (isS4(tables) && methods::is(tables, "MultiAssayExperiment")) {
    return(multi_assay_sources(tables))
  }
  if (!is.list(tables) || is.data.frame(tables) || length(tables) == 0) {
    abort_combiseq("The {tolower(stem)}s must be given as a list or a {.cls MultiAssayExperiment}.")
  }
  labels <- names(tables) %||% character(length(tables))
  blank <- is.na(labels) | !nzchar(labels)
  labels[blank] <- paste0(stem, which(blank))
  if (anyDuplicated(labels)) {
    abort_combiseq("Two {tolower(stem)}s are called {first_few(labels[duplicated(labels)])}.")
  }
  stats::setNames(Map(as_source, tables, labels), labels)
}

as_source <- function(x, arg) {
  if (!isS4(x)) {
    new_source(x, arg)
  } else if (methods::is(x, "phyloseq") || methods::is(x, "otu_table")) {
    phyloseq_source(x, arg)
  } else if (methods::is(x, "SummarizedExperiment")) {
    summarized_experiment_source(x, arg)
  } else if (methods::is(x, "ExpressionSet")) {
    expression_set_source(x, arg)
  } else if (methods::is(x, "MultiAssayExperiment")) {
    abort_combiseq(c(
      "{.arg {arg}} must be one table, but it is a {.cls MultiAssayExperiment}.",
      i = "Give it to {.fn com_seq} or {.fn combi} as the first argument."
    ))
  } else {
    new_source(x, arg)
  }
}

phyloseq_source <- function(x, arg) {
  check_suggested("phyloseq", "to read a phyloseq object")
  counts <- phyloseq::otu_table(x)
  values <- methods::as(counts, "matrix")
  if (phyloseq::taxa_are_rows(counts)) {
    values <- t(values)
  }
  sheet <- phyloseq::access(x, "sam_data")
  taxonomy <- phyloseq::access(x, "tax_table")
  new_source(
    values,
    arg,
    TRUE,
    sheet,
    if (!is.null(taxonomy)) {
      methods::as(taxonomy, "matrix")[colnames(values), , drop = FALSE]
    }
  )
}

summarized_experiment_source <- function(x, arg) {
  check_suggested("SummarizedExperiment", "to read a SummarizedExperiment")
  if (length(SummarizedExperiment::assays(x, withDimnames = FALSE)) == 0) {
    abort_combiseq("{.arg {arg}} has no assay.")
  }
  assay <- match("counts", SummarizedExperiment::assayNames(x), nomatch = 1)
  new_source(
    transpose(as_numeric_table(SummarizedExperiment::assay(x, assay), arg)),
    arg,
    TRUE,
    SummarizedExperiment::colData(x),
    as.list(SummarizedExperiment::rowData(x))
  )
}

expression_set_source <- function(x, arg) {
  check_suggested("Biobase", "to read an ExpressionSet")
  source <- new_source(t(Biobase::exprs(x)), arg, TRUE, Biobase::pData(x), Biobase::fData(x))
  c(source, expression_set = TRUE)
}

# Experiments name their columns as they like; the sample map says whose they are.
multi_assay_sources <- function(x) {
  check_suggested("MultiAssayExperiment", "to read a MultiAssayExperiment")
  map <- as.data.frame(MultiAssayExperiment::sampleMap(x))
  subjects <- as_sheet(MultiAssayExperiment::colData(x), "colData", own = TRUE)
  sources <- as_sources(as.list(MultiAssayExperiment::experiments(x)))
  for (label in names(sources)) {
    source <- sources[[label]]
    values <- if (source$oriented) source$values else transpose(source$values)
    own <- map[map$assay == label, ]
    rownames(values) <- own$primary[match(rownames(values), own$colname)]
    sheets <- lapply(source$sheets, \(sheet) replace(sheet, "names", list(rownames(values))))
    source[c("values", "oriented", "sheets")] <- list(values, TRUE, c(list(subjects), sheets))
    sources[[label]] <- source
  }
  structure(sources, subjects = subjects$names)
}

as_numeric_table <- function(x, arg) {
  if (isS4(x) && methods::is(x, "sparseMatrix")) {
    return(Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x))
  }
  x <- as_dense(x, arg)
  if (!is.matrix(x) || !is.numeric(x)) {
    abort_combiseq(c(
      "{.arg {arg}} must be a table of numbers, not {.obj_type_friendly {x}}.",
      i = if (rlang::is_string(x)) "To read a file, use {.fn read_taxa}."
    ))
  }
  if (length(attributes(x)) > 2 || !is.null(names(dimnames(x)))) {
    attributes(x) <- list(dim = dim(x), dimnames = unname(dimnames(x)))
  }
  x
}

as_dense <- function(x, arg) {
  if (is.data.frame(x)) {
    return(frame_to_matrix(x, arg))
  }
  if (!isS4(x) || length(dim(x)) != 2) {
    return(x)
  }
  check_dense_size(nrow(x), ncol(x), arg)
  if (methods::is(x, "DataFrame")) {
    frame_to_matrix(as.data.frame(x, optional = TRUE), arg)
  } else {
    as.matrix(x)
  }
}

frame_to_matrix <- function(x, arg) {
  check_dense_size(nrow(x), length(x), arg)
  rows <- if (.row_names_info(x) > 0) rownames(x)
  n <- nrow(x)
  has_text_names <- is.character(attr(x, "row.names"))
  x <- as.list(x)
  if (length(x) > 0 && holds_names(x[[1]], names(x)[1])) {
    first <- as_names(x[[1]])
    if (!has_text_names || identical(first, rows)) {
      rows <- first
      x <- x[-1]
    }
  }
  usable <- vapply(x, \(column) is.numeric(column) || all(is.na(column)), TRUE) & lengths(x) == n
  if (!all(usable)) {
    abort_combiseq(c(
      "{.arg {arg}} has {sum(!usable)} column{?s} that {?is/are} not numbers:
       {first_few(names(x)[!usable])}.",
      i = "Only the first column may hold names. Remove the others, or make them numeric."
    ))
  }
  values <- as.double(unlist(lapply(x, as.double), use.names = FALSE))
  attributes(values) <- list(dim = c(n, length(x)), dimnames = list(rows, names(x)))
  values
}

holds_names <- function(column, header) {
  is.character(column) || is.factor(column) || is_id_header(header)
}

# Headers under which even numbers are names. `X` and `...1` are what R calls a blank header.
is_id_header <- function(header) {
  pattern <- "^(x\\.|#)?((sample|otu|asv|feature|tax|taxon)[ ._-]?(id|name)?|id|name|rowname)s?$"
  header %in%
    c("", "X", "...1") |
    grepl(pattern, valid_text(header), ignore.case = TRUE, perl = TRUE)
}
