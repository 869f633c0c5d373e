# A method of testing is an object. Results store only its name, and all that prints, tidies, plots
# or follows up a result reaches the method through test_method().
#
# A method's `run()` gives an *analysis*, a list of plain data with at least:
#   study, design   as they were tested; `measured` too, if that is not as they were given
#   settings        with `fdr.nominal`, `seed`, `n.cores` and `verbose`
#   taxa            those tested; `untestable` has those that passed the filter but have no estimate
#   tests           by name: `p` and `q` along the taxa, and the `global` p-value
#   permutations    how many there were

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

test_method <- function(name) test_methods()[[name]]()

method_of <- function(analysis) test_method(analysis[["method"]])

# title                     its name in print
# several.tables            whether it takes more than one
# settings(...)             checked settings, given any of `fdr.nominal`, `seed`, `n.perm.max`,
#                           `n.cores` and `verbose`, and of its own
# run(study, settings)      an analysis
# fields(analysis)          the fields of a result that come before ours
# reported(analysis)        the test that is reported: its `name`, `p`, `q` and `global`
# all_tests(analysis)       those that summary() lists, named by their descriptions
# estimates(analysis, conf.level)  gives
#                           `estimate`, `std.error`, `conf.low` and `conf.high`, as trait columns x
#                           taxa, for one unit of the trait; each taxon's `source`; `discordant`,
#                           along both; and any further `columns` for tidy()
# table_estimates(analysis, conf.level, n.cores)  gives
#                           the first four of those, for each table that has any by itself
# pair_tester(analysis, pairs, n.perm.max, n.cores, verbose)  gives
#                           a function that tests the study of one of so many pairs of levels
# describe(analyses, whole) print()'s lines from the taxa to the test, named by their labels;
#                           `analyses` are the pairs of the `whole` analysis, or itself
# notes(rows, analysis)     what the effects in these rows of tidy() mean
# afterword(analysis, n)    any lines to print after the first `n` detections
# pool_q(analyses)          the q-values of all pairs' taxa together, one pair after another
new_test_method <- function(
  title,
  several.tables,
  settings,
  run,
  fields,
  reported,
  all_tests,
  estimates,
  table_estimates,
  pair_tester,
  describe,
  notes,
  afterword = \(analysis, n) NULL,
  pool_q = \(analyses) stats::p.adjust(unlist(lapply(analyses, \(x) headline(x)$p)), "BH")
) {
  mget(names(formals()))
}

run_method <- function(name, study, settings) {
  replace(test_method(name)$run(study, settings), "method", name)
}

# The one constructor of results. With `contrasts`, it is the pairwise contrasts of `analysis`. With
# `by.term`, it has an analysis for each term and rank, of which `analysis` is the first.
#
# All that is ours stands in `analysis` and `format.version`. No field of the original packages
# starts with their letters, so no abbreviation after `$` changes its meaning.
new_abundance_result <- function(analysis, contrasts = NULL, by.term = NULL) {
  fields <- if (!is.null(contrasts)) {
    list(contrasts = contrasts)
  } else if (!is.null(by.term)) {
    list(by.term = Map(without_same_tables, by.term, c(list(analysis), by.term[-length(by.term)])))
  } else {
    method_of(analysis)$fields(analysis)
  }
  structure(c(fields, list(analysis = analysis, format.version = 1L)), class = "combiseq_abundance")
}

# Terms share their tables, which saveRDS() would write again for each.
without_same_tables <- function(analysis, before) {
  if (identical(analysis$study$tables, before$study$tables)) {
    analysis$study["tables"] <- list(NULL)
  }
  if (identical(analysis$study$reads, before$study$reads)) {
    analysis$study$reads <- NULL
  }
  analysis
}

# The analyses that a result reports: its own, or one for each pairwise contrast, or term and rank.
analyses_of <- function(x) {
  if (is.null(x[["by.term"]])) {
    return(x$contrasts %||% list(x$analysis))
  }
  with_tables <- function(before, analysis) {
    analysis$study$tables <- analysis$study$tables %||% before$study$tables
    analysis$study$reads <- analysis$study$reads %||% before$study$reads
    analysis
  }
  stats::setNames(
    Reduce(with_tables, x$by.term, x$analysis, accumulate = TRUE)[-1],
    names(x$by.term)
  )
}

# The reported test, with the taxa that are `detected`. One of several contrasts has the q-values of
# all.
headline <- function(analysis) detect(method_of(analysis)$reported(analysis), analysis)

detect <- function(test, analysis) {
  test$q <- analysis[["pooled.q"]] %||% test$q
  test$detected <- !is.na(test$q) & test$q < analysis$settings$fdr.nominal
  test
}

# Samples of the study that took no part in its test. Those that are `spare` evened out clusters.
unused_samples <- function(analysis) c(analysis[["certain"]], analysis[["spare"]])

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
