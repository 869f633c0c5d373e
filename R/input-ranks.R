# Sums tables to a taxonomic rank, and says what that left out or joined.

# Sums each table that has a taxonomy, or lineages for names, to `rank`. A table of bare names
# beside them is taken to be at that rank already. The others' sources gain the `taxa` that their
# columns went into.
sum_sources_to_rank <- function(sources, rank, verbose) {
  rank <- check_rank(rank)
  if (is.null(rank) || rank == "feature") {
    return(sources)
  }
  lineages <- lapply(sources, \(source) {
    kept_lineages(source$kept, colnames(source$values)) %||%
      lineages_from_table(source$taxonomy, rank, verbose = verbose) %||%
      lineages_from_names(colnames(source$values))
  })
  if (all(lengths(lineages) == 0)) {
    abort_combiseq(c(
      "{.arg rank} needs a taxonomy, and {.arg {names(sources)}} {?has/have} none.",
      i = "Leave out {.arg rank} to use the taxa as they are.",
      i = "A table from {.fn read_taxa} loses its taxonomy when it is subset: read it at this rank."
    ))
  }
  for (arg in names(sources)[lengths(lineages) > 0]) {
    x <- sources[[arg]]$values
    taxa <- taxa_at_rank(x, lineages[[arg]], rank, arg, verbose)
    sources[[arg]][c("values", "taxa")] <- list(sum_columns(x, taxa), taxa)
  }
  sources
}

# The name at `rank` of each column of `x`, or NA for one that is left out.
taxa_at_rank <- function(x, lineages, rank, what, verbose) {
  taxa <- lineage_names(lineages, rank)[lineages$of]
  if (all(is.na(taxa))) {
    abort_missing_rank(what, rank, ranks_held(lineages))
  }
  totals <- column_totals(x)
  parent <- lineage_parents(valid_text(colnames(x)))
  nested <- isTRUE(is_nested(parent, totals))
  if (nested) {
    taxa[!clades_at_rank(lineages, parent, rank)] <- NA
  }
  if (verbose) {
    named <- sum(totals[!is.na(taxa)]) / sum(totals[!nested | is.na(parent)])
    report_unnamed(1 - named, rank, what)
    report_homonyms(find_homonyms(lineages, taxa, rank), what)
  }
  taxa
}

check_rank <- function(rank) {
  if (is.null(rank)) {
    return(NULL)
  }
  if (!rlang::is_string(rank) || !nzchar(rank)) {
    abort_combiseq("{.arg rank} must be the name of one rank, such as {.val genus}.")
  }
  standard_rank(rank)
}

abort_missing_rank <- function(what, rank, held) {
  abort_combiseq(c(
    "{.code {what}} has no names at the rank {.val {rank}}.",
    i = if (!all(is.na(held))) "It holds {.val {held[!is.na(held)]}}: choose with {.arg rank}.",
    i = if (anyNA(held)) {
      "Its lineages have levels that do not show their ranks. Name each level with {.arg ranks} of
       {.fn read_taxa}, which also takes a table in memory."
    } else if (length(held) == 0) {
      "Nothing in it has a name and a rank. {.code rank = \"feature\"} takes it as it is."
    }
  ))
}

report_unnamed <- function(share, rank, what, rows = NULL) {
  if (isTRUE(share > 1e-6)) {
    inform_combiseq(paste(
      "Left out {percent(share)} of the reads of {.code {what}}, which",
      if (length(rows) > 0) "are under {first_few(rows)}." else "have no {rank} name."
    ))
  }
}

# The names among `taxa` that stand under more than one lineage.
find_homonyms <- function(lineages, taxa, rank) {
  above <- main_ranks[match(rank, main_ranks) - 1]
  if (length(above) == 0 || is.na(above) || !anyDuplicated(taxa, incomparables = NA)) {
    return(NULL)
  }
  # A report lists each clade once, so a name that it repeats is another clade.
  single <- !anyDuplicated(lineages$lineage)
  parents <- if (single) lineages$of else lineage_names(lineages, above)[lineages$of]
  known <- !is.na(taxa) & !is.na(parents)
  taxa <- taxa[known]
  parents <- parents[known]
  unique(taxa[parents != parents[match(taxa, taxa)]])
}

report_homonyms <- function(homonyms, what) {
  if (length(homonyms) > 0) {
    inform_combiseq(
      "Summed {length(homonyms)} name{?s} found more than once in {.code {what}}:
       {first_few(homonyms)}."
    )
  }
}
