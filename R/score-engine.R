# Runs the score test, and names what comes back.
#
# Beside what every analysis has, it gives:
#   tests$score   also the `weighted` p-values behind the q-values
#   effects       for each trait column, its columns of tidy(): see column_effects()
#   baseline      the range of baselines, from the total (0) to the typical taxon (1)
#   steady        the estimated share of taxa that do not change, if that chose the range
#   typical       the change in the typical taxon's log share in each table, for one trait column
#   constant      the taxa that effects are measured against, if any are named
#   certain       the samples that took no part, since their trait follows from their covariates,
#                 or to even out the clusters' numbers of samples
#   is.small      whether the taxa pooled their relabellings

run_score <- function(study, settings) {
  constant <- constant_taxa(study, settings)
  plan <- list(study = study, design = score_design(study, settings$verbose))
  plan <- filter_plan(plan, \(study) score_prevalence(study, settings), settings$n.cores)
  if (nrow(plan$study$dropped) > nrow(study$dropped)) {
    plan$design <- score_design(plan$study, verbose = FALSE)
  }
  plan$taxa <- setdiff(plan$taxa, constant)
  analysis <- c(score_plan(plan, settings), list(constant = constant))
  warn_of_untestable(analysis)
  if (length(analysis$certain) > 0 && settings$verbose) {
    inform_combiseq(c(
      "{length(analysis$certain)} sample{?s} take{?s/} no part: {first_few(analysis$certain)}.",
      i = "A sample cannot show the effect if all in its cluster, stratum or level of a confounder
           have the same trait, or if it would give one group's clusters more samples."
    ))
  }
  analysis
}

# As build_design(), but for the `part` and `is.product` of term_studies().
score_design <- function(study, verbose) {
  part <- study[["part"]]
  design <- build_design(study, verbose, part, in.blocks = TRUE)
  if (!is.null(study[["is.product"]])) {
    design$terms[c("term", "level", "baseline")] <- list(design$terms$variable, NA, NA)
  }
  if (!is.null(part)) {
    design$terms$term <- with_part(design$terms$term, part)
  }
  design
}

# In 5% of the samples, but in no fewer than 3 and no more than 20.
score_prevalence <- function(study, settings) {
  n <- length(study$samples)
  settings$filter.thresh %||% min(max(3, min(0.05 * n, 20)) / n, 1)
}

# The analysis of a part of a study, with those of `taxa` that it can test.
score_part <- function(study, taxa, settings) score_plan(score_plan_of(study, taxa), settings)

score_plan_of <- function(study, taxa) {
  design <- score_design(study, verbose = FALSE)
  list(study = study, design = design, taxa = intersect(taxa, all_taxa(study$tables)))
}

# `plan` has the `study`, its `design` and the `taxa` to test.
score_plan <- function(plan, settings) {
  answer <- score_core(plan, settings, global = TRUE)
  analysis <- list(
    study = plan$study,
    design = plan$design,
    settings = settings,
    taxa = answer$taxa,
    untestable = setdiff(plan$taxa, answer$taxa),
    tests = list(score = answer[c("p", "q", "weighted", "global")]),
    permutations = answer$permutations,
    arrangements = answer$arrangements,
    baseline = answer$range,
    steady = answer$steady,
    typical = answer$typical,
    is.small = answer$is_small,
    certain = plan$study$samples[-answer$samples]
  )
  if (ncol(plan$design$trait) == 1) {
    analysis$effects <- list(column_effects(with_details(answer, plan, settings), answer$taxa))
    return(analysis)
  }
  columns <- score_columns(analysis)
  analysis$effects <- lapply(columns, column_effects, answer$taxa)
  analysis$columns <- lapply(columns, \(own) {
    list(n.samples = length(own$samples), arrangements = own$arrangements, is.small = own$is_small)
  })
  analysis
}

# The core's `answer` for one column, with what goes beside its effects if it has any.
with_details <- function(answer, plan, settings) {
  if (is.null(settings$conf.level)) {
    return(answer)
  }
  study <- plan$study
  design <- plan$design
  answer$groups <- group_summaries(study, answer$taxa, design$terms, overlap_weights(study, design))
  with_strata_agreement(answer, study, settings)
}

score_core <- function(plan, settings, global = FALSE) {
  tables <- plan$study$tables
  options <- c(
    scoring_request(plan, settings),
    list(
      is_product = !is.null(plan$study[["is.product"]]),
      global = global,
      weighs = weighs_taxa(settings),
      hits = settings$n.rej.stop,
      at_most = settings$n.perm.max,
      seed = settings$seed,
      confidence = settings$conf.level
    )
  )
  control <- job_control(settings$n.cores, if (settings$verbose) "Testing")
  request <- study_request(plan$study, plan$design)
  answer <- from_test(.Call(wrap__score_abundance, request, options, control), plan$study)
  answer$taxa <- all_taxa(tables)[answer$taxa]
  # The observed labels are one of so many, whatever all taxa show under them.
  answer$q <- pmax.int(score_q(answer$p, answer$weighted), min(2 / answer$arrangements, 1))
  names(answer$typical) <- names(tables)[seq_along(answer$typical)]
  answer
}

# What every test on scores tells the core. validation/ moves the method's constants by the option.
scoring_request <- function(plan, settings) {
  adjusted <- plan$design$adjusted
  list(
    taxa = match(plan$taxa, all_taxa(plan$study$tables)),
    sizes = size_factors(plan$study, settings),
    range = baseline_range(plan$study, settings),
    variables = match(adjusted, adjusted),
    main_effect = which(adjusted %in% plan$study[["main.effect"]]),
    constants = getOption("combiseq.constants", list())
  )
}

# However much weight a taxon has, its q-value claims no more than its own p-value.
score_q <- function(p, weighted) pmax.int(stats::p.adjust(weighted, "BH"), p)

# The core's answer for each column of a trait of several, or NULL if it has none. A level of a
# factor is compared with the first on those two levels' samples, and any other column given the
# rest.
score_columns <- function(analysis) {
  study <- analysis$study
  terms <- analysis$design$terms
  is_factor <- length(study$trait) == 1 && is.factor(study$trait[[1]])
  settings <- replace(analysis$settings, "range", list(analysis$baseline))
  one <- function(k) {
    own <- if (is_factor) {
      pair_study(study, c(terms$baseline[k], terms$level[k]))
    } else {
      with_trait(study, as.list(study$trait)[k], as.list(study$trait)[-k])
    }
    plan <- score_plan_of(own, analysis$taxa)
    with_details(score_core(plan, settings), plan, settings)
  }
  lapply(seq_len(nrow(terms)), \(k) {
    unless_untestable(one(k), paste(first_few(terms$term[k]), "has no estimates of its own."))
  })
}
