# Emu's tables, which have a column for each rank from the lowest up: one sample's `abundance` and
# perhaps `estimated counts`, or a column for each of several. There an empty cell is 0.

emu_keys <- c("tax_id", "lineage", "clade", "species_subgroup", "species_group")

is_emu <- function(file) {
  ranks <- match(file$keys[file$keys %in% c(all_ranks, "superkingdom")], all_ranks, nomatch = 1)
  all(c("tax_id", "abundance") %in% file$keys) &&
    !any(is_sample_header(file$header)) ||
    "superkingdom" %in% file$keys && length(ranks) > 1 && ranks[1] > ranks[2] ||
    startsWith(file$label, "emu-combined")
}

read_emu <- function(file, request) {
  describes <- function(keys) keys %in% emu_keys | standard_rank(keys) %in% all_ranks
  lowest <- order(file$keys != "tax_id", -match(standard_rank(file$keys), all_ranks))[1]
  columns <- read_named_columns(
    file,
    lowest,
    c(lowest, which(describes(file$keys))),
    nameless = TRUE
  )
  annotation <- columns[describes(header_keys(names(columns)))]
  values <- drop_text_columns(columns[-1][!describes(header_keys(names(columns)[-1]))], file)
  if (any(is_measure(names(values), c(count_header, "abundance")))) {
    values <- sample_columns(values[is_measure(names(values))], replace(file, "verbose", FALSE))
  } else {
    # Combining a folder also takes in each sample's copy without the rarest species.
    whole <- sub("-threshold-[0-9.e-]+$", "", names(values))
    copy <- whole != names(values) & whole %in% names(values)
    report_passed_over(file, "copies of samples", names(values)[copy])
    values <- lapply(values[!copy], \(x) replace(x, is_blank(x), 0L))
  }
  profile <- wide_profile(file, values, sub("^$", "unassigned", columns[[1]]))
  profile$lineages <- lineages_from_table(annotation, request$rank, request$ranks)
  profile
}
