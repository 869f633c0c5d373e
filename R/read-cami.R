# The CAMI profile format: for each sample, lines such as `@SampleID:S1`, a header that starts with
# `@@`, and the percentage of each clade, which includes those below it.

is_cami_header <- function(cells) "@@TAXID" %in% toupper(cells[startsWith(cells, "@@")])

is_cami <- function(file) is_cami_header(unlist(file$rows))

read_cami <- function(file, request) {
  header <- Find(is_cami_header, file$rows)
  keys <- header_keys(header %||% "")
  if (!all(c("rank", "taxpath", "percentage") %in% keys)) {
    abort_file(file, "is not a CAMI profile: it has no header with RANK, TAXPATH and PERCENTAGE")
  }
  # Tools add columns of their own, also without a header.
  width <- max(lengths(file$rows)) + 8
  columns <- read_columns(file, TRUE, 0, width)[seq_along(keys)]
  names(columns) <- keys
  first <- columns[[1]]
  headers <- toupper(columns[["@@taxid"]]) == "@@TAXID"
  if (!all(tolower(columns$percentage[headers]) == "percentage")) {
    abort_file(file, "has samples whose columns differ", advice = "Give each a file of its own.")
  }
  tag <- function(name) {
    pattern <- sprintf("(?i)^@%s: *", name)
    ifelse(grepl(pattern, first), sub(pattern, "", first), NA)
  }
  rows <- !grepl("^[#@]", first) & !headers & cumsum(headers) > 0
  if (!any(rows)) {
    abort_file(file, "has a header but no rows")
  }
  samples <- cami_samples(tag("SampleID"), headers, file)
  ranks <- standard_rank(columns$rank[rows])
  paths <- (columns[["taxpathsn"]] %||% columns[["taxpath"]])[rows]
  levels <- c(stats::na.omit(tag("Ranks")), paste(c(main_ranks, "strain"), collapse = "|"))
  levels <- standard_rank(strsplit(levels[1], "|", fixed = TRUE)[[1]])
  odd <- !nzchar(paths) | !ranks %in% c(levels, all_ranks, "no rank", "")
  if (any(odd)) {
    abort_file(file, "has no path, or an unknown rank, for the taxid {first_few(first[rows][odd])}")
  }
  taxids <- columns[["taxpath"]][rows]
  clades <- paste(ranks, taxids, paths)
  block <- cumsum(headers)[rows]
  profile <- long_profile(file, samples[block], clades, list(PERCENTAGE = columns$percentage[rows]))
  profile$counts$sample <- block - 1L
  new <- !duplicated(clades)
  profile[c("samples", "features")] <- list(samples, paths[new])
  profile$lineages <- cami_lineages(paths[new], ranks[new], levels)
  c(profile, list(parent = lineage_parents(taxids[new])))
}

# The name of the sample under each header.
cami_samples <- function(ids, headers, file) {
  block <- cumsum(headers)[!is.na(ids)] + 1
  samples <- ids[!is.na(ids)][match(seq_len(sum(headers)), block)]
  unnamed <- is_blank(samples) | is_default_sample(samples) | samples %in% "unnamed sample"
  replace(samples, unnamed, file$name)
}

# A path ends at its row's rank, but need not start at the first of the `levels`.
cami_lineages <- function(paths, ranks, levels) {
  entries <- strsplit(paste0(paths, "|"), "|", fixed = TRUE)
  depth <- lengths(entries)
  lineage <- rep(seq_along(paths), depth)
  level <- sequence(depth) + fill_with(match(ranks, levels) - depth, 0)[lineage]
  stated <- replace(c(NA, levels)[pmax(level, 0) + 1], cumsum(depth), ranks)
  new_lineages(seq_along(paths), lineage, unlist(entries), stated = stated)
}
