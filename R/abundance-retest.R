# Tests an analysis again, on part of its data or under another reference, with its own filter.

# `study` is a part of the analysis's own. `reference` and `settings` replace those it had. With
# `settings$balance.depth`, the depths of that part are balanced anew.
retest <- function(analysis, settings, study = analysis$study, reference = NULL) {
  again <- if (is.null(analysis$parts)) {
    retest_plan(analysis, settings, study, reference %||% analysis$reference)
  } else {
    parts <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
      retest(analysis$parts[[table]], settings, keep_tables(study, table), reference)
    })
    combine_parts(study, parts, settings)
  }
  again$method <- analysis$method
  again
}

retest_plan <- function(analysis, settings, study, reference) {
  design <- build_design(study, verbose = FALSE)
  depth <- analysis$depth
  if (settings$balance.depth) {
    balanced <- balance_depth(study, design, settings)
    study <- balanced$study
    depth <- c(depth, balanced$ratio)
  }
  # A taxon with no reads here would only mirror the reference.
  seen <- unlist(lapply(study$tables, \(x) colnames(x)[column_totals(x) > 0]), use.names = FALSE)
  plan <- list(
    study = study, design = design, taxa = intersect(analysis$taxa, c(seen, reference)),
    reference = reference, references = analysis$references, depth = depth
  )
  run_test(plan, settings)
}

# The analysis's settings, with `...` in their place.
retest_settings <- function(analysis, n.cores, verbose, ...) {
  changes <- list(
    n.cores = if (!is.null(n.cores)) check_number(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"), ...
  )
  replace(analysis$settings, names(changes), changes)
}

# The value of `expr`, or NULL and a warning if the data do not allow it. `what` starts the warning.
unless_untestable <- function(expr, what) {
  tryCatch(expr, combiseq_error = \(error) {
    warn_combiseq(c("{what}", x = "{cli::ansi_strip(rlang::cnd_header(error))}"))
    NULL
  })
}
