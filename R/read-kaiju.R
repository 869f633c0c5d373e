# The table of kaiju2table: a row for each taxon of one rank in each input file, under its name or
# its path. Further rows count the reads that are unclassified, above the rank, or viral.

is_kaiju <- function(file) {
  all(c("file", "taxon_id") %in% file$keys) || all(c("file", "taxon_name") %in% file$keys)
}

read_kaiju <- function(file, request) {
  columns <- read_tool_columns(
    file,
    "a Kaiju table",
    "taxon_name",
    c("file", "reads"),
    c("file", "taxon_id")
  )
  reads <- list(reads = column_of(columns, "reads"))
  profile <- long_profile(file, column_of(columns, "file"), columns[[1]], reads, whole = TRUE)
  profile$samples <- samples_from_files(profile$samples)
  paths <- sub("(;NA)*;$", "", profile$features)
  names <- last_level(paths)
  rest <- grepl("(?i)^(cannot be assigned|belong) to a ", names)
  rank <- intersect(standard_rank(sub("^.*\\) (\\w+).*", "\\1", names[rest])), all_ranks)
  if (length(rank) > 1) {
    abort_file(file, "joins tables of several ranks: {.val {rank}}", advice = "Read them apart.")
  }
  # Viruses are listed at whatever rank their reads were placed.
  viral <- grepl("(?i)^Viruses|vir(us|idae|inae|ales)\\b|\\bphage\\b", paths, perl = TRUE)
  names[rest | viral] <- paths[rest | viral] <- ""
  profile$features[rest] <- "unassigned"
  profile$lineages <- node_lineages(
    file,
    request,
    names,
    ranks = if (length(rank) == 1) rank,
    paths = if (any(paths != names)) paths
  )
  profile
}
