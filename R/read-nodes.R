# Tables whose rows are nodes of a tree such as NCBI's, as from Woltka, taxpasta and Kaiju. A row
# has an identifier, and perhaps a name, a rank, and a path from the root, with or without itself,
# in names or identifiers.

node_lineages <- function(
  file,
  request,
  ids,
  names = NULL,
  ranks = NULL,
  paths = NULL,
  path_ranks = NULL
) {
  # A table with no names at all goes by its taxids.
  nameless <- is.null(names) && mean(is_digits(ids)) > 0.5 && !any(grepl("[^0-9;]", paths))
  names <- ifelse(nzchar(names %||% ids), names %||% ids, ids)
  nodes <- strsplit(paths %||% character(length(ids)), " *; *")
  last <- vapply(nodes, \(x) c("", x)[length(x) + 1], "")
  short <- last != names & last != ids | lengths(nodes) == 0
  nodes[short] <- Map(c, nodes[short], names[short])
  lineage <- rep(seq_along(ids), lengths(nodes))
  entries <- as.character(unlist(nodes))
  entries <- fill_with(names[match(entries, ids)], entries)
  blind <- is.null(paths) | seq_along(ids) %in% lineage[is_digits(entries)]
  written <- replace(entries, !nameless & is_digits(entries), "")
  lineages <- new_lineages(seq_along(ids), lineage, written, request$ranks)
  own <- cumsum(lengths(nodes))
  ranks <- if (is.null(ranks)) {
    guess_node_ranks(lineages$rank[own], lineages$name[own], ids, all(blind), request$rank)
  } else {
    standard_rank(rep_len(ranks, length(ids)))
  }
  # What a row says of its own rank holds wherever it is on a path.
  node <- paste(sequence(lengths(nodes)), entries)
  stated <- replace(ranks[match(node, node[own])], own, ranks)
  listed <- strsplit(standard_rank(path_ranks %||% ""), ";", fixed = TRUE)
  fits <- !is.null(path_ranks) & lengths(listed) == lengths(nodes)
  stated[fits[lineage]] <- as.character(unlist(listed[fits]))
  stated[!matches(stated, "^[a-z ]+$")] <- NA
  depth <- function(rank) match(rank, all_ranks)
  overruled <- paste(lineage, lineages$rank) %in%
    paste(lineage, stated) |
    depth(lineages$rank) >= depth(ranks)[lineage]
  lineages$rank <- fill_with(stated, replace(lineages$rank, which(overruled), NA))
  lineages$rank[!lineages$rank %in% c(all_ranks, request$rank, request$ranks)] <- NA
  taxa <- lineage_names(lineages, request$rank)
  # Strains often have no rank.
  below <- fill_with(depth(ranks), depth(ranks_of_names(names))) > depth(request$rank)
  lost <- which(blind & is.na(taxa) & below)
  if (length(lost) > 0 && (!all(is.na(taxa)) || !all(ranks[lost] %in% all_ranks))) {
    abort_file(
      file,
      "has rows below the rank {.val {request$rank}}, but no names of what they belong to:
       {first_few(names[lost], 3)}",
      advice = "Write it at one rank, or with lineages of names: {.code --add-lineage} in taxpasta,
                and also {.code --name-as-id} in Woltka."
    )
  }
  c(lineages, list(paths = vapply(nodes, paste, "", collapse = ";")))
}

# A profile is mostly made at one rank, which it need not state. It is the one that its paths or its
# names have `shown`, or else the one that was asked for.
guess_node_ranks <- function(shown, names, ids, blind, rank) {
  by_name <- ranks_of_names(names)
  # The names of genes and pathways can look like species.
  are_taxa <- mean(is_digits(ids) | ids == names, na.rm = TRUE) > 0.5
  shown <- fill_with(replace(shown, blind, NA), if (isTRUE(are_taxa)) by_name else NA)
  common <- if (blind) {
    prevailing(fill_with(shown, by_name)[!is.na(names)], 0.5) %||% rank
  } else if (all(is.na(shown))) {
    setdiff(rank, c("family", "genus", "species"))
  } else {
    prevailing(shown[!is.na(shown)], 0.9)
  }
  fill_with(shown, c(common, NA)[1])
}

last_level <- function(paths) sub("^.*; *", "", sub("[; ]+$", "", paths, perl = TRUE), perl = TRUE)
