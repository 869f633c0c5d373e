# The published tests, as methods.

locom_method <- function() published_method("LOCOM", "locom", FALSE, locom_fields)

locom2_method <- function() published_method("LOCOM2", "locom2", FALSE, locom2_fields)

com_seq_method <- function() published_method("Com-2seq", "com2seq", TRUE, com2seq_fields)

com_p_method <- function() published_method("Com-p", "locom", TRUE, rival_fields, run_com_p)

com_count_method <- function() {
  published_method("Com-count", "locom", TRUE, rival_fields, run_com_count)
}

published_method <- function(title, model, several.tables, fields, run = plan_and_run) {
  new_test_method(
    title = title,
    in.words = title,
    several.tables = several.tables,
    splits.terms = FALSE,
    warns.below = few_arrangements,
    caution = NULL,
    planning = list(jackknife = FALSE, n.perm.max = 10000),
    settings = \(...) test_settings(model, ...),
    arguments = setdiff(
      names(formals(test_settings)),
      c("model", if (model == "locom2") "filter.thresh" else "filter")
    ),
    check_chosen = check_permutation_settings,
    run = run,
    fields = fields,
    reported = reported_test,
    all_tests = published_tests,
    effects = published_effects,
    at_level = \(analysis, conf.level) {
      analysis$settings$conf.level <- conf.level
      analysis
    },
    pool_effects = identity,
    upgrade = upgrade_published,
    cohorts = \(analysis) if (length(measured_study(analysis)$tables) > 1) measured_study(analysis),
    table_effects = \(analysis, n.cores) {
      by_table <- if (is.null(analysis$parts)) {
        estimate_tables_alone(analysis, n.cores)
      } else {
        component_estimates(analysis)
      }
      lapply(by_table, \(own) by_column(with_intervals(own, interval_level(analysis))))
    },
    pair_tester = \(analysis, ...) {
      filtered <- refilter(analysis)
      settings <- pairwise_settings(filtered, ...)
      \(study) retest(filtered, settings, study)
    },
    against = \(analysis) "against the median taxon, assuming that most taxa do not change",
    describe = describe_published,
    notes = detection_notes,
    prevalence = least_prevalence,
    wording = published_wording
  )
}

plan_and_run <- function(study, settings) run_test(plan_test(study, settings), settings)

# The body of each front door, whose other arguments are in `frame`. `tables`, `traits` and
# `confounders` are as prepare_study() takes them.
published_test <- function(name, tables, traits, confounders, frame = parent.frame()) {
  given <- mget(intersect(names(formals(test_settings)), names(frame)), frame)
  settings <- do.call(test_method(name)$settings, given, quote = TRUE)
  study <- prepare_study(
    tables,
    traits,
    confounders,
    frame$data,
    frame$rank,
    frame$cluster,
    frame$strata,
    settings$verbose
  )
  study <- with_plain_names(study, is_bare(traits), is_bare(confounders))
  warn_of_reach(new_abundance_result(list(run_method(name, study, settings))))
}
