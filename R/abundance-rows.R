# The finished rows of a result: one for each taxon and term, with its own test.

# The columns that are for one unit of the trait until they are finished.
effect_columns <- c("estimate", "std.error", "conf.low", "conf.high")
presence_columns <- c("presence", "presence.low", "presence.high")

# `terms` are the analysis's own.
analysis_rows <- function(analysis, terms) {
  study <- measured_study(analysis)
  test <- headline(analysis)
  is_joint <- terms$kind == "joint"
  effects <- Map(for_step, method_of(analysis)$effects(analysis), terms$step[!is_joint])
  is_level <- terms$kind[!is_joint] == "level"
  effects[is_level] <- lapply(effects[is_level], within_all_samples)
  one_group <- in_one_group(study, analysis$taxa, analysis$design$terms)
  for (k in seq_along(effects)) {
    effects[[k]]$one.group <- one_group[k, ]
  }
  if (any(is_joint)) {
    effects <- c(list(blank(effects[[1]])), effects)
    effects[[1]]$discordant[] <- FALSE
  }
  effects[[1]][c("p.value", "q.value")] <- list(unname(test$p), unname(test$q))
  own <- by_taxon(effects)
  shared <- c(effect_columns, "p.value", "q.value", "source", "discordant", "one.group", "weighted")
  c(
    row_labels(analysis$taxa, terms$term),
    own[c(effect_columns, "p.value", "q.value")],
    list(
      detected = is_detected(own$q.value, analysis),
      joint = rep(is_joint, length(analysis$taxa))
    ),
    own[c("source", "discordant")],
    lapply(taxon_presence(study, analysis$taxa), rep, each = length(is_joint)),
    own[c("one.group", setdiff(names(own), shared))],
    rank_column(analysis, length(own$p.value))
  )
}

for_step <- function(effects, step) {
  scaled <- names(effects) %in% c(effect_columns, presence_columns)
  if (step == 1) effects else replace(effects, scaled, lapply(effects[scaled], `*`, step))
}

# Two groups' shares of carriers differ by 1 at most, but their adjusted estimate is a slope.
within_all_samples <- function(effects) {
  shares <- names(effects) %in% presence_columns
  replace(effects, shares, lapply(effects[shares], \(x) pmin(pmax(x, -1), 1)))
}

# The same columns, with nothing in them.
blank <- function(columns) lapply(columns, \(x) replace(x, TRUE, NA))

# From columns along the taxa for each term, to columns in which a taxon's terms stay together.
by_taxon <- function(terms) {
  if (length(terms) == 1) {
    return(terms[[1]])
  }
  lapply(do.call(Map, c(list(rbind), unname(terms))), as.vector)
}

row_labels <- function(taxa, terms) {
  list(taxon = rep(taxa, each = length(terms)), term = rep(terms, length(taxa)))
}

# Only a test of several ranks has one.
rank_column <- function(analysis, rows) lapply(analysis[names(analysis) == "rank"], rep, rows)

# The strongest evidence first. Many taxa can share the smallest p-value that the permutations
# allow, and those go by their effects' size against its error.
by_evidence <- function(rows) {
  strength <- abs(rows$estimate) / rows$std.error
  rows[order(!rows$detected, rows$p.value, -strength), ]
}

# Each taxon's detections stay together. One column of a curve means nothing by itself.
detected_rows <- function(x) {
  rows <- x$findings[x$findings$detected, ]
  rows <- rows[terms_of(rows, x$terms)$kind != "curve", ]
  rows <- rows[order(match(rows$taxon, by_evidence(rows)$taxon)), ]
  rownames(rows) <- NULL
  rows
}

# 1 or -1. A result that an earlier version stored has only the estimate to go by.
row_signs <- function(rows) ifelse(is.na(rows$direction), sign(rows$estimate), rows$direction)
