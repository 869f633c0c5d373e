# Guards that raise the p-values of a test, where the published one would give too many false
# discoveries. Effects and global tests stay as they are.

# `least(name)` gives the smallest p-values that the test of that name may have.
raise_p <- function(analysis, least) {
  for (name in names(analysis$tests)) {
    p <- pmax(analysis$tests[[name]]$p, least(name), na.rm = TRUE)
    analysis$tests[[name]][c("p", "q")] <- list(p, stats::p.adjust(p, "BH"))
  }
  analysis
}

# Many taxa that change the same way ---------------------------------------------------------------
#
# The core has this guard, since it centres the replicates anew.

# By how many the changed taxa of one side must outnumber the other's. A small study's replicates
# span a narrow range, so there fewer do harm.
lopsided_excess <- function(plan) max(3, length(plan$taxa) / if (is_small_study(plan)) 32 else 8)

tell_of_lopsided <- function(analysis) {
  if (length(analysis$lopsided) > 0 && analysis$settings$verbose) {
    inform_combiseq(
      "{length(analysis$lopsided)} of {length(analysis$taxa)} taxa change the same way, which moves
       the median. Taxa that go the other way are also tested without them."
    )
  }
}

# Many taxa that go with a trait that has outliers -------------------------------------------------
#
# At an outlying value of the trait, the taxa that rise crowd the others out, which makes those
# noisiest in the very samples that count most. A taxon must also be found with the outliers capped.

discount_outliers <- function(analysis) {
  changed <- if (analysis$settings$permute) sum(reported_test(analysis)$p < 0.01) else 0
  # Outliers can give so many false discoveries that the two sides come out even.
  if (is.null(analysis$lopsided) && changed < max(3, length(analysis$taxa) / 8)) {
    return(analysis)
  }
  plan <- analysis[c("study", "design", "reference", "taxa")]
  plan$design$trait <- apply(plan$design$trait, 2, cap_outliers)
  if (all(plan$design$trait == analysis$design$trait)) {
    return(analysis)
  }
  if (analysis$settings$verbose) {
    inform_combiseq(
      "Many taxa go with a trait that has outliers, which can give false discoveries. Taxa are also
       tested with those values capped, and keep the larger p-value."
    )
  }
  analysis$capped <- TRUE
  settings <- replace(analysis$settings, c("n.perm.min", "n.perm.max"), analysis$permutations)
  again <- run_aside(plan, settings)
  raise_p(analysis, \(name) again$tests[[name]]$p[match(analysis$taxa, again$taxa)])
}

# At Tukey's outer fences. The small one of two groups is no outlier.
cap_outliers <- function(x) {
  quartiles <- stats::quantile(x, c(0.25, 0.75), names = FALSE)
  reach <- 3 * diff(quartiles)
  if (reach == 0 || length(unique(x)) == 2) {
    return(x)
  }
  pmin(pmax(x, quartiles[1] - reach), quartiles[2] + reach)
}

# A taxon that a small group lacks -----------------------------------------------------------------
#
# Every replicate in which the small group lacks it gives nearly the same penalised effect, and the
# reference's reads decide their order. If those go with the trait, the observed effect beats them
# all. So its p-value is no smaller than the chance of such an absence.

discount_absences <- function(analysis) {
  trait <- analysis$design$trait
  detected <- if (analysis$settings$permute) detect(reported_test(analysis), analysis)$detected
  is_two_groups <- ncol(trait) == 1 && length(unique(trait[, 1])) == 2
  if (!any(detected) || !is_two_groups || !is_small_study(analysis)) {
    return(analysis)
  }
  group <- trait[, 1] == trait[1, 1]
  # A cluster counts once in each group.
  unit <- paste(group, analysis$study$cluster %||% seq_along(group))
  presence <- taxon_presence(analysis$study, analysis$taxa)
  by_group <- function(x) rowsum(+(rowsum(+x, unit, FALSE) > 0), group[!duplicated(unit)])
  seen <- by_group(presence$seen)
  size <- by_group(presence$sequenced)
  chance <- stats::dhyper(seen[1, ], size[1, ], size[2, ], colSums(seen))
  least <- unname(ifelse(seen[1, ] == 0 | seen[2, ] == 0, chance, 0))
  doubtful <- detected & reported_test(analysis)$p < least
  if (!any(doubtful)) {
    return(analysis)
  }
  analysis$absent <- analysis$taxa[doubtful]
  if (analysis$settings$verbose) {
    inform_combiseq(
      "One group lacks {first_few(analysis$absent)}, but is small enough for that to be chance.
       The p-value is raised to that chance."
    )
  }
  raise_p(analysis, \(name) least)
}
