# The score test, as a method. docs/score-test.md says how it works.

score_method <- function() {
  new_test_method(
    title = "Score",
    in.words = "the score test",
    several.tables = TRUE,
    splits.terms = TRUE,
    warns.below = 0,
    caution = own_method,
    planning = list(conf.level = NULL),
    settings = score_settings,
    arguments = names(formals(score_settings)),
    check_chosen = \(study, settings, chosen) NULL,
    run = run_score,
    fields = score_fields,
    reported = \(analysis) c(list(name = "score"), analysis$tests$score),
    all_tests = \(analysis) list(score = headline(analysis)),
    effects = \(analysis) analysis$effects,
    at_level = score_at_level,
    pool_effects = pool_score_effects,
    upgrade = upgrade_score,
    cohorts = \(analysis) cohort_study(analysis$study),
    table_effects = score_table_effects,
    pair_tester = \(analysis, pairs, n.perm.max, n.cores, verbose) {
      settings <- follow_up_settings(analysis, n.cores, verbose)
      settings$n.perm.max <- score_settings(
        n.perm.max = n.perm.max %||% settings$n.perm.max
      )$n.perm.max
      \(study) score_part(study, analysis$taxa, settings)
    },
    against = describe_against,
    describe = describe_score,
    notes = score_notes,
    prevalence = score_prevalence,
    wording = score_wording
  )
}

score_settings <- function(
  fdr.nominal = 0.1,
  seed = 1,
  n.perm.max = 1024,
  n.rej.stop = 50,
  n.cores = NULL,
  verbose = TRUE,
  filter.thresh = NULL,
  conf.level = 0.95,
  against = "auto",
  fdr.method = "weighted"
) {
  list(
    fdr.nominal = check_number(fdr.nominal, "fdr", 1e-12, 1),
    seed = check_seed(seed),
    n.perm.max = check_number(n.perm.max, "n.perm.max", 1, max_permutations, whole = TRUE),
    n.rej.stop = check_number(n.rej.stop, "n.rej.stop", 1, max_permutations, whole = TRUE),
    n.cores = check_optional_number(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"),
    filter.thresh = check_optional_number(filter.thresh, "filter.thresh", 0, 1),
    against = check_against(against),
    fdr.method = check_choice(fdr.method, "fdr.method", c("weighted", "BH")),
    # NULL leaves the effects out.
    conf.level = check_optional_number(conf.level, "conf.level", 0, 1)
  )
}

weighs_taxa <- function(settings) !identical(settings[["fdr.method"]], "BH")

score_fields <- function(analysis) {
  test <- headline(analysis)
  by_taxon <- \(x) stats::setNames(x, analysis$taxa)
  list(
    p.value = by_taxon(test$p),
    q.value = by_taxon(test$q),
    detected = analysis$taxa[test$detected],
    p.global = test$global
  )
}
