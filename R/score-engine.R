# Runs the score test, and names what comes back.
#
# Beside what every analysis has, it gives:
#   tests$score   also the `weighted` p-values behind the q-values
#   effects       the log fold change, the difference in presence, which `score` had the smaller
#                 p-value, the `p` and `q` of that column alone, and how far the tables agree: trait
#                 columns x taxa
#   typical       the change in the typical taxon's log share: trait columns x tables
#   constant      the taxa that effects are measured against, if any are named
#   certain       the samples that took no part, since their trait follows from their covariates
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
  warn_of_reach(list(analysis))
  if (length(analysis$certain) > 0 && settings$verbose) {
    inform_combiseq(
      "{length(analysis$certain)} sample{?s} take{?s/} no part, since all in {?its/their} cluster,
       stratum or level of a confounder have the same trait: {first_few(analysis$certain)}."
    )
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
    is.small = answer$is_small,
    certain = plan$study$samples[-answer$samples]
  )
  if (is.null(settings$conf.level)) {
    return(analysis)
  }
  columns <- if (ncol(plan$design$trait) == 1) {
    list(with_strata_agreement(answer, plan$study, settings))
  } else {
    score_columns(analysis)
  }
  c(
    analysis,
    list(
      effects = column_effects(columns, answer$taxa),
      typical = column_shifts(columns, plan$study)
    )
  )
}

score_core <- function(plan, settings, global = FALSE) {
  tables <- plan$study$tables
  options <- c(
    scoring_request(plan, settings),
    list(
      is_product = !is.null(plan$study[["is.product"]]),
      global = global,
      weighs = TRUE,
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
  answer$q <- score_q(answer$p, answer$weighted)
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
score_q <- function(p, weighted) pmax(stats::p.adjust(weighted, "BH"), p)

# The core's answer for each column of a trait of several, or NULL if it has none. A level of a
# factor is compared with the first on those two levels' samples, and any other column given the
# rest.
score_columns <- function(analysis) {
  study <- analysis$study
  terms <- analysis$design$terms
  is_factor <- length(study$trait) == 1 && is.factor(study$trait[[1]])
  one <- function(k) {
    own <- if (is_factor) {
      pair_study(study, c(terms$baseline[k], terms$level[k]))
    } else {
      with_trait(study, as.list(study$trait)[k], as.list(study$trait)[-k])
    }
    answer <- score_core(score_plan_of(own, analysis$taxa), analysis$settings)
    with_strata_agreement(answer, own, analysis$settings)
  }
  lapply(seq_len(nrow(terms)), \(k) {
    unless_untestable(one(k), paste(first_few(terms$term[k]), "has no estimates of its own."))
  })
}

column_effects <- function(columns, taxa) {
  along <- function(of, missing = NA_real_) {
    rows <- lapply(columns, \(own) c(if (!is.null(own)) of(own), missing)[match(taxa, own$taxa)])
    do.call(rbind, rows)
  }
  list(
    estimate = along(\(x) x$log_fold$estimate),
    conf.low = along(\(x) x$log_fold$low),
    conf.high = along(\(x) x$log_fold$high),
    presence = along(\(x) x$presence$p < x$log_fold$p | is.infinite(x$log_fold$estimate), NA),
    score = along(\(x) c("abundance", "prevalence")[x$by_prevalence + 1], NA_character_),
    p = along(\(x) x$p),
    q = along(\(x) x$q),
    p.heterogeneity = along(\(x) x$agreement$heterogeneity),
    i.squared = along(\(x) x$agreement$i_squared),
    p.replicated = along(\(x) x$agreement$replicated),
    one.table = along(\(x) x$agreement$rests_on_one) == 1
  )
}

column_shifts <- function(columns, study) {
  shifts <- lapply(columns, \(own) c(own$typical, NA)[names(study$tables)])
  matrix(
    as.double(unlist(shifts)),
    length(columns),
    byrow = TRUE,
    dimnames = list(NULL, names(study$tables))
  )
}
