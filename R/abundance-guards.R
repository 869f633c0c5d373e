# Guards for the kinds of data on which the published tests give too many false discoveries.

# A study with fewer effective units than this is small.
enough_units <- 45

# Kish's effective number of the samples or clusters that carry the trait's variance, after the
# confounders. It is n for two equal groups, and about the smaller one's size for very unequal ones.
effective_units <- function(study, design) {
  confounders <- design$confounders[!duplicated(stacked_rows(study)), , drop = FALSE]
  residuals <- qr.resid(qr(cbind(1, standardise(confounders))), standardise(design$trait))
  leverage <- rowSums(qr.Q(qr(residuals))^2)
  shares <- if (is.null(study$cluster)) leverage else rowsum(leverage, study$cluster)
  sum(shares)^2 / sum(shares^2)
}

# A depth that goes with the trait -----------------------------------------------------------------

# Returns the `study` to test, and the `depth` ratio of each table that the core thinned. If there
# are any, `measured` is the study as it was. Shares carry no depth, so they stay as they are.
balance_depth <- function(study, design, settings) {
  counted <- which(!study$relative & settings$balance.depth)
  thinned <- from_core(.Call(
    wrap__balance_depth,
    study_request(study, design),
    unname(counted),
    as.integer(settings$seed),
    job_control(settings$n.cores)
  ))
  thinned <- Filter(Negate(is.null), stats::setNames(thinned, names(study$tables)[counted]))
  plan <- list(study = study, depth = vapply(thinned, `[[`, 0, "ratio"))
  for (name in names(thinned)) {
    plan$measured <- study
    if (is.matrix(study$tables[[name]])) {
      plan$study$tables[[name]][] <- thinned[[name]]$values
    } else {
      plan$study$tables[[name]]@x <- thinned[[name]]$values
    }
    if (settings$verbose) {
      inform_combiseq(c(
        "In {.arg {name}}, depth differs {signif(plan$depth[[name]], 2)}-fold with the trait, which
         would give false discoveries. The deeper samples were thinned to match.",
        i = "{.code balance.depth = FALSE} tests the counts as they are."
      ))
    }
  }
  plan
}

# A reference that goes with the trait -------------------------------------------------------------
#
# Such a reference shifts every taxon's coefficient, and centring on the median takes the shift out
# of the observed effects. Replicates have no shift to take out, and under equal weights a few
# samples decide a rare taxon's replicates, which therefore span a narrow range. In a small study
# the shift lifts null taxa clear of that range. With count weights the reference cancels.

# The reference to use in place of the default: itself, or the steadiest of the next five.
steady_reference <- function(plan, settings) {
  has_equal_weights <- settings$model == "com2seq" && length(plan$study$tables) > 1
  if (!has_equal_weights || !is_small_study(plan)) {
    return(plan$reference)
  }
  # The seed is fixed, so that estimates do not depend on the caller's.
  quick <- utils::modifyList(settings, list(model = "equal", n.perm.max = 200, seed = 1))
  trial <- run_aside(plan, quick)
  candidates <- utils::head(intersect(plan$references, trial$taxa), 6)
  # A rare taxon can rank this high, as its share has no room to vary, but it is a poor reference.
  presence <- lapply(plan$study$tables, \(x) colMeans(as.matrix(x[, candidates, drop = FALSE] > 0)))
  candidates <- union(candidates[1], candidates[do.call(pmin, unname(presence)) >= 0.9])
  p <- trial$tests$equal$p[match(candidates, trial$taxa)]
  # A small study can hardly prove a shift that harms it, so weak evidence is enough.
  if (p[1] >= 0.2 || which.max(p) == 1) {
    return(plan$reference)
  }
  steadiest <- candidates[which.max(p)]
  if (settings$verbose) {
    inform_combiseq(c(
      "The reference is {.val {steadiest}}: the usual one, {.val {plan$reference}}, may go with the
       trait, which would give false discoveries in a study this small.",
      i = "{.arg ref.taxon} sets the reference."
    ))
  }
  steadiest
}

# Many taxa that change ----------------------------------------------------------------------------
#
# Both guards test again, and a taxon keeps the larger of its p-values. Effects and global tests
# stay as they are.

guard_detections <- function(analysis) {
  changed <- if (analysis$settings$permute) headline(analysis)$p < 0.01
  if (!are_many(sum(changed), analysis)) {
    return(analysis)
  }
  signs <- sign(headline_estimates(analysis)$estimate)
  excess <- rowSums(signs[, changed, drop = FALSE])
  term <- which.max(abs(excess))
  is_lopsided <- are_many(abs(excess[term]), analysis)
  if (is_lopsided) {
    analysis <- discount_lopsided(analysis, side = signs[term, ] * sign(excess[term]))
  }
  # Outliers can give so many false discoveries that the two sides come out even.
  if (is_lopsided || mean(changed) >= 1 / 8) discount_outliers(analysis) else analysis
}

# Whether this number of taxa with p < 0.01 is enough to matter. A small study's replicates span a
# narrow range, so there fewer do harm.
are_many <- function(count, analysis) {
  share <- count / length(analysis$taxa)
  count >= 3 && (share >= 1 / 8 || share >= 1 / 32 && is_small_study(analysis))
}

# Many taxa that change the same way pull the median after them, so that taxa that did not change
# seem to go the other way. Those must also differ from the median of the rest.
# `side` is 1 for the taxa that go the way of the many, and -1 for the others.
discount_lopsided <- function(analysis, side) {
  test <- headline(analysis)
  if (!any(test$detected & side < 0)) {
    return(analysis)
  }
  moved <- setdiff(analysis$taxa[side > 0 & test$p < 0.05], analysis$reference)
  if (analysis$settings$verbose) {
    inform_combiseq(
      "{length(moved)} of {length(side)} taxa change the same way, which moves the median. Taxa that
       go the other way are also tested without them."
    )
  }
  analysis$lopsided <- moved
  confirm(analysis, side < 0, taxa = setdiff(analysis$taxa, moved))
}

# At an outlying value of the trait, the taxa that rise crowd the others out, which makes those
# noisiest in the very samples that count most. A taxon must also be found with the outliers capped.
discount_outliers <- function(analysis) {
  capped <- apply(analysis$design$trait, 2, cap_outliers)
  if (all(capped == analysis$design$trait)) {
    return(analysis)
  }
  if (analysis$settings$verbose) {
    inform_combiseq(
      "Many taxa go with a trait that has outliers, which can give false discoveries. Taxa are also
       tested with those values capped, and keep the larger p-value."
    )
  }
  analysis$capped <- TRUE
  confirm(analysis, TRUE, trait = capped)
}

# Tests again with other `taxa` or another `trait`. The `chosen` taxa keep the larger p-value.
confirm <- function(analysis, chosen, taxa = analysis$taxa, trait = analysis$design$trait) {
  plan <- c(analysis[c("study", "design", "reference")], list(taxa = taxa))
  plan$design$trait <- trait
  settings <- replace(analysis$settings, c("n.perm.min", "n.perm.max"), analysis$permutations)
  again <- run_aside(plan, settings)
  raise_p(analysis, \(name) again$tests[[name]]$p[match(analysis$taxa, again$taxa)] * chosen)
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
  detected <- if (analysis$settings$permute) headline(analysis)$detected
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
  doubtful <- detected & headline(analysis)$p < least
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

# `least(name)` gives the smallest p-values that the test of that name may have.
raise_p <- function(analysis, least) {
  for (name in names(analysis$tests)) {
    p <- pmax(analysis$tests[[name]]$p, least(name), na.rm = TRUE)
    analysis$tests[[name]][c("p", "q")] <- list(p, stats::p.adjust(p, "BH"))
  }
  analysis
}

is_small_study <- function(plan) effective_units(plan$study, plan$design) < enough_units

# A guard's own test. Whatever it could warn of, the test proper does.
run_aside <- function(plan, settings) {
  settings[c("jackknife", "verbose")] <- FALSE
  suppressWarnings(fit_and_permute(plan, settings), classes = "combiseq_warning")
}
