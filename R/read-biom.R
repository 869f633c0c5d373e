# BIOM 1 (JSON) and 2 (HDF5). Both are kept sparse until their features have been summed.

damaged_biom <- "is a damaged BIOM file: its entries do not fit its names"

read_biom <- function(file, request) {
  if (file$kind == "text") {
    abort_file(file, "is not a BIOM file")
  }
  biom <- if (file$kind == "json") read_biom_json(file) else read_biom_hdf5(file)
  features <- clean_text(as_names(biom$features))
  samples <- clean_text(as_names(biom$samples))
  within <- function(index, names) isTRUE(all(index >= 0 & index < length(names)))
  complete <- lengths(biom[c("sample", "feature")]) == length(biom$value)
  described <- lengths(biom$annotation) == length(features)
  if (!all(complete, described, within(biom$sample, samples), within(biom$feature, features))) {
    abort_file(file, damaged_biom)
  }
  if (length(biom$value) == 0) {
    abort_file(file, "holds no counts")
  }
  counts <- list(
    sample = as.integer(biom$sample),
    feature = as.integer(biom$feature),
    value = as.double(biom$value)
  )
  profile <- list(samples = samples, features = features, counts = counts)
  # Only Woltka spells it so.
  file$is_woltka <- "Lineage" %in% names(biom$annotation)
  profile$lineages <- annotation_lineages(
    file,
    request,
    lapply(biom$annotation, clean_text),
    features
  )
  # taxpasta's features are taxids, each with a lineage of its own, and may include each other.
  paths <- sub(";+$", "", gsub(";;+", ";", valid_text(as.character(biom$annotation[["taxonomy"]]))))
  are_nodes <- length(paths) > 0 && all(is_digits(features)) && !anyDuplicated(paths, "")
  nest_lineages(profile, file, request, paths = if (are_nodes) paths else features)
}

read_biom_json <- function(file) {
  check_suggested("jsonlite", "to read a BIOM 1 file")
  biom <- tryCatch(jsonlite::read_json(file$path), error = \(error) {
    abort_file(file, "is damaged JSON", conditionMessage(error))
  })
  if (!all(c("rows", "columns", "data", "matrix_type") %in% names(biom))) {
    abort_file(file, "is JSON, but not a BIOM table")
  }
  id <- function(x) {
    id <- if (is.list(x)) unlist(x[["id"]])
    if (length(id) == 1) {
      as_names(id)
    } else {
      abort_file(file, "is a damaged BIOM file: an id is missing")
    }
  }
  ids <- function(side) vapply(side, id, "")
  samples <- ids(biom$columns)
  sparse <- identical(unlist(biom$matrix_type), "sparse")
  width <- if (sparse) 3 else length(samples)
  cells <- unlist(biom$data)
  if (
    !is.numeric(cells %||% 0) ||
      any(lengths(biom$data) != width) ||
      length(cells) != width * length(biom$data)
  ) {
    abort_file(file, "is a damaged BIOM file: its data are not rows of {width} numbers")
  }
  cells <- matrix(as.double(cells), width)
  entries <- if (sparse) {
    list(feature = cells[1, ], sample = cells[2, ], value = cells[3, ])
  } else {
    list(feature = col(cells) - 1L, sample = row(cells) - 1L, value = cells)
  }
  c(
    entries,
    list(samples = samples, features = ids(biom$rows), annotation = json_annotation(biom$rows))
  )
}

json_annotation <- function(rows) {
  metadata <- lapply(rows, `[[`, "metadata")
  keys <- unique(unlist(lapply(metadata, names)))
  # biomformat::write_biom() writes the lineage as the metadata itself.
  if (is.null(keys) && any(lengths(metadata) > 1)) {
    metadata <- lapply(metadata, \(x) list(taxonomy = x))
    keys <- "taxonomy"
  }
  joined <- function(x) {
    paste(vapply(x, \(level) as.character(level %||% "")[1], ""), collapse = ";")
  }
  sapply(keys, \(key) vapply(metadata, \(x) joined(as.list(x)[[key]]), ""), simplify = FALSE)
}

read_biom_hdf5 <- function(file) {
  lapply(c("rhdf5", "callr"), check_suggested, "to read a BIOM 2 file or a QIIME 2 table")
  parts <- call_apart(read_hdf5_parts, list(file$path, max_file_bytes))
  if (is.character(parts)) {
    abort_file(file, "could not be read as a BIOM 2 table", parts)
  }
  # The matrix is in compressed rows: feature i has the entries from indptr[i] up to indptr[i + 1].
  sizes <- diff(as.double(parts$indptr))
  if (
    length(sizes) != length(parts$features) ||
      !isTRUE(all(sizes >= 0) && sum(sizes) == length(parts$data))
  ) {
    abort_file(file, damaged_biom)
  }
  # A lineage is a column of levels.
  joined <- function(x) {
    if (is.matrix(x)) do.call(paste, c(asplit(x, 1), sep = ";")) else as_names(x)
  }
  list(
    feature = rep(seq_along(sizes) - 1L, sizes),
    sample = parts$indices,
    value = parts$data,
    samples = parts$samples,
    features = parts$features,
    annotation = lapply(parts$metadata, joined)
  )
}

# Calls `f` in a new R process, and returns its value or the text of its error. A damaged file can
# crash or hang the libraries for HDF5 and old Excel, or leave them unable to open the next.
call_apart <- function(f, arguments, seconds = 30 + file.size(arguments[[1]]) / 1e6) {
  # Attaching the default packages would take longer than most files do.
  variables <- c(callr::rcmd_safe_env(), R_DEFAULT_PACKAGES = "NULL")
  tryCatch(
    callr::r(f, arguments, timeout = seconds, env = variables, user_profile = FALSE),
    error = \(error) {
      error$parent$message %||% "The library gave up on it, so it is probably damaged."
    }
  )
}

# The datasets of a BIOM 2 file, or a sentence that says why not. It runs without this package.
read_hdf5_parts <- function(path, max_bytes) {
  contents <- rhdf5::h5ls(path)
  contents <- contents[contents$otype == "H5I_DATASET", ]
  paths <- paste(contents$group, contents$name, sep = "/")
  wanted <- c(
    samples = "/sample/ids",
    features = "/observation/ids",
    data = "/observation/matrix/data",
    indices = "/observation/matrix/indices",
    indptr = "/observation/matrix/indptr"
  )
  if (!all(wanted %in% paths)) {
    return(paste("It has no dataset", setdiff(wanted, paths)[1]))
  }
  cells <- vapply(strsplit(contents$dim, " x "), \(x) prod(as.double(gsub("[( )]", "", x))), 0)
  if (8 * max(cells, na.rm = TRUE) > max_bytes) {
    return("A dataset in it is over the limit of 8 GB.")
  }
  read <- function(name) {
    x <- rhdf5::h5read(path, name, bit64conversion = "double")
    if (is.matrix(x)) x else as.vector(x)
  }
  described <- contents$group == "/observation/metadata"
  metadata <- stats::setNames(lapply(paths[described], read), contents$name[described])
  c(lapply(wanted, read), list(metadata = metadata))
}
