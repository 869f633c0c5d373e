# Guards for three kinds of data on which the published tests give too many false discoveries.

# A depth that goes with the trait -----------------------------------------------------------------

# Returns the `study` to test, and the `depth` ratio of each table that the core thinned. If there
# are any, `measured` is the study as it was. Shares carry no depth, so they stay as they are.
balance_depth <- function(study, design, settings) {
  counted <- which(!study$relative & settings$balance.depth)
  thinned <- from_core(.Call(
    wrap__balance_depth, study_request(study, design), unname(counted), as.integer(settings$seed),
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

# Studies with at least this many effective units keep their error rates with any reference.
enough_units <- 45

# The reference to use in place of the default: itself, or the steadiest of the next five.
steady_reference <- function(plan, settings) {
  has_equal_weights <- settings$model == "com2seq" && length(plan$study$tables) > 1
  if (!has_equal_weights || effective_units(plan$study, plan$design) >= enough_units) {
    return(plan$reference)
  }
  # The seed is fixed, so that estimates do not depend on the caller's.
  quick <- utils::modifyList(settings, list(model = "equal", n.perm.max = 200, seed = 1))
  trial <- run_aside(plan, quick)
  candidates <- utils::head(intersect(plan$references, trial$taxa), 6)
  p <- trial$tests$equal$p[match(candidates, trial$taxa)]
  # A small study can hardly prove a shift that harms it, so weak evidence is enough.
  if (p[1] >= 0.2 || which.max(p) == 1) {
    return(plan$reference)
  }
  steadiest <- candidates[which.max(p)]
  if (settings$verbose) {
    inform_combiseq(c(
      "The reference is {.val {steadiest}}: the usual one, {.val {plan$reference}}, may go with
       the trait, which would give false discoveries in a study this small.",
      i = "{.arg ref.taxon} sets the reference."
    ))
  }
  steadiest
}

# Kish's effective number of the samples or clusters that carry the trait's variance, after the
# confounders. It is n for two equal groups, and about the smaller one's size for very unequal ones.
effective_units <- function(study, design) {
  confounders <- design$confounders[!duplicated(stacked_rows(study)), , drop = FALSE]
  residuals <- qr.resid(qr(cbind(1, standardise(confounders))), standardise(design$trait))
  leverage <- rowSums(qr.Q(qr(residuals))^2)
  shares <- if (is.null(study$cluster)) leverage else rowsum(leverage, study$cluster)
  sum(shares)^2 / sum(shares^2)
}

# Many taxa that change the same way ---------------------------------------------------------------
#
# They pull the median after them, so that taxa that did not change seem to go the other way. Such a
# taxon must then also differ from the median of the rest: the larger of its two p-values counts.
# Effects and global tests stay as they are.

# The guard acts when those with p < 0.01 on one side outnumber the other by this share of all taxa.
lopsided_share <- 1 / 8

# Returns the analysis, with the taxa that were set aside as `lopsided` if the guard acted.
discount_lopsided <- function(analysis) {
  test <- headline(analysis)
  if (!analysis$settings$permute || sum(test$p < 0.01) < lopsided_share * length(test$p)) {
    return(analysis)
  }
  signs <- sign(headline_estimates(analysis)$estimate)
  excess <- rowSums(signs[, test$p < 0.01, drop = FALSE])
  term <- which.max(abs(excess))
  side <- signs[term, ] * sign(excess[term])
  if (abs(excess[term]) < lopsided_share * length(side) || !any(test$detected & side < 0)) {
    return(analysis)
  }
  moved <- setdiff(analysis$taxa[side > 0 & test$p < 0.05], analysis$reference)
  rest <- analysis[c("study", "design", "reference")]
  rest$taxa <- setdiff(analysis$taxa, moved)
  settings <- replace(analysis$settings, c("n.perm.min", "n.perm.max"), analysis$permutations)
  again <- run_aside(rest, settings)
  for (name in names(analysis$tests)) {
    second <- again$tests[[name]]$p[match(analysis$taxa, again$taxa)]
    p <- analysis$tests[[name]]$p
    p[side < 0] <- pmax(p, second, na.rm = TRUE)[side < 0]
    analysis$tests[[name]][c("p", "q")] <- list(p, stats::p.adjust(p, "BH"))
  }
  if (settings$verbose) {
    inform_combiseq("{length(moved)} of {length(side)} taxa change the same way, which moves the
                     median. Taxa that go the other way were also tested without them.")
  }
  analysis$lopsided <- moved
  analysis
}

# A guard's own test. Whatever it could warn of, the test proper does.
run_aside <- function(plan, settings) {
  settings[c("jackknife", "verbose")] <- FALSE
  suppressWarnings(fit_and_permute(plan, settings), classes = "combiseq_warning")
}
