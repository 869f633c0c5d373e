# The few terms that a report uses, for a reader who is no statistician.

glossary_meanings <- c(
  `Fold change` = "How many times as abundant a taxon is in the first group as in the second, or
    for one more unit of a measurement. 2 times is a doubling, 0.5 times a halving, and 1 no
    change.",
  Interval = "The fold changes that fit the data.",
  Correlation = "From -1 to 1: how closely a taxon and a feature rise and fall together.",
  Presence = "The change in the share of samples that have the taxon, in percentage points, if all
    were sequenced equally deeply. From 20% to 50% is +30 points.",
  `p and q` = "p is the chance of so clear a result if there were no association. q allows for
    testing many at once: a result is detected if q is under the false discovery rate.",
  `Typical taxon` = "Reads show only how taxa change against each other, and not how many cells
    there are. The typical, or median, taxon is the one in the middle of all changes.",
  Shares = "A taxon's part of a sample's reads. It falls when other taxa grow, even if the taxon
    itself does not change.",
  `Safety margin` = "The data leave some doubt about what stays constant. So a change must hold, in
    one direction, for a range of baselines between the typical taxon and the total of all reads.",
  `Joint test` = "Asks whether a taxon differs at all, such as between any of several groups. Each
    comparison also has a test of its own.",
  Interaction = "Says where a taxon changes faster, and not whether it rises or falls. To rise
    faster includes to fall more slowly. Its fold change is the ratio of the two changes."
)

glossary <- function(words) {
  meanings <- lapply(glossary_meanings[names(glossary_meanings) %in% words], sentences)
  list(paragraph("The words used here:", class = "note"), fact_list(meanings))
}

# Those of the words about baselines that a reader meets in `text`.
baseline_words <- function(text) {
  uses <- c(
    `Typical taxon` = "typical|median",
    Shares = "shares",
    `Safety margin` = "safety margin"
  )
  names(uses)[vapply(uses, \(pattern) any(grepl(pattern, text)), TRUE)]
}
