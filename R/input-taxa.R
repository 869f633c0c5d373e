# Taxon names across tables.

# What is left of each name without its spelling: `key` (NA for a filler), the `rank` that it
# states, and the bare `name`.
taxon_keys <- function(x) {
  x <- valid_text(x)
  taxa <- parse_taxon(x)
  long <- which(grepl("[;|]|.\\.[a-z]?__|,[pcofgs]:", x, perl = TRUE))
  lineages <- lineages_from_names(x[long])
  if (!is.null(lineages)) {
    last <- length(lineages$lineage) + 1 - match(lineages$of, rev(lineages$lineage))
    rank <- lineages$rank[last]
    species <- lineage_names(lineages, "species")[lineages$of]
    taxa$name[long] <- ifelse(rank %in% "species", species, lineages$name[last])
    taxa$rank[long] <- ifelse(lineages$prefixed[last], rank, NA)
  }
  key <- gsub("[\"']", "", chartr("_", " ", tolower(taxa$name)), perl = TRUE)
  list(key = key, rank = taxa$rank, name = taxa$name)
}

# Gives names that differ in spelling only the spelling of the first table that lists them.
join_taxa <- function(tables, verbose) {
  Map(
    \(x, taxa, arg) {
      if (identical(taxa, colnames(x))) {
        x
      } else {
        sum_repeated_taxa(`colnames<-`(x, taxa), arg, verbose)
      }
    },
    tables,
    common_spellings(lapply(tables, colnames)),
    names(tables)
  )
}

# `names` has each table's taxa, and so has the result.
common_spellings <- function(names) {
  settled <- Reduce(intersect, names)
  open <- lapply(names, setdiff, settled)
  if (sum(lengths(open) > 0) < 2) {
    return(names)
  }
  name <- unlist(open, use.names = FALSE)
  table <- rep(seq_along(open), lengths(open))
  taxa <- taxon_keys(name)
  # A name with no stated rank joins a namesake only if there is no doubt which.
  stated <- !is.na(taxa$rank)
  first_rank <- taxa$rank[stated][match(taxa$key, taxa$key[stated])]
  split <- taxa$key %in% taxa$key[which(taxa$rank != first_rank)]
  group <- ifelse(split & !is.na(taxa$key), paste(taxa$key, taxa$rank, sep = "\r"), taxa$key)
  first <- match(group, group, incomparables = NA)
  joined <- first %in% first[which(table != table[first])] & first %in% first[name != name[first]]
  if (!any(joined)) {
    return(names)
  }
  common <- name[first]
  # One name under several lineages of a table cannot go by any one of them.
  several <- first %in% first[duplicated(first * length(names) + table)]
  bare <- several & !split & !taxa$name[first] %in% settled
  common[bare] <- taxa$name[first[bare]]
  for (k in unique(table[joined & common != name])) {
    own <- joined & table == k
    names[[k]][match(name[own], names[[k]])] <- common[own]
  }
  names
}

check_shared_taxa <- function(tables) {
  if (length(Reduce(intersect, lapply(tables, colnames))) == 0) {
    abort_with_taxa(
      tables,
      "No taxon is in every table.",
      "Bring the tables to one rank, with {.arg rank}. {.fn match_taxa} shows names that nearly
       match, and takes synonyms."
    )
  }
}

# `problem` and `advice` are templates; a few names of each table go between them.
abort_with_taxa <- function(tables, problem, advice) {
  lines <- sprintf(
    "{.arg {names(tables)[%1$d]}} has {first_few(colnames(tables[[%1$d]]), 3)}.",
    seq_along(tables)
  )
  abort_combiseq(c(problem, stats::setNames(lines, rep("x", length(lines))), i = advice))
}

report_overlap <- function(tables, samples = TRUE, taxa = TRUE) {
  describe <- function(names, unit) {
    shared <- length(Reduce(intersect, names))
    if (shared == 0) {
      sizes <- toString(paste(lengths(names), "in", names(names)))
      in_several <- sum(table(unlist(names, use.names = FALSE)) > 1)
      repeated <- if (in_several > 0) in_several else "none"
      return(sprintf("%s: %s; %s in more than one table.", unit, sizes, repeated))
    }
    more <- lengths(names) - shared
    counts <- c(
      paste(shared, "in", if (length(names) == 2) "both" else "all"),
      paste(more, "more in", names(names))[more > 0]
    )
    sprintf("%s: %s.", unit, toString(counts))
  }
  lines <- c(
    if (samples) describe(lapply(tables, rownames), "Samples"),
    if (taxa) describe(lapply(tables, colnames), "Taxa")
  )
  inform_plain(paste(lines, collapse = "\n"))
}

# The names among `known` that the user's `taxa` spell. `known` completes "the taxa that ...".
find_taxa <- function(taxa, known, which, arg = "taxa", advice = NULL) {
  if (!is.character(taxa) && !is.factor(taxa) || length(taxa) == 0) {
    abort_combiseq("{.arg {arg}} must be the names of one or more taxa.")
  }
  taxa <- as.character(taxa)
  index <- match(taxa, known)
  open <- is.na(index)
  if (any(open)) {
    index[open] <- match(taxon_keys(taxa[open])$key, taxon_keys(known)$key, incomparables = NA)
  }
  if (anyNA(index)) {
    abort_combiseq(c(
      "{.arg {arg}} must be among those that {which}, unlike {first_few(taxa[is.na(index)])}.",
      i = "They are {first_few(known)}.",
      i = advice
    ))
  }
  known[unique(index)]
}
