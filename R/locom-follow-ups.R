# A published test again, on part of its data or under another reference, with its own filter.

# `study` is a part of the measured one, whose depths are balanced anew. `reference` and `settings`
# replace those that the analysis had. Effects that are set beside its own need the `same_centre`.
retest <- function(
  analysis,
  settings,
  study = measured_study(analysis),
  reference = NULL,
  same_centre = FALSE
) {
  again <- if (is.null(analysis$parts)) {
    plan <- balanced_plan(study, replace(settings, "verbose", FALSE), pools(analysis))
    plan$references <- analysis$references
    plan$reference <- reference %||% analysis$reference
    # A taxon with no reads here would only mirror the reference.
    seen <- unlist(lapply(plan$study$tables, \(x) colnames(x)[column_totals(x) > 0]))
    plan$taxa <- intersect(analysis$taxa, c(seen, plan$reference))
    plan <- if (same_centre) {
      c(plan, list(lopsided = intersect(analysis$lopsided, plan$taxa)))
    } else {
      safeguard_taxa(plan, replace(settings, "verbose", FALSE), may_replace = FALSE)
    }
    run_test(plan, settings)
  } else {
    parts <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
      retest(analysis$parts[[table]], settings, keep_tables(study, table), reference)
    })
    combine_parts(study, parts, settings)
  }
  again$method <- analysis$method
  again
}

# Whether the analysis adds its tables up.
pools <- function(analysis) identical(analysis$method, "com_count")

# For each table that can be fitted alone, its estimates, as component_estimates() gives them.
estimate_tables_alone <- function(analysis, n.cores) {
  study <- measured_study(analysis)
  listings <- Reduce(`+`, lapply(study$tables, \(x) analysis$taxa %in% colnames(x)))
  # A taxon that one table lists has count weights under either name.
  equal <- best_estimates(analysis)$source == "equal" & listings > 1
  settings <- retest_settings(analysis, n.cores, FALSE, permute = FALSE, jackknife = TRUE)
  estimate <- function(table) {
    own <- keep_tables(study, table)
    # Com-count's reference need not be in every table.
    references <- intersect(c(analysis$reference, analysis$references), all_taxa(own$tables))
    under <- function(model) {
      part <- retest(
        analysis,
        replace(settings, "model", model),
        own,
        references[1],
        same_centre = TRUE
      )
      estimates_along(part, analysis)
    }
    if (any(equal)) replace_taxa(under("locom"), under("equal"), equal) else under("locom")
  }
  estimates <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
    failure <- paste("The table", first_few(table), "gives no estimates by itself.")
    unless_untestable(estimate(table), failure)
  })
  estimates[lengths(estimates) > 0]
}

# A pooled q-value is at most `pairs` times the pair's own, so each pair runs as if at that fraction
# of the rate. The smallest p-value is 1 / (B + 1), and a lone one must be under fdr / tests.
pairwise_settings <- function(analysis, pairs, n.perm.max, n.cores, verbose) {
  fdr <- analysis$settings$fdr.nominal / pairs
  settings <- retest_settings(analysis, n.cores, verbose, fdr.nominal = fdr)
  check_optional_number(n.perm.max, "n.perm.max", 1, max_permutations, whole = TRUE)
  if (settings$model == "locom2" || !settings$permute) {
    return(replace(settings, "n.perm.max", list(n.perm.max %||% settings$n.perm.max)))
  }
  # Com-p's combination multiplies a p-value that only one table supports by the number of tables.
  needed <- ceiling(length(analysis$taxa) / fdr) * max(length(analysis$parts), 1)
  if (isTRUE(n.perm.max < needed)) {
    warn_combiseq(
      "With {.arg n.perm.max} under {big_number(needed)}, a taxon that alone differs between two
       levels cannot be detected."
    )
  }
  at_most <- n.perm.max %||% min(ceiling(needed * settings$n.rej.stop), max_permutations)
  replace(settings, c("n.perm.min", "n.perm.max"), list(needed, at_most))
}

# The taxa that pass the filter before any thinning: one shallow level, such as the blanks, must not
# take taxa away from the other pairs.
refilter <- function(analysis) {
  if (!is.null(analysis$parts)) {
    return(replace(analysis, "parts", list(lapply(analysis$parts, refilter))))
  }
  study <- measured_study(analysis)
  study <- if (pools(analysis)) pool_tables(study) else study
  prevalence <- least_prevalence(study, analysis$settings)
  replace(analysis, "taxa", select_taxa(study, prevalence, analysis$settings$n.cores)["taxa"])
}
