# Brings one table into shape: samples in rows, usable names, valid values.

transpose <- function(x) if (is.matrix(x)) t(x) else Matrix::t(x)
row_totals <- function(x) if (is.matrix(x)) rowSums(x) else Matrix::rowSums(x)
column_totals <- function(x) if (is.matrix(x)) colSums(x) else Matrix::colSums(x)
stored_values <- function(x) if (is.matrix(x)) x else x@x

rows_named <- function(x, samples) {
  if (identical(rownames(x), samples)) x else x[samples, , drop = FALSE]
}

# A table as the core takes it.
core_cells <- function(x) {
  if (is.matrix(x)) list(values = x) else list(values = x@x, starts = x@p, rows = x@i)
}

# Whether the samples are in the columns, going by sets of names that are `known` to be samples,
# or else by the `size` of a trait. NA if neither tells.
samples_in_columns <- function(x, known, size = NULL) {
  for (names in known) {
    in_rows <- sum(!is.na(match_samples(rownames(x), names)))
    if (in_rows == nrow(x)) {
      return(FALSE)
    }
    in_columns <- sum(!is.na(match_samples(colnames(x), names)))
    if (in_rows + in_columns > 0) {
      return(in_columns >= in_rows && in_columns / ncol(x) > in_rows / nrow(x))
    }
  }
  if (any(size == dim(x))) size != nrow(x) else NA
}

# Turns round the tables that have their taxa in rows. A table about which `known[[k]]` and
# `sizes[[k]]` say nothing follows the others.
orient_sources <- function(sources, known, sizes, verbose) {
  turn <- vapply(
    seq_along(sources),
    \(k) {
      !sources[[k]]$oriented && samples_in_columns(sources[[k]]$values, known[[k]], sizes[[k]])
    },
    TRUE
  )
  for (k in which(is.na(turn))) {
    settled <- lapply(which(!is.na(turn)), \(j) dimnames(sources[[j]]$values)[[1 + turn[j]]])
    turn[k] <- isTRUE(samples_in_columns(sources[[k]]$values, settled))
  }
  for (k in which(turn)) {
    sources[[k]]$values <- transpose(sources[[k]]$values)
    if (verbose) {
      inform_combiseq(
        "{.arg {names(sources)[k]}} has its samples in columns, so it was turned round."
      )
    }
  }
  sources
}

check_table_names <- function(x, arg, joined) {
  if (nrow(x) == 0 || ncol(x) == 0) {
    abort_combiseq("{.arg {arg}} is empty: it has {nrow(x)} row{?s} and {ncol(x)} column{?s}.")
  }
  samples <- rownames(x)
  if (joined && is.null(samples)) {
    abort_combiseq(c(
      "{.arg {arg}} has no sample names, which are needed to join it to the other tables.",
      i = "Set them with {.fn rownames}."
    ))
  }
  blank <- which(is.na(samples) | !nzchar(samples))
  if (length(blank) > 0) {
    abort_combiseq(c(
      "{.arg {arg}} has samples with no name, at positions {first_few(blank, quote = '')}.",
      i = "Name them, or remove them."
    ))
  }
  if (anyDuplicated(samples)) {
    abort_combiseq(c(
      "{.arg {arg}} has repeated sample names: {first_few(unique(samples[duplicated(samples)]))}.",
      i = "Give each sample its own name, or add up the runs of a sample with {.fn rowsum}."
    ))
  }
}

# Names what has no name. A bare matrix may do without; one blank among names is a taxon too.
fill_names <- function(x) {
  if (is.null(rownames(x))) {
    rownames(x) <- paste0("Sample", seq_len(nrow(x)))
  }
  taxa <- colnames(x) %||% character(ncol(x))
  blank <- which(is.na(taxa) | !nzchar(taxa))
  if (length(blank) > 0) {
    colnames(x) <- replace(taxa, blank, paste0("Taxon", blank))
  }
  x
}

check_counts <- function(x, arg) {
  values <- stored_values(x)
  lowest <- min(values, 0)
  if (is.na(lowest)) {
    abort_cells(x, is.na(values), arg, "missing", "Write 0 where a taxon was not seen.")
  }
  if (lowest < 0) {
    abort_cells(x, values < 0, arg, "negative", "Give counts or shares, not transformed values.")
  }
  if (is.double(values) && max(values, 0) == Inf) {
    abort_cells(x, values == Inf, arg, "infinite", "Give counts or shares.")
  }
}

# `bad` marks cells among the stored values of `x`.
abort_cells <- function(x, bad, arg, kind, advice, columns = "Taxa") {
  abort_combiseq(c(
    "{.code {arg}} has {sum(bad)} {kind} {cli::qty(sum(bad))}value{?s}.",
    x = "Samples: {first_few(names_of_cells(x, which(bad), 1))}.",
    x = "{columns}: {first_few(names_of_cells(x, which(bad), 2))}.",
    i = "{advice}"
  ))
}

names_of_cells <- function(x, at, side) {
  cells <- if (is.matrix(x)) arrayInd(at, dim(x)) else cbind(x@i[at] + 1, findInterval(at - 1, x@p))
  dimnames(x)[[side]][unique(cells[, side])]
}

is_relative <- function(x, totals = row_totals(x)) max(totals) <= 101 && has_fractions(x)

has_fractions <- function(x) any(stored_values(x) != trunc(stored_values(x)))

as_double_table <- function(x) {
  if (is.integer(x)) {
    storage.mode(x) <- "double"
  }
  x
}

# Adds up the columns of each group, in order of first appearance. Columns of group NA are left out.
sum_columns <- function(x, group) {
  names <- unique(group[!is.na(group)])
  index <- match(group, names)
  kept <- which(!is.na(index))
  summed <- if (length(kept) == length(names)) {
    x[, kept, drop = FALSE]
  } else if (is.matrix(x)) {
    t(rowsum(t(as_double_table(x[, kept, drop = FALSE])), index[kept]))
  } else {
    x %*% Matrix::sparseMatrix(kept, index[kept], x = 1, dims = c(ncol(x), length(names)))
  }
  dimnames(summed) <- list(rownames(x), names)
  summed
}

sum_repeated_taxa <- function(x, arg, verbose) {
  taxa <- colnames(x)
  if (!anyDuplicated(taxa)) {
    return(x)
  }
  if (verbose) {
    inform_combiseq(
      "{.code {arg}} lists some taxa more than once, and their counts were summed:
       {first_few(unique(taxa[duplicated(taxa)]))}."
    )
  }
  sum_columns(x, taxa)
}
