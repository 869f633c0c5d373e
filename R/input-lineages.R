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

# `g__` (Greengenes, GTDB, MetaPhlAn), `D_5__` (SILVA 132) or `g:` (SINTAX).
rank_prefix <- "^(?:([A-Za-z]|sk|[Dd]_[0-9]+)__|([dkpcofgs]):)"

filler_names <- c(
  "",
  "_",
  "__",
  "na",
  "nan",
  "none",
  "null",
  "other",
  "root",
  "bacterium",
  "sp",
  "sp.",
  "ambiguous_taxa",
  "no blast hit",
  "not_assigned"
)

filler_words <- paste0(
  "(?i)(?<![a-z])(un(cultured|classified|identified|assigned|known)|noname|incertae[ _]sedis|",
  "metagenome)(?![a-z])"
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
  name[in_names(name, filler_names) | grepl(filler_words, name, perl = TRUE)] <- NA
  list(rank = ranks[match(written, distinct)], name = name, prefixed = !is.na(x) & prefix > 0)
}

# `rank` is what the layout says of each entry; a prefix in the entry itself counts for more.
new_lineages <- function(of, lineage, entries, rank) {
  distinct <- unique(entries)
  parsed <- lapply(parse_taxon(distinct), `[`, match(entries, distinct))
  rank[parsed$prefixed] <- parsed$rank[parsed$prefixed]
  list(of = of, lineage = lineage, rank = rank, name = parsed$name, prefixed = parsed$prefixed)
}

# Lineages written as text. Without prefixes, the levels are the seven main ranks in order.
lineages_from_text <- function(text) {
  distinct <- unique(text)
  written <- sub(
    "(?i)^\\s*(r__)?(root|cellular organisms)(\\([0-9.]+\\))?\\s*;",
    "",
    valid_text(distinct),
    perl = TRUE
  )
  # read.csv() turns the separators of a header into dots.
  written <- gsub("\\||,(?=[pcofgs]:)|\\.+(?=([kpcofgst]|D_[0-9])?__)", ";", written, perl = TRUE)
  entries <- strsplit(written, ";", fixed = TRUE)
  depth <- lengths(entries)
  lineage <- rep(seq_along(depth), depth)
  lineages <- new_lineages(
    match(text, distinct),
    lineage,
    as.character(unlist(entries)),
    main_ranks[sequence(depth)]
  )
  # Position tells nothing beside prefixed levels, nor in lineages with more levels than ranks, nor
  # if the sixth level is often a family or an order.
  deep <- depth > length(main_ranks) + 1
  sixth <- lineages$name[!lineages$prefixed & lineages$rank %in% "genus" & !deep[lineage]]
  shifted <- isTRUE(mean(deep) > 0.5) || isTRUE(mean(grepl("(aceae|ales)$", sixth)) > 0.25)
  unplaced <- lineage %in% lineage[lineages$prefixed] | deep[lineage] | shifted
  lineages$rank[unplaced & !lineages$prefixed] <- NA
  lineages
}

# The lineages in a table's own taxon names, or NULL if these are bare names or identifiers.
lineages_from_names <- function(names) {
  pattern <- paste0(";.*;|^[\"']?(Bacteria|Archaea|Eukaryota)[^;|]*[;|]|", rank_prefix)
  some <- names[seq(1, length(names), length.out = min(length(names), 1000))]
  if (length(names) > 0 && mean(grepl(pattern, valid_text(some), perl = TRUE)) >= 0.5) {
    lineages_from_text(names)
  }
}

# Lineages from a table with a column for each rank, or one column of text; NULL if it has neither.
lineages_from_table <- function(taxonomy, rank = NULL) {
  columns <- if (is.matrix(taxonomy)) asplit(taxonomy, 2) else as.list(taxonomy)
  headers <- standard_rank(names(columns) %||% character())
  ranked <- headers %in% c(rank_of_letter, rank)
  numbered <- grepl("^(rank|ta|taxonomy|level|v|l)[ ._]?[0-9]+$", headers)
  if (any(ranked)) {
    ranks <- headers[ranked]
    columns <- columns[ranked]
  } else if (any(numbered)) {
    ranks <- main_ranks[seq_len(sum(numbered))]
    columns <- columns[numbered]
  } else {
    text <- which(is_lineage_header(headers))
    return(if (length(text) > 0) lineages_from_text(as.character(columns[[text[1]]])))
  }
  n <- length(columns[[1]])
  entries <- as.vector(do.call(rbind, lapply(unname(columns), as.character)))
  lineages <- new_lineages(
    seq_len(n),
    rep(seq_len(n), each = length(ranks)),
    entries,
    rep(ranks, n)
  )
  if (any(ranked)) {
    lineages$rank <- rep(ranks, n)
  }
  lineages
}

is_lineage_header <- function(header) {
  grepl(
    "^#?(taxonomy|taxon|(consensus[ ._]?)?lineage)$",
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

ranks_held <- function(lineages) {
  held <- unique(lineages$rank[!is.na(lineages$name) & !is.na(lineages$rank)])
  held[order(match(held, rank_of_letter))]
}
