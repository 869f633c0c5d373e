# What print() says of a score test.

describe_score <- function(analyses, whole) {
  unused <- length(unused_samples(whole))
  list(
    Unused = if (unused > 0) {
      sprintf(
        "%s that cannot show the effect or would unbalance the clusters, which leaves %s",
        number_of(unused, "sample"),
        big_number(used_samples(whole))
      )
    },
    Taxa = describe_taxa(whole),
    Test = paste0(
      "abundance and prevalence scores",
      if (!weighs_taxa(whole$settings)) "; plain Benjamini-Hochberg q-values"
    )
  )
}

score_notes <- function(rows, analysis) {
  c(
    if (shows_presence(rows)) {
      "Presence is the change in the share of samples that have the taxon, in percentage points."
    },
    if (length(caveat_rows(rows)$lone) > 0) {
      sprintf("* Rests on one %s: see effects_by_table().", cohort_word(analysis))
    }
  )
}
