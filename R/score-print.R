# What print() says of a score test.

describe_score <- function(analyses, whole) {
  unused <- length(unique(unlist(lapply(analyses, unused_samples))))
  list(
    Unused = if (unused > 0) paste(number_of(unused, "sample"), "that cannot show the effect"),
    Taxa = describe_taxa(whole),
    Typical = unlist(lapply(analyses, describe_typical, length(analyses) > 1)),
    Test = "abundance and prevalence scores"
  )
}

# Effects are measured against the typical taxon, so this is what separates them from shares.
describe_typical <- function(analysis, is_one_of_several) {
  if (is.null(analysis$typical)) {
    return(NULL)
  }
  terms <- trait_terms(analysis)
  lines <- vapply(
    seq_len(nrow(terms)),
    \(k) {
      shifts <- analysis$typical[k, ] * terms$step[k]
      known <- !is.na(shifts)
      changes <- sprintf("%+.*f", max(decimals(max(abs(shifts[known]), 0)), 2L), shifts[known])
      tables <- if (length(shifts) > 1) paste(" in", colnames(analysis$typical)[known])
      term <- if (nrow(terms) > 1 || is_one_of_several) paste(", for", terms$term[k]) else ""
      paste0("its share has a log fold change of ", toString(paste0(changes, tables)), term)
    },
    ""
  )
  encodeString(lines[rowSums(!is.na(analysis$typical)) > 0])
}

score_notes <- function(rows, analysis) {
  c(
    sprintf("Effects are natural-log fold changes %s.", describe_against(analysis)),
    if (any(rows$evidence %in% "presence")) {
      "Where a taxon is more or less often present, no fold change describes that well."
    },
    one_group_note(rows),
    if (length(caveat_rows(rows)$lone) > 0) {
      sprintf("* Rests on one %s: see effects_by_table().", cohort_word(analysis))
    }
  )
}

# If most taxa change, the typical one does too, and then it matters what effects are measured
# against.
share_lines <- function(analysis, n) {
  shares <- share_analysis(analysis)
  if (is.null(shares)) {
    return(NULL)
  }
  rows <- detected_rows(new_abundance_result(shares))
  c(
    "",
    describe_share_changes(shares),
    "So the typical taxon may have changed too. In shares, as with `against = \"total\"`:",
    listed_rows(rows, trait_terms(shares), n)
  )
}

describe_share_changes <- function(shares) {
  found <- sum(headline(shares)$detected)
  sprintf("Most taxa differ in their share of the reads (%d of %d).", found, length(shares$taxa))
}
