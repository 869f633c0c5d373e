# Kraken reports: a row for each clade, with its percentage, its reads, the reads placed on the
# clade itself, perhaps two minimizer counts, a rank code, a taxid and an indented name. KrakenUniq
# adds a header and spells the rank out, and KrakenTools combines several samples.

rank_of_code <- stats::setNames(c("kingdom", main_ranks), c("K", "D", "P", "C", "O", "F", "G", "S"))

# The element of `file$rows` where the report starts, or NA.
kraken_start <- function(file) {
  is_row <- function(fields) {
    n <- last_filled(fields)
    n >= 6 &&
      all(is_number(fields[1:3])) &&
      !is_number(fields[n]) &&
      (grepl("^([URDKPCOFGS][0-9]*|-)$", fields[n - 2]) &&
        is_number(fields[n - 1]) ||
        n == 9 && is_digits(fields[7]) && grepl("^[a-z ]+$", fields[8]))
  }
  Position(is_row, file$rows)
}

is_kraken <- function(file) {
  if (length(file$header) > 2 && all(vapply(file$rows, `[`, "", 1) %in% c("C", "U"))) {
    abort_file(
      file,
      "is a classifier's list of reads, not its report",
      advice = "Read the file that Kraken's {.code --report} or {.code kaiju2table} wrote."
    )
  }
  !is.na(kraken_start(file))
}

read_kraken <- function(file, request) {
  start <- kraken_start(file)
  if (is.na(start)) {
    abort_file(file, "is not a Kraken report")
  }
  n <- last_filled(file$rows[[start]])
  # Kraken 2.1.3 leaves out the code of the root, so the report may start before the first full row.
  while (
    start > 1 && last_filled(file$rows[[start - 1]]) == n && is_number(file$rows[[start - 1]][2])
  ) {
    start <- start - 1
  }
  spelled_out <- !is_number(file$rows[[start]][n - 1])
  code <- if (spelled_out) n - 1 else n - 2
  columns <- read_columns(file, c(code, n), start - 1, n, indent = TRUE)
  indent <- attr(columns[[n]], "indent")
  names <- as.vector(columns[[n]])
  if (!all(nzchar(names))) {
    abort_file(file, "has no name in row {which(!nzchar(names))[1]}, and may have been cut short")
  }
  ranks <- kraken_ranks(columns[[code]], names, spelled_out)
  wanted <- which(ranks == request$rank)
  clean <- replace(names, wanted, parse_taxon(names[wanted])$name)
  reads <- kraken_samples(columns, if (start > 1) file$rows[[start - 1]], file, start)
  if (all(indent == indent[1])) {
    indent <- depth_from_ranks(ranks)
  }
  c(
    wide_profile(file, reads, names, whole = TRUE),
    list(lineages = single_level_lineages(clean, ranks), parent = parents_by_depth(indent))
  )
}

kraken_ranks <- function(codes, names, spelled_out) {
  distinct <- unique(codes)
  ranks <- if (spelled_out) standard_rank(distinct) else unname(rank_of_code[toupper(distinct)])
  ranks <- replace(ranks, !ranks %in% rank_of_code, NA)[match(codes, distinct)]
  # Since NCBI renamed the rank in 2025, domains have the codes R1 and R2.
  open <- which(is.na(ranks))
  replace(ranks, open[names[open] %in% c("Bacteria", "Archaea", "Eukaryota", "Viruses")], "domain")
}

# The columns of clade reads. A combined report has `<sample>_all` for each sample after `tot_all`,
# and a comment with the name and the file of each. By default the names are S1, S2 and so on.
kraken_samples <- function(columns, header, file, start) {
  at <- setdiff(grep("_all$", header), 2)
  if (length(at) == 0) {
    if (length(columns) > 9) {
      abort_file(file, "combines several reports, but has no header that names them")
    }
    return(stats::setNames(columns[2], file$name))
  }
  samples <- sub("_all$", "", header[at])
  notes <- Filter(\(fields) last_filled(fields) == 2, file$rows[seq_len(start - 1)])
  notes <- Filter(\(fields) startsWith(fields[1], "#"), notes)
  if (length(notes) == length(at)) {
    samples <- sub("^#", "", vapply(notes, `[`, "", 1))
    if (identical(samples, paste0("S", seq_along(at)))) {
      samples <- samples_from_files(vapply(notes, `[`, "", 2))
    }
  }
  stats::setNames(columns[at], samples)
}

# The nearest row above that is less deep.
parents_by_depth <- function(depth) {
  parent <- rep(NA_integer_, length(depth))
  for (level in unique(depth)) {
    rows <- which(depth == level)
    shallower <- which(depth < level)
    parent[rows] <- c(NA, shallower)[findInterval(rows, shallower) + 1]
  }
  parent
}

# A spreadsheet takes the indentation away. A row with no rank then counts as a leaf.
depth_from_ranks <- function(ranks) {
  depth <- match(ranks, c("domain", "kingdom", main_ranks[-1]))
  replace(depth, is.na(depth), ifelse(cumsum(!is.na(depth)) == 0, 0, 9)[is.na(depth)])
}
