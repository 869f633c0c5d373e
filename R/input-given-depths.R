# The argument `depth`, which turns a table of shares back into counts.

# For each table that `depth` covers, its samples' numbers of reads.
given_depths <- function(depth, context, study) {
  tables <- names(study$tables)
  if (!is.list(depth) || is.object(depth)) {
    depth <- stats::setNames(rep(list(depth), length(tables)), tables)
  } else if (!all(rlang::names2(depth) %in% tables) || anyDuplicated(names(depth))) {
    abort_combiseq(c(
      "{.arg depth} is a list, so each element must be named for a table of its own.",
      i = "The tables are {first_few(tables)}."
    ))
  }
  depth <- Filter(Negate(is.null), depth)
  Map(table_depth, depth, names(depth), MoreArgs = list(context, study))
}

table_depth <- function(depth, table, context, study) {
  k <- match(table, names(context$samples))
  context[c("samples", "sheets")] <- list(context$samples[k], context$sheets[k])
  frame <- gather_variables(list(as_input(depth, "depth")), context)$frame
  if (length(frame) != 1 || !is.double(frame[[1]])) {
    abort_combiseq("{.arg depth} must be one number for each sample, such as {.code ~reads}.")
  }
  samples <- rownames(study$tables[[table]])
  reads <- frame[[1]][match(samples, rownames(frame))]
  is_bad <- is.na(reads) | reads < 1
  if (any(is_bad)) {
    abort_combiseq(c(
      "{.arg depth} is missing or under 1 for {sum(is_bad)} sample{?s} of {.arg {table}}:
       {first_few(samples[is_bad])}.",
      i = "Give each sample's number of reads, or leave those samples out."
    ))
  }
  reads
}

# What one read adds to each row of the table `x`, which is the one that was `given` or its sum.
share_of_read <- function(x, given, depth, is_shares, table) {
  if (!is_shares) {
    abort_combiseq(c(
      "{.arg depth} is for relative abundances, but {.arg {table}} holds counts.",
      i = "Leave it out. For several tables, name those that need it: {.code list(b = ~reads)}."
    ))
  }
  one.read <- whole_of_shares(x, given) / depth
  if (mean(row_totals(x > 0) > depth) > 0.5) {
    abort_combiseq(c(
      "{.arg depth} gives most samples of {.arg {table}} fewer reads than they have taxa.",
      i = "Give the number of reads itself, and not its logarithm or in millions."
    ))
  }
  one.read
}

# What all of a sample's reads add up to. The rows may fall short of it, if taxa were left out.
whole_of_shares <- function(x, given) {
  most <- max(row_totals(x))
  usual <- c(1, 100, 1e6)
  fits <- most <= 1.01 * usual & most > usual / 10
  if (any(fits)) usual[fits] else max(row_totals(given))
}

# A taxon that was seen has at least one read.
as_counts <- function(x, one.read) {
  whole <- \(reads) pmax(round(reads), reads > 0)
  if (is.matrix(x)) {
    return(whole(x / one.read))
  }
  x@x <- whole(x@x / one.read[x@i + 1])
  x
}
