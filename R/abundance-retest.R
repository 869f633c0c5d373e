# Tests an analysis again, on part of its data or under another reference, with its own filter.

# `study` is a part of the measured one, whose depths are balanced anew. `reference` and `settings`
# replace those that the analysis had.
retest <- function(analysis, settings, study = measured_study(analysis), reference = NULL) {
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
  plan <- balance_depth(study, design, replace(settings, "verbose", FALSE))
  if (is_pooled(analysis, study)) {
    plan[c("study", "measured")] <- list(pool_tables(plan$study), study)
    design <- build_design(plan$study, verbose = FALSE)
  }
  # A taxon with no reads here would only mirror the reference.
  seen <- unlist(lapply(plan$study$tables, \(x) colnames(x)[column_totals(x) > 0]))
  plan <- c(
    plan,
    list(
      design = design,
      reference = reference,
      taxa = intersect(analysis$taxa, c(seen, reference)),
      references = analysis$references
    )
  )
  run_test(plan, settings)
}

# Whether the analysis adds the tables of `study` up.
is_pooled <- function(analysis, study) {
  identical(analysis$method, "com_count") && length(study$tables) > 1
}

# The analysis's settings, with `...` in their place.
retest_settings <- function(analysis, n.cores, verbose, ...) {
  changes <- list(
    n.cores = if (!is.null(n.cores)) check_number(n.cores, "n.cores", 1, whole = TRUE),
    verbose = check_flag(verbose, "verbose"),
    ...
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
