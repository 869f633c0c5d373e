# How a table's values stand for reads. That is settled once, from the table as it was given, since
# a sum to a rank or a subset of the samples hides it. A study's `reads` has, for each table:
#   one.read   only for shares: what one read adds to each sample's values, by sample name
#   floor      the least count that the pipeline reports
#   parts      only if the floor is over 1 and columns were summed: the table before that, with
#              each column named for the taxon that it went into

# `unsummed` is from unsummed_tables(), and `depths` from given_depths(). `totals` has each
# table's, by sample name.
settle_reads <- function(study, unsummed, depths, totals) {
  study$reads <- list()
  for (name in names(study$tables)) {
    x <- study$tables[[name]]
    is_summed <- !is.null(unsummed[[name]])
    given <- if (is_summed) rows_named(unsummed[[name]], rownames(x)) else x
    # A table that lists every rank has its true totals only after the sum, and any other before.
    is_shares <- study$relative[[name]] ||
      has_one_total(x, totals[[name]][rownames(x)]) ||
      is_summed && has_one_total(given)
    if (!is.null(depths[[name]])) {
      one.read <- share_of_read(x, given, depths[[name]], is_shares, name)
      study$tables[[name]] <- as_counts(x, one.read)
      given <- if (is_summed) as_counts(given, one.read) else study$tables[[name]]
      study$relative[[name]] <- is_shares <- FALSE
    }
    reads <- find_reads(given, is_shares)
    if (is_summed && reads$floor > 1) {
      reads$parts <- given[, !is.na(colnames(given)), drop = FALSE]
    }
    study$reads[[name]] <- reads
  }
  study
}

# For each table, NULL or its columns before they were summed, under the names that they have in
# `tables` (NA if they were left out). `listed` are the taxa of each before the tables were joined.
unsummed_tables <- function(sources, summed, listed, tables) {
  is_summed <- mapply(\(source, x) ncol(source$values) > ncol(x), sources, tables)
  joined <- if (any(is_summed)) common_spellings(listed)
  lapply(stats::setNames(nm = names(which(is_summed))), \(name) {
    x <- as_double_table(sources[[name]]$values)
    taxa <- summed[[name]][["taxa"]] %||% colnames(x)
    dimnames(x) <- list(rownames(tables[[name]]), joined[[name]][match(taxa, listed[[name]])])
    x
  })
}

# Counts per million are known by their sums, even if they were rounded or some taxa were left out,
# and so are fractions of any other one total.
has_one_total <- function(x, totals = row_totals(x)) {
  are_near <- \(share) mean(totals >= share * max(totals)) > 0.5
  is_per_million <- abs(max(totals) / 1e6 - 1) < 0.01 && are_near(0.8)
  is_per_million || are_near(0.99) && has_fractions(x)
}

find_reads <- function(x, is_shares) {
  found <- from_core(.Call(wrap__find_reads, core_cells(x), nrow(x), ncol(x), is_shares))
  list(one.read = if (is_shares) stats::setNames(found$one_read, rownames(x)), floor = found$floor)
}

# One for each table, or one for all if they are cohorts that were cut from one table. Results that
# earlier versions stored have none.
study_reads <- function(study) study$reads %||% find_all_reads(study)

find_all_reads <- function(study) {
  Map(\(x, relative) find_reads(x, relative || has_one_total(x)), study$tables, study$relative)
}
