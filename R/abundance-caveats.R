# What a reader should know about a single finding, as the plots and the report mark it.

# The rows of a tidy table to which each caveat applies.
caveat_rows <- function(rows) {
  flags <- list(
    lone = rows$one.table & rows$detected,
    presence = rows$evidence == "presence" & rows$detected,
    discordant = rows$discordant,
    one.group = rows$one.group & !is.na(rows$estimate)
  )
  lapply(flags, \(flag) which(as.logical(flag)))
}

# The taxa of which every finding rests on one table or cohort.
lone_taxa <- function(rows) {
  lone <- caveat_rows(rows)$lone
  setdiff(rows$taxon[lone], rows$taxon[setdiff(which(rows$detected & !rows$joint), lone)])
}

caveat_labels <- function(analysis) {
  c(
    lone = paste("Rests on one", cohort_word(analysis)),
    presence = "Presence differs",
    discordant = "Sign not settled",
    one.group = "Seen in one group only"
  )
}

caveat_meanings <- c(
  lone = "without the strongest one, the others do not show it.",
  presence = "the clearer change is in how often the taxon is present, and not in its amount.",
  discordant = "another weighting, or another table, gives the opposite sign.",
  one.group = "the direction of the effect is known, but not its size."
)

# Whether any of the `rows` is a finding about presence, and has its size.
shows_presence <- function(rows) any(!is.na(rows[["presence"]][caveat_rows(rows)$presence]))
