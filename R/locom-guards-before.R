# Guards that change the data or the reference before a test, where the published one would give
# too many false discoveries. locom-guards-after.R has those that raise its p-values.

is_small_study <- function(plan) plan$design$units < 45

# A guard's own test. Whatever it could warn of, the test proper does.
run_aside <- function(plan, settings) {
  settings[c("jackknife", "verbose")] <- FALSE
  suppressWarnings(fit_and_permute(plan, settings), classes = "combiseq_warning")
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
