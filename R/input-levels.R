# Which rank each level of a lineage is, where neither a prefix nor a header says so. Files and
# containers alike come here. Position alone tells nothing: databases differ in depth and root.

prokaryotes <- c("Bacteria", "Archaea")
domains <- c(prokaryotes, "Eukaryota", "Viruses", "Fungi")

order_ending <- "^\\[?[A-Z][a-z]+ales\\]?(_[A-Z])?$"
family_ending <- "^\\[?[A-Z][a-z]+(aceae|(?<!mycet|phyc|bacter|microb)idae)\\]?([_ ][A-Z0-9]+)?$"
epithet_ending <- "[ _](?!group|clade|cluster|bacterium|archaeon|sensu|oral)[a-z]+\\.?([ _]|$)"

# NCBI's nodes between the main ranks.
between_ranks <- paste0(
  "^[A-Z][a-z]+(inae|oideae|(?<!ac|phyc|lin)eae|ini)$|/.* (group|subdivisions)$|",
  "^(Terrabacteria|FCB|PVC|TACK|DPANN|Asgard|Stenosarchaea|Diaforarchaea|Methanomada) group$"
)

# The rank that each of `names` shows by itself, or NA.
ranks_of_names <- function(names) {
  shown <- rep(NA_character_, length(names))
  shown[grepl(paste0(latin_name, epithet_ending), names, perl = TRUE)] <- "species"
  shown[grepl(family_ending, names, perl = TRUE)] <- "family"
  replace(shown, grepl(order_ending, names, perl = TRUE), "order")
}

check_ranks <- function(ranks) {
  if (!is.null(ranks) && !(is.character(ranks) && !anyDuplicated(ranks, NA))) {
    abort_combiseq("{.arg ranks} must name each level of the lineages once, from the highest down.")
  }
  if (length(ranks) > 0) standard_rank(ranks)
}

# The ranks of the entries of lineages. `written` are their names with the fillers left in, and
# `ranks` what the user says the levels are.
place_levels <- function(lineage, name, written, ranks) {
  position <- sequence(rle(lineage)$lengths)
  root <- position <= 2 & in_names(written, c("root", "cellular organisms"))
  lineage <- match(lineage, unique(lineage))
  level <- position - tabulate(lineage[root], max(lineage))[lineage]
  level[level < 1] <- NA
  if (is.null(ranks)) {
    return(ranks_from_names(lineage, level, name, written))
  }
  # The root may be among the levels that were named.
  if (any(root) && isTRUE((top <- which(ranks %in% c("domain", "kingdom"))[1]) > 1)) {
    ranks <- ranks[-seq_len(top - 1)]
  }
  deeper <- lineage[which(level > length(ranks) & !is.na(name))[1]]
  if (!is.na(deeper)) {
    abort_combiseq(c(
      "{.arg ranks} names {length(ranks)} level{?s}, but a lineage has more.",
      x = "It is {first_few(written[lineage == deeper], 12)}.",
      i = "Give a rank, or NA, for each level."
    ))
  }
  ranks[level]
}

# Orders, families and species are known by their names, and show where the genus is. If lineages of
# a domain agree on that, the other ranks follow by counting; else each has only what it shows.
ranks_from_names <- function(lineage, level, name, written) {
  n <- max(lineage)
  first <- function(hit) level[which(hit)][match(seq_len(n), lineage[which(hit)])]
  top <- name[match(seq_len(n), replace(lineage, !level %in% 1, NA))]
  top <- domains[match(tolower(top), tolower(domains))]
  shown <- list(
    order = first(matches(name, order_ending)),
    family = first(matches(name, family_ending))
  )
  shown$genus <- first(repeats_genus(level, name, written)) - 1
  # Names of protists need not end as their ranks do: PR2's Syndiniales is a class.
  loose <- top %in% "Eukaryota"
  signs <- list(
    shown$genus,
    replace(shown$family + 1, loose & !is.na(shown$genus), NA),
    replace(shown$order + 2, loose, NA),
    # The kingdoms of prokaryotes, such as Bacillati, add a level.
    first(level == 2 & top[lineage] %in% prokaryotes & endsWith(written, "ati")) + 5
  )
  own <- Reduce(fill_with, signs)
  between <- matches(name, between_ranks)
  uneven <- Reduce(`|`, lapply(signs, `!=`, own)) %in% TRUE | !is.na(first(between))
  depth <- tabulate(lineage[!is.na(level)], n)
  group <- fill_with(top, "")
  genus <- stats::ave(seq_len(n), group, FUN = \(k) {
    agreed_genus_level(replace(own[k], uneven[k], 0), depth[k], top[k[1]])
  })
  # Beside a deeper scheme, lineages that show nothing cannot be taken to have the usual one.
  if (any(genus != 6, na.rm = TRUE)) {
    genus[!group %in% group[!is.na(own)]] <- NA
  }
  genus[which(uneven | own != genus)] <- NA
  if (mean((is.na(genus) & is.na(own))[depth >= min(5, max(depth))]) > 0.5) {
    return(rep(NA_character_, length(name)))
  }
  counted <- c(NA, main_ranks, "strain")[pmax(level - genus[lineage] + 7, 1)]
  # Deeper schemes differ in what lies between the domain and the phylum or class.
  counted[which(genus[lineage] > 6 & level <= c(2, 4)[pmax(genus[lineage] - 6, 1)])] <- NA
  shown <- uneven_levels(shown, top, first, lineage, level, name, between)
  for (rank in names(shown)) {
    counted[which(is.na(genus[lineage]) & level == shown[[rank]][lineage])] <- rank
  }
  replace(counted, level %in% 1 & !is.na(top[lineage]), "domain")
}

# Which entries are species, as they are the entry before with an epithet. PR2's may be `_sp.`.
repeats_genus <- function(level, name, written) {
  previous <- c(NA, written[-length(written)])
  named <- !is.na(name) | level > 6 & endsWith(written, "sp.")
  at <- which(level > 2 & named & startsWith(written, previous))
  epithet <- matches(substring(written[at], nchar(previous[at]) + 1), paste0("^", epithet_ending))
  replace(logical(length(name)), at, epithet & is.na(ranks_of_names(previous[at])))
}

# The level of the genus in lineages of one domain, given the level that each shows, or NA.
agreed_genus_level <- function(own, depth, domain) {
  usual <- domain %in% c(prokaryotes, "Fungi")
  votes <- own[!is.na(own)]
  level <- c(if (length(votes) == 0) 6[usual] else prevailing(votes, 0.8), NA)[1]
  possible <- level %in% if (is.na(domain)) 2:8 else 6:8
  deepest <- level + if (length(votes) == 0) 1 else 2
  quorum <- sum(depth >= min(level, max(depth))) * if (is.na(domain)) 0.5 else 0.2
  fits <- all(possible, mean(depth > deepest) <= 0.1, usual & level == 6 | length(votes) >= quorum)
  if (fits) level else NA
}

# Adds to the levels that names have `shown` those that follow from them in lineages of any depth.
uneven_levels <- function(shown, top, first, lineage, level, name, between) {
  word <- !between & matches(name, "^(Candidatus[ _])?\\[?[A-Z][a-z]+\\]?$")
  shown$genus <- fill_with(shown$genus, first(word & level > shown$family[lineage]))
  binomial <- matches(name, paste0("^\\S+", epithet_ending)) & !matches(name, "(group|complex)$")
  shown$species <- first(binomial & level > shown$genus[lineage])
  above <- fill_with(fill_with(shown$order, shown$family - 1), Inf)
  high <- top[lineage] %in% prokaryotes & level > 1 & !between & !matches(name, "(ati|idae|ideae)$")
  shown$phylum <- first(high & level < above[lineage] - 1)
  shown$class <- first(high & level > shown$phylum[lineage] & level < above[lineage])
  shown
}
