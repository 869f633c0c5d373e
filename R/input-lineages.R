# Lineages, however they are written. They are held in long form, from the root down:
#   of       for each feature, the number of its lineage (features often share one)
#   lineage  for each entry, the number of the lineage that it belongs to
#   rank     for each entry, its rank, or NA if that is not known
#   name     for each entry, its bare name, or NA for a filler

main_ranks <- c("domain", "phylum", "class", "order", "family", "genus", "species")

rank_of_letter <- c(
  d = "domain",
  sk = "domain",
  k = "kingdom",
  p = "phylum",
  c = "class",
  o = "order",
  f = "family",
  g = "genus",
  s = "species",
  t = "strain",
  stats::setNames(main_ranks, paste0("d_", 0:6))
)

all_ranks <- c(
  "domain",
  "kingdom",
  "supergroup",
  "division",
  "subdivision",
  main_ranks[-1],
  "subspecies",
  "strain"
)

standard_rank <- function(x) {
  x <- tolower(trimws(valid_text(x)))
  replace(x, x == "superkingdom", "domain")
}

# Splits single names such as `g__Bacteroides` or `"Bacteroides"(100)` into rank and bare name.
parse_taxon <- function(x) {
  name <- valid_text(x)
  wrapped <- grepl("[\"')\\s]", name, perl = TRUE)
  if (any(wrapped)) {
    bare <- gsub("^[\\s\"]+|\"?(\\([0-9.]+\\))?[\\s\"]*$", "", name[wrapped], perl = TRUE)
    name[wrapped] <- sub("^'([^']*)'$", "\\1", bare, perl = TRUE)
  }
  prefix <- attr(regexpr(rank_prefix, name, perl = TRUE), "match.length")
  written <- substr(name, 1, prefix)
  distinct <- unique(written)
  ranks <- unname(rank_of_letter[tolower(sub("[_:]+$", "", distinct, perl = TRUE))])
  name <- substring(name, prefix + 1)
  list(
    rank = ranks[match(written, distinct)],
    name = replace(name, is_filler(name), NA),
    prefixed = !is.na(x) & prefix > 0,
    written = name
  )
}

# `stated` is the rank of each entry, if headers give it, and `ranks` that of each level, if the
# user does.
new_lineages <- function(of, lineage, entries, ranks = NULL, stated = NULL) {
  distinct <- unique(entries)
  parsed <- lapply(parse_taxon(distinct), `[`, match(entries, distinct))
  lineages <- c(list(of = of, lineage = lineage), parsed[c("rank", "name", "prefixed")])
  if (is.null(stated)) {
    # SILVA's D_5__ numbers a level, which among eukaryotes is no genus.
    eukaryote <- lineage %in% lineage[entries %in% "D_0__Eukaryota"]
    open <- eukaryote | !lineage %in% lineage[!is.na(parsed$rank)]
    if (any(open)) {
      lineages$rank[open] <- place_levels(
        lineage[open],
        parsed$name[open],
        parsed$written[open],
        ranks
      )
    }
  } else {
    # f__Lachnospiraceae in the column of genera fills a gap.
    higher <- match(parsed$rank, all_ranks) < match(stated, all_ranks) & stated != "kingdom"
    lineages$name[which(higher)] <- NA
    lineages$rank <- stated
  }
  lineages$name[repeats_higher_rank(lineages)] <- NA
  lineages
}

lineages_from_text <- function(text, ranks = NULL) {
  distinct <- unique(text)
  # read.csv() turns the separators of a header into dots.
  separators <- "\\||,(?=[pcofgs]:)|\\.+(?=([kpcofgst]|D_[0-9])?__)"
  written <- gsub(separators, ";", valid_text(distinct), perl = TRUE)
  entries <- strsplit(sub(";[; ]+$", "", written, perl = TRUE), ";", fixed = TRUE)
  lineage <- rep(seq_along(entries), lengths(entries))
  new_lineages(match(text, distinct), lineage, as.character(unlist(entries)), ranks)
}

# The lineages in a table's own taxon names, or NULL if these are bare names or identifiers.
lineages_from_names <- function(names, ranks = NULL) {
  pattern <- paste0(";.*;|aceae;|^[\"']?(Bacteria|Archaea|Eukaryota)[^;|]*[;|]|", rank_prefix)
  pattern <- if (is.null(ranks)) pattern else paste0("[;|]|", rank_prefix)
  some <- names[seq(1, length(names), length.out = min(length(names), 1000))]
  if (length(names) > 0 && mean(grepl(pattern, valid_text(some), perl = TRUE)) >= 0.5) {
    lineages_from_text(names, ranks)
  }
}

is_numbered_rank <- function(header) {
  grepl("(?i)^(rank|ta|tax|taxonomy|level|v|x|l)[ ._]?[0-9]+$", header, perl = TRUE)
}

# Lineages from a table with a column for each rank, or one column of text; NULL if it has neither.
lineages_from_table <- function(taxonomy, rank = NULL, ranks = NULL, verbose = FALSE) {
  columns <- if (is.matrix(taxonomy)) asplit(taxonomy, 2) else as.list(taxonomy)
  headers <- standard_rank(names(columns) %||% character(length(columns)))
  text <- which(is_lineage_header(headers))
  ranked <- which(headers %in% c(all_ranks, rank) & !duplicated(headers))
  numbered <- is_numbered_rank(headers) & !vapply(columns, is.numeric, TRUE)
  levels <- which(headers %in% c(all_ranks, ranks, "", "na", NA) | numbered)
  if (all(length(text) > 0, length(ranked) < 2, !headers %in% rank)) {
    return(lineages_from_text(as.character(columns[[text[1]]]), ranks))
  }
  if (length(ranked) > 0 && is.null(ranks)) {
    report_species_columns(names(columns), headers, verbose & identical(rank, "species"))
    ranked <- ranked[order(match(headers[ranked], all_ranks))]
    lineages <- lineages_from_columns(columns[ranked], stated = headers[ranked])
    if (length(ranked) < 6 || !has_families_for_genera(lineages)) {
      return(lineages)
    }
  }
  if (length(levels) > 0) lineages_from_columns(columns[levels], ranks)
}

lineages_from_columns <- function(columns, ranks = NULL, stated = NULL) {
  n <- length(columns[[1]])
  entries <- as.vector(do.call(rbind, lapply(unname(columns), as.character)))
  new_lineages(seq_len(n), rep(seq_len(n), each = length(columns)), entries, ranks, rep(stated, n))
}

# DADA2 heads the levels of any database Kingdom to Species, which puts PR2's families under Genus.
has_families_for_genera <- function(lineages) {
  at <- function(rank) unique(stats::na.omit(lineage_names(lineages, rank)))
  families <- function(rank) sum(grepl(family_ending, at(rank), perl = TRUE))
  families("genus") > max(families("family"), length(at("genus")) / 4)
}

# DADA2's addSpecies() puts its exact matches beside the species of assignTaxonomy().
report_species_columns <- function(names, headers, verbose) {
  species <- which(grepl("^species(\\.+[0-9]+|[ ._]exact)?$", headers))
  species <- species[order(headers[species] != "species")]
  if (verbose && length(species) > 1) {
    inform_combiseq(c(
      "The taxonomy has {length(species)} columns of species. Used the first,
       {.val {names[species[1]]}}, and not {.val {names[species[-1]]}}, where DADA2 puts its exact
       matches.",
      i = "To use those, remove the first and call the other {.val Species}."
    ))
  }
}

is_lineage_header <- function(header) {
  grepl(
    "^#?(taxon|(consensus[ ._]?)?(taxonomy|lineage))$",
    valid_text(header),
    ignore.case = TRUE,
    perl = TRUE
  )
}

# The name of each lineage at `rank`, or NA.
lineage_names <- function(lineages, rank) {
  at <- which(lineages$rank == rank)
  # Databases disagree on whether Bacteria is a kingdom or a domain.
  if (length(at) == 0 && rank %in% c("domain", "kingdom")) {
    at <- which(lineages$rank %in% c("domain", "kingdom"))
  }
  names <- rep(NA_character_, max(lineages$of, lineages$lineage, 0, na.rm = TRUE))
  names[lineages$lineage[at]] <- lineages$name[at]
  if (rank == "species") {
    # Greengenes and DADA2 give the epithet alone, which different genera share.
    genus <- lineage_names(lineages, "genus")
    epithet <- which(grepl("^[a-z][a-z/-]*$", names, perl = TRUE))
    names[epithet] <- ifelse(is.na(genus[epithet]), NA, paste(genus[epithet], names[epithet]))
  }
  names
}

# The ranks that have names, and then NA if there are levels of unknown rank.
ranks_held <- function(lineages) {
  level <- !is.na(lineages$rank) | c(FALSE, diff(lineages$lineage) == 0)
  held <- unique(lineages$rank[!is.na(lineages$name) & level])
  held[order(match(held, all_ranks), is.na(held))]
}

# For each feature, whether its lineage has one of the `entries`.
has_entry <- function(lineages, entries) {
  found <- logical(max(lineages$lineage, 0))
  found[lineages$lineage[entries]] <- TRUE
  fill_with(found[lineages$of], FALSE)
}
