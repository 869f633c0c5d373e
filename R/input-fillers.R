# What names look like: those of taxa, and those that stand where a name is missing.

# `g__` (Greengenes, GTDB, MetaPhlAn), `D_5__` (SILVA 132) or `g:` (SINTAX).
rank_prefix <- "^(?:([A-Za-z]|sk|[Dd]_[0-9]+)__|([dkpcofgs]):)"

coded_feature <- paste0(
  rank_prefix,
  "|;.*;|^[ACGTN]{30,}$|^[0-9a-f]{32}$|^(?i)(z?otu|asv|sv|taxon|denovo)(?![a-z])"
)

plain_identifier <- "^([A-Za-z]{0,6}_?[0-9]+|[0-9a-f]{32}|[ACGTN]{30,})$"

latin_name <- "^\\[?[A-Z][a-z]+(us|um|a|ae|as|es|is|er|o|on|x|ys)\\]?(?![a-z])"

# Rows for the reads that a tool placed nowhere.
no_feature_names <- c(
  "unassigned",
  "unclassified",
  "unmapped",
  "unaligned",
  "unknown",
  "not assigned",
  "no hits",
  "no blast hit",
  "no taxonomy",
  "mapped unclassified",
  "other",
  "others"
)

filler_names <- c(no_feature_names, "na", "nan", "none", "null", "root", "ambiguous taxa")

filler_words <- paste0(
  "(?i)(?<![a-z])(un(cultured|classified|identified|assigned|known)|noname|incertae[ _]sedis|",
  "metagenome)(?![a-z])|^_*$|",
  # Made from a higher rank: Fungi_sp (UNITE), Clostridiales gen. (mOTUs), Bacilli_ge (mothur),
  # Strombidiidae_X (PR2), Lachnospiraceae Family.
  "(^|_)(spp?\\.?|bacterium|archaeon)$|(?-i)[ _](gen|fam)\\.|_(ge|fa|or|cl|ph|XX+)$|idae_X$|",
  "(aceae|ales|idae)[ _.]+(NA|\\(?([Ff]amily|[Oo]rder)\\)?)$"
)

is_filler <- function(names) {
  # Most names are one plain word, which need not be tried against every pattern.
  found <- grepl("[ _.]|[Uu][Nn][ciakCIAK]|(?i)noname|metagenome", names, perl = TRUE)
  found[found] <- grepl(filler_words, names[found], perl = TRUE)
  found | in_names(names, c(filler_names, "", "sp", "spp", "bacterium", "archaeon"))
}

# The entries of lineages that only repeat a name from further up: with a word for its rank, or as
# it is. Names that a database's own prefix vouches for, as g__Muribaculaceae, are kept.
repeats_higher_rank <- function(lineages) {
  name <- lineages$name
  words <- "domain|kingdom|phylum|class|order|family|genus|na"
  added <- sprintf("(?i)^(%1$s|[dkpcofg])[ _.:]+|[ _.]+\\(?(%1$s|x|spp?\\.?|bacterium)\\)?$", words)
  repeats <- matches(name, added)
  near <- which(lineages$lineage %in% lineages$lineage[repeats])
  stems <- paste(lineages$lineage[repeats], sub(added, "", name[repeats], perl = TRUE))
  repeats[repeats] <- stems %in% paste(lineages$lineage[near], name[near])
  copies <- which(name[-1] == name[-length(name)] & diff(lineages$lineage) == 0) + 1
  rank <- lineages$rank[copies]
  low <- rank %in% "species" | !lineages$prefixed[copies] & rank %in% c("order", "family", "genus")
  replace(repeats, copies[low & grepl("^[A-Z][a-z]+$", name[copies], perl = TRUE)], TRUE)
}
