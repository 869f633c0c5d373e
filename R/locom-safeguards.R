# The three safeguards of the published tests: depth, reference and centre. Each is settled once,
# before the test, and docs/differential-abundance.md has the reasons.

# Results that were stored before the setting existed have none, and are followed up with them.
has_safeguards <- function(settings) !isFALSE(settings$safeguards)

# Returns the `study` to test, and the `depth` ratio of each table that the core thinned. If there
# are any, `measured` is the study as it was.
balance_depth <- function(study, design, settings) {
  tables <- seq_along(study$tables)[settings$balance.depth]
  thinned <- from_core(.Call(
    wrap__balance_depth,
    study_request(study, design),
    tables,
    as.integer(settings$seed),
    job_control(settings$n.cores)
  ))
  thinned <- Filter(Negate(is.null), stats::setNames(thinned, names(study$tables)[tables]))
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
        "In {.arg {name}}, the typical taxon's depth differs {signif(plan$depth[[name]], 2)}-fold
         with the trait, which would give false discoveries. The deeper samples were thinned.",
        i = "{.code balance.depth = FALSE} tests the counts as they are."
      ))
    }
  }
  plan
}

# Puts a steadier `reference` in the place of one that is `passed.over`, if `may_replace`. Names the
# taxa that are set aside from the median as `lopsided`, and gives penalised effects their `leeway`.
safeguard_taxa <- function(plan, settings, may_replace) {
  if (!has_safeguards(settings)) {
    return(plan)
  }
  taxa <- match(plan$taxa, all_taxa(plan$study$tables))
  request <- study_request(plan$study, plan$design)
  screen <- from_core(.Call(wrap__screen_taxa, request, taxa, job_control(settings$n.cores)))
  fragile <- is_fragile(plan, settings, screen)
  usual <- plan$reference
  if (may_replace) {
    candidates <- match(plan$references, plan$taxa)
    plan$reference <- plan$taxa[steady_reference(screen, candidates, if (fragile) 1.35 else 2)]
  }
  plan$passed.over <- if (plan$reference != usual) usual
  plan$lopsided <- set_aside(screen, plan$taxa, fragile)
  plan$leeway <- if (fragile && screen$shift_p < 0.5) 0.7 * screen$shift
  if (settings$verbose) {
    tell_of_safeguards(plan)
  }
  plan
}

# Whether the shift of the typical taxon can lift rare taxa clear of their replicates. It can if it
# is large, or if a few samples decide those: in a small study, or for LOCOM2's rarer taxa in any.
is_fragile <- function(plan, settings, screen) {
  effective_units(plan$study, plan$design) < 45 ||
    settings$model == "locom2" ||
    screen$shift >= 0.3 && screen$shift_p < 0.01
}

# The first of the `candidates` is the usual reference. It stays if it is about as widely present
# as any, in the table that has it least, and changes less than `fold` times with the trait.
steady_reference <- function(screen, candidates, fold) {
  presence <- screen$presence[candidates]
  best <- utils::head(candidates[presence >= 0.8 * max(presence)], 6)
  change <- screen$change[best]
  if (best[1] == candidates[1] && change[1] < log(fold)) best[1] else best[which.min(change)]
}

# The taxa that seem to change, half of all at most, if they may move the median.
set_aside <- function(screen, taxa, fragile) {
  aside <- !screen$steady & rank(screen$p, ties.method = "max") <= length(taxa) / 2
  if (fragile && mean(aside) >= 1 / 4) {
    # So many may be most of the best-measured taxa, and those then pass for the steady ones.
    wider <- aside | rank(-screen$presence) <= length(taxa) / 3
    return(taxa[if (sum(!wider) >= 10) wider else aside])
  }
  may_move <- screen$misled >= 0.3 || fragile && screen$shift_p < 0.1
  if (may_move && any(aside)) taxa[aside]
}

tell_of_safeguards <- function(plan) {
  if (!is.null(plan$passed.over)) {
    inform_combiseq(c(
      "The reference is {.val {plan$reference}}: the usual one, {.val {plan$passed.over}}, goes with
       the trait or is missing from many samples, which would give false discoveries.",
      i = "{.arg ref.taxon} sets the reference."
    ))
  }
  if (!is.null(plan$lopsided)) {
    inform_combiseq(
      "Taxa that change may move the median, so it is taken without {length(plan$lopsided)} of the
       {length(plan$taxa)}."
    )
  }
}
