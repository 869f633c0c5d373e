#' Bring the taxa of several tables under common names
#'
#' Gives taxa whose names differ in spelling only the same name, as every analysis does by itself,
#' and shows the names that nearly match. Those are other groups than their namesakes in some
#' databases and the same in others, so they are joined only if you give them as `synonyms`.
#'
#' Spelling is a rank prefix (`g__`, `D_5__`), the lineage in front, letter case, quotes, and an
#' underscore for a space. Near misses are such as `[Prevotella]`, `Prevotella_7`, `Clostridium_A`
#' and `Escherichia-Shigella`, and Greengenes2's `Blautia_A_141781` beside GTDB's `Blautia_A`.
#'
#' @param tables A list of two or more tables, in any form that [combiseq-inputs] lists.
#' @param synonyms A data frame or matrix of two columns: a name, and the name to give it instead.
#'   Taxa of a table that end up with one name are summed.
#' @param verbose Whether to print the overlap and the near misses.
#' @return A list of samples x taxa matrices. Its attribute `near.misses` is a data frame of each
#'   `taxon` that another table lacks, the similar name there (`near`), its `table`, and its `share`
#'   of that table's reads. The first two columns of the rows that you accept serve as `synonyms`.
#' @seealso [read_taxa()]
#' @examples
#' amplicon <- rbind(S1 = c(g__Blautia = 50, `g__Escherichia-Shigella` = 30), S2 = c(10, 5))
#' shotgun <- rbind(S1 = c(Blautia = 700, Escherichia = 200), S2 = c(90, 40))
#' matched <- match_taxa(list(amplicon = amplicon, shotgun = shotgun))
#'
#' match_taxa(matched, synonyms = attr(matched, "near.misses")[1:2])
#' @export
match_taxa <- function(tables, synonyms = NULL, verbose = TRUE) {
  verbose <- check_flag(verbose, "verbose")
  sources <- as_sources(tables)
  if (length(sources) < 2) {
    abort_combiseq("{.arg tables} must hold at least two tables.")
  }
  tables <- source_tables(check_sources(orient_by_inputs(sources, list(), NULL, verbose)), verbose)
  tables <- join_taxa(apply_synonyms(tables, synonyms), verbose)
  near <- near_misses(tables)
  if (verbose) {
    report_overlap(tables, samples = FALSE)
    report_near_misses(near)
  }
  structure(restore_taxonomy(tables, lapply(sources, `[[`, "kept")), near.misses = near)
}

apply_synonyms <- function(tables, synonyms) {
  if (is.null(synonyms)) {
    return(tables)
  }
  pairs <- if (identical(ncol(synonyms), 2L)) lapply(as.data.frame(synonyms), as_names)
  if (is.null(pairs) || any(is_blank(unlist(pairs)))) {
    abort_combiseq("{.arg synonyms} must have two columns: a name, and the name to give it.")
  }
  from <- taxon_keys(pairs[[1]])
  from$key[is.na(from$key)] <- pairs[[1]][is.na(from$key)]
  twice <- pairs[[2]] != pairs[[2]][match(paste(from$key, from$rank), paste(from$key, from$rank))]
  if (any(twice)) {
    abort_combiseq(c(
      "{.arg synonyms} gives more than one name for {first_few(unique(pairs[[1]][twice]))}.",
      i = "To join a group to several taxa, give each of those the name of the group."
    ))
  }
  used <- logical(length(from$key))
  for (k in seq_along(tables)) {
    names <- colnames(tables[[k]])
    own <- taxon_keys(names)
    row <- match(own$key, from$key)
    row[which(own$rank != from$rank[row])] <- NA
    row <- ifelse(names %in% pairs[[1]], match(names, pairs[[1]]), row)
    used[row[!is.na(row)]] <- TRUE
    # The new name takes the spelling that this table already has for it.
    to <- pairs[[2]][row]
    present <- match(taxon_keys(to)$key, own$key, incomparables = NA)
    to[!is.na(present)] <- names[present[!is.na(present)]]
    tables[[k]] <- sum_columns(tables[[k]], ifelse(is.na(row), names, to))
  }
  unused <- !from$key %in% from$key[used]
  if (any(unused)) {
    warn_combiseq("No table has {first_few(pairs[[1]][unused])} of {.arg synonyms}.")
  }
  tables
}

near_misses <- function(tables) {
  keys <- lapply(tables, \(x) taxon_keys(colnames(x)))
  pairs <- which(diag(length(tables)) == 0, arr.ind = TRUE)
  found <- Map(
    \(k, j) {
      taxa <- colnames(tables[[k]])
      open <- which(!taxa %in% colnames(tables[[j]]) & !is.na(keys[[k]]$key))
      forms <- simpler_names(keys[[k]]$key[open])
      taxon <- rep_len(open, length(forms))
      near <- match(forms, chartr("/", "-", keys[[j]]$key), incomparables = NA)
      keep <- !is.na(near) & !(keys[[k]]$rank[taxon] != keys[[j]]$rank[near]) %in% TRUE
      # A numbered name is a part of its nearest form, and of no other.
      numbered <- grepl(" [0-9]{4,}( |$)", keys[[k]]$key[taxon])
      keep[keep] <- !(numbered[keep] & duplicated(taxon[keep]))
      totals <- unname(column_totals(tables[[k]]))
      data.frame(
        taxon = taxa[taxon[keep]],
        near = colnames(tables[[j]])[near[keep]],
        table = rep(names(tables)[k], sum(keep)),
        share = totals[taxon[keep]] / sum(totals)
      )
    },
    pairs[, 1],
    pairs[, 2]
  )
  near <- unique(do.call(rbind, unname(found)))
  near <- near[order(-near$share), ]
  rownames(near) <- NULL
  near
}

# For each name, several of the names that it may be a part or a union of, one set after another.
simpler_names <- function(key) {
  plain <- gsub("[][]|^candidatus ", "", chartr("/", "-", key))
  parts <- sub(" .*", "", plain)
  c(
    plain,
    # Greengenes2 numbers the parts of GTDB's groups, as in Blautia_A_141781.
    gsub(" [0-9]+(?= |$)", "", plain, perl = TRUE),
    gsub(" ([a-z]{1,2}|[0-9]+)(?= |$)", "", plain, perl = TRUE),
    parts,
    sub("-.*", "", parts),
    sub("^[^-]*-([^-]*).*", "\\1", parts),
    sub(".*-", "", parts)
  )
}

report_near_misses <- function(near) {
  if (nrow(near) == 0) {
    return(invisible())
  }
  shown <- utils::head(near, 15)
  lines <- sprintf(
    "%s (%s of %s) and %s",
    encodeString(shown$taxon, quote = "\""),
    percent(shown$share),
    shown$table,
    encodeString(shown$near, quote = "\"")
  )
  inform_combiseq(c(
    "{nrow(near)} pair{?s} of names nearly match{?es/}, and {?was/were} kept apart:",
    stats::setNames(sprintf("{lines[%d]}", seq_along(lines)), rep("*", length(lines))),
    i = "To join some, give them as {.arg synonyms}. All are in the attribute {.val near.misses}."
  ))
}
