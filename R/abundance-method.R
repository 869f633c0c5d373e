# A method of testing is an object. Results store only its name, and all that prints, tidies, plots
# or follows up a result reaches the method through test_method().
#
# A method's `run()` gives an *analysis*, a list of plain data with at least:
#   study, design   as they were tested; `measured` too, if that is not as they were given
#   settings        with `fdr.nominal`, `seed`, `n.cores` and `verbose`
#   taxa            those tested; `untestable` has those that passed the filter but have no estimate
#   tests           by name: `p` and `q` along the taxa, and the `global` p-value
#   permutations    how many there were, and of how many distinct `arrangements`
#   columns         only if each trait column has a test of its own: for each, its `n.samples` and
#                   `arrangements`

test_methods <- function() {
  list(
    score = score_method,
    locom = locom_method,
    locom2 = locom2_method,
    Com2seq = com_seq_method,
    com_seq = com_seq_method,
    com_p = com_p_method,
    com_count = com_count_method
  )
}

# Each is built once, since every step of an analysis asks for it.
built_methods <- new.env()

test_method <- function(name) {
  built_methods[[name]] <- built_methods[[name]] %||% test_methods()[[name]]()
  built_methods[[name]]
}

method_of <- function(analysis) test_method(analysis[["method"]])

# What it is:
# title, in.words           its name in a heading, and in a sentence
# several.tables            whether it takes more than one
# splits.terms              whether it tests a term both within and between clusters, and centres
#                           the factors of a product
# warns.below               it warns by itself of designs with fewer arrangements than this
# caution                   a sentence that every report of it must have, or NULL
# planning                  the settings with which estimate_power() runs it
#
# How it runs:
# settings(...)             checked settings, given any of `fdr.nominal`, `seed`, `n.perm.max`,
#                           `n.cores` and `verbose`, and of its own
# arguments                 the names of those that have an effect
# check_chosen(study, settings, chosen)   refuses any of those named in `chosen` that has none here
# run(study, settings)      an analysis
# fields(analysis)          the fields of a result that come before ours
# reported(analysis)        the test that is reported: its `name`, `p`, `q` and `global`, and any
#                           `weighted` p-values behind the q-values
# all_tests(analysis)       those that summary() lists, named by their descriptions
# effects(analysis)         for each trait column, columns of tidy() along the taxa, for one unit of
#                           the trait: from `estimate` to `q.value`, `source`, `discordant`,
#                           `direction` and any of its own
# at_level(analysis, conf.level)   the analysis with intervals at that level
# pool_effects(analyses)    those of several ranks, with their columns' q-values pooled
# upgrade(analysis)         one of format 1, in the current format
#
# Its follow-ups:
# cohorts(analysis)         the study whose tables are estimated by themselves, or NULL
# table_effects(analysis, n.cores)   effects() for each of those that has any
# pair_tester(analysis, pairs, n.perm.max, n.cores, verbose)   a function that tests the study of
#                           one of so many pairs of levels
#
# What it says:
# against(analysis)         what effects are measured against, and why
# describe(analyses, whole) print()'s lines from the taxa to the test, named by their labels;
#                           `analyses` are the pairs of the `whole` analysis, or itself
# notes(rows, analysis)     what a reader should know of these rows of tidy()
# prevalence(study, settings)   the share of samples that its filter asks for
# wording(analyses)         for a methods paragraph: the sentences of its `model`, how it resamples
#                           `between` and `within` clusters, and any `weights` of its q-values
new_test_method <- function(
  title,
  in.words,
  several.tables,
  splits.terms,
  warns.below,
  caution,
  planning,
  settings,
  arguments,
  check_chosen,
  run,
  fields,
  reported,
  all_tests,
  effects,
  at_level,
  pool_effects,
  upgrade,
  cohorts,
  table_effects,
  pair_tester,
  against,
  describe,
  notes,
  prevalence,
  wording
) {
  mget(names(formals()))
}

run_method <- function(name, study, settings) {
  replace(test_method(name)$run(study, settings), "method", name)
}

# The reported test, with the taxa that are `detected`. One of several contrasts has the q-values of
# all.
headline <- function(analysis) detect(method_of(analysis)$reported(analysis), analysis)

detect <- function(test, analysis) {
  test$q <- analysis[["pooled.q"]] %||% test$q
  test$detected <- is_detected(test$q, analysis)
  test
}

is_detected <- function(q, analysis) !is.na(q) & q < analysis$settings$fdr.nominal

# Samples of the study that took no part in its test.
unused_samples <- function(analysis) analysis[["certain"]]

used_samples <- function(analysis) length(analysis$study$samples) - length(unused_samples(analysis))

# The tables as they were measured: the test may have seen them thinned, or added up.
measured_study <- function(analysis) analysis[["measured"]] %||% analysis$study

# The analysis's settings, with `...` in their place.
retest_settings <- function(analysis, n.cores, verbose, ...) {
  changes <- list(
    n.cores = check_optional_number(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"),
    ...
  )
  replace(analysis$settings, names(changes), changes)
}

# The value of `expr`, or NULL and a warning if the data do not allow it. `what` starts the warning.
unless_untestable <- function(expr, what) {
  tryCatch(expr, combiseq_error_untestable = \(error) {
    warn_combiseq(c("{what}", x = "{cli::ansi_strip(rlang::cnd_header(error))}"))
    NULL
  })
}
