# mOTUs 2 and 3, single or merged. A row is a mOTU, or a taxon at the rank of `-k`, under its name
# or its lineage. Version 4 writes an ordinary table with lineages, and `-A` one like MetaPhlAn's.

is_motus <- function(file) {
  "consensus_taxonomy" %in% file$keys && !any(is_feature_header(setdiff(file$keys, "motu")))
}

read_motus <- function(file, request) {
  keys <- c("motu", "consensus_taxonomy", "ncbi_tax_id")
  columns <- read_tool_columns(
    file,
    "a mOTUs profile",
    keys[2 - "motu" %in% file$keys],
    keys[2],
    keys
  )
  values <- drop_text_columns(other_columns(columns, keys), file)
  names(values)[tolower(names(values)) == "unnamed sample"] <- file$name
  profile <- wide_profile(file, values, sub("^-1$", "unassigned", columns[[1]]))
  text <- sub(" ?\\[(ref|meta|ext)_mOTU\\w+\\]$", "", column_of(columns, keys[2]), perl = TRUE)
  text <- sub("^-1$|^[^|]* sp\\.$", "unassigned", text)
  comments <- paste(unlist(file$rows[seq_len(file$start - 1)]), collapse = " ")
  rank <- if ("motu" %in% file$keys || any(grepl("_mOTU_", columns[[1]], fixed = TRUE))) {
    "species"
  } else if (grepl("-k (kingdom|phylum|class|order|family|genus)", comments)) {
    sub(".*-k (kingdom|phylum|class|order|family|genus).*", "\\1", comments)
  }
  profile$lineages <- lineages_from_names(text) %||%
    node_lineages(file, request, text, ranks = rank)
  profile
}
