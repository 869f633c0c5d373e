#' Test which taxa go with which metabolites
#'
#' Tests every taxon against every column of `features`, such as metabolites, cytokines or
#' genotypes, with one false discovery rate over all pairs.
#'
#' A link says that a taxon's abundance, measured against a baseline that the data choose, rises or
#' falls with a feature. So a bloom does not link every taxon that it crowds out. Each feature is
#' tested as [test_abundance()] tests a number, so sequencing depth is balanced for it too.
#'
#' Only the ranks of a feature count, so it needs no transformation. `NA` means not measured, and
#' leaves that sample out for that feature alone. Write a value below the limit of detection as 0.
#'
#' Whatever drives both a taxon and a feature links them: give diagnosis, age and batch as `adjust`.
#' A numeric confounder's effect may be curved, if there are samples enough to fit that.
#'
#' With `cluster`, each pair is tested twice: *within* clusters (when a subject has more of the
#' taxon than usual, is the feature higher than usual?) and *between* their means.
#'
#' @section Running in parallel:
#' If a [future::plan()] is set and the package future.apply is installed, the features are shared
#' out among its workers, which may be the nodes of a cluster. No result depends on the plan, and
#' nothing is drawn at random.
#'
#' @param tables A table of counts or relative abundances, or a list of several with partly the same
#'   samples, in any form of [combiseq-inputs].
#' @param features A table of numbers, with a column for each feature: a matrix, a data frame, a
#'   `SummarizedExperiment` or an `ExpressionSet`. Samples are matched by name.
#' @param data A data frame of the samples' variables.
#' @param adjust The confounders, as in `~ diagnosis + age`.
#' @param cluster The subject or family of each sample, as in `~subject`.
#' @param rank A taxonomic rank to sum the tables to.
#' @param fdr The false discovery rate.
#' @param filter.thresh The share of samples in which a taxon must be seen. By default 5%, but no
#'   fewer than 3 samples and no more than 20.
#' @param n.cores The number of threads. By default all, or one in each worker of a plan.
#' @param verbose Whether to say what was done to the input, and show progress.
#' @inheritParams test_abundance
#' @param depth For a table of relative abundances, each sample's number of reads, such as `~reads`.
#'   The result is then that of the counts. For several tables, give a list named by those that
#'   need it. Without it, depths are inferred: see [combiseq-inputs].
#'
#' @return A `combiseq_links`. [tidy()][tidy.combiseq_links] gives a row for each pair,
#'   [plot()][plot.combiseq_links] a heat map, and [plot_links()] draws links on an ordination.
#' @examples
#' links <- test_links(
#'   example_study$amplicon,
#'   example_study$metabolome,
#'   data = example_study$samples,
#'   adjust = ~age
#' )
#' links
#' head(tidy(links))
#' plot(links)
#' @export
test_links <- function(
  tables,
  features,
  data = NULL,
  adjust = NULL,
  cluster = NULL,
  rank = NULL,
  fdr = 0.1,
  filter.thresh = NULL,
  n.cores = NULL,
  verbose = TRUE,
  strata = NULL,
  against = "auto",
  load = NULL,
  depth = NULL
) {
  check_baseline(against, load, "score")
  check_formulas_filled(list(cluster = cluster, strata = strata, load = load))
  settings <- score_settings(
    fdr.nominal = fdr,
    filter.thresh = filter.thresh,
    n.cores = n.cores,
    verbose = verbose,
    against = against
  )
  if (missing(features)) {
    abort_combiseq("{.arg features} is missing: give a table of metabolites or other measurements.")
  }
  source <- as_source(features, "features")
  study <- prepare_study(
    if (is_one_table(tables)) list(table = tables) else tables,
    load_input(load),
    list(adjust = adjust),
    data,
    rank,
    cluster,
    strata,
    verbose = settings$verbose,
    also_known = unlist(dimnames(source$values)),
    depth = depth
  )
  study$load <- if (!is.null(load)) check_load(study$trait[[1]], study$samples)
  matched <- match_features(study, source, settings$verbose)
  study <- matched$study
  taxa <- select_taxa(study, score_prevalence(study, settings), settings$n.cores)$taxa
  taxa <- setdiff(taxa, constant_taxa(study, settings))
  check_pair_count(length(taxa), ncol(matched$features), !is.null(study$cluster))
  answer <- run_links(study, matched$features, taxa, settings)
  links <- new_links(answer, study, taxa, colnames(matched$features), settings)
  report_untested(links, settings$verbose)
  warn_of_few_clusters(links)
  links
}

# The core's answers for all features, from the workers of a plan if one is set.
run_links <- function(study, features, taxa, settings) {
  design <- link_design(study)
  request <- study_request(study, design)
  request["strata"] <- list(if (!"strata" %in% design$adjusted) request$strata)
  options <- scoring_request(list(study = study, design = design, taxa = taxa), settings)
  if (!has_future_plan()) {
    progress <- if (settings$verbose) "Linking"
    return(link_core(features, request, options, settings$n.cores, progress))
  }
  count <- ncol(features)
  workers <- min(future::nbrOfWorkers(), count, max_link_workers)
  shares <- split(seq_len(count), ceiling(seq_len(count) * workers / count))
  answers <- future.apply::future_lapply(
    lapply(unname(shares), \(columns) features[, columns, drop = FALSE]),
    link_core,
    request,
    options,
    settings$n.cores %||% 1
  )
  along <- c("estimate", "p", "by_prevalence", "units", "range")
  replace(answers[[1]], along, lapply(along, \(field) unlist(lapply(answers, `[[`, field))))
}

# A plan for a batch scheduler has no limit of its own, and each worker scores the tables anew.
max_link_workers <- 100

link_core <- function(features, request, options, n.cores, progress = NULL) {
  request$trait <- features
  control <- job_control(n.cores, progress)
  from_core(.Call(wrap__link_features, request, options, control))
}

# `pairs` has arrays of taxa x comparisons x features; `units` lacks the taxa.
new_links <- function(answer, study, taxa, features, settings) {
  labels <- list(taxon = taxa, comparison = answer$comparisons, feature = features)
  shaped <- function(x, labels) array(x, unname(lengths(labels)), labels)
  # Rare taxa can show little, so they get less of the false discovery rate.
  weights <- rep_len(answer$reliability, length(answer$p))
  weights <- weights / mean(weights[!is.na(answer$p)])
  pairs <- list(
    estimate = answer$estimate,
    p.value = answer$p,
    q.value = score_q(answer$p, pmin(answer$p / weights, 1)),
    by.prevalence = answer$by_prevalence
  )
  links <- list(
    pairs = lapply(pairs, shaped, labels),
    units = shaped(answer$units, labels[-1]),
    fdr.nominal = settings$fdr.nominal,
    against = describe_against(list(study = study, settings = settings)),
    range = if (against_kind(study, settings) == "auto") answer$range,
    samples = study$samples,
    tables = vapply(study$tables, nrow, 0L),
    n.rare = length(all_taxa(study$tables)) - length(taxa) - length(constant_taxa(study, settings)),
    adjusted = as.character(names(study$confounders)),
    strata = if (!is.null(study$strata)) describe_strata(study),
    n.clusters = nlevels(study$cluster),
    clustered.by = study[["clustered.by"]],
    dropped = study$dropped,
    format.version = 1L
  )
  structure(links, class = "combiseq_links")
}

report_untested <- function(links, verbose) {
  tested <- colSums(!is.na(links$pairs$p.value)) > 0
  reasons <- "A feature must vary beyond what {.arg adjust} explains, and have values in at least
              five more samples than that has columns."
  if (!any(tested)) {
    abort_untestable(c("No feature can be tested.", i = reasons))
  }
  untested <- colnames(tested)[colSums(tested) == 0]
  if (length(untested) > 0) {
    warn_combiseq(c(
      "Left out {length(untested)} feature{?s} that cannot be tested: {first_few(untested)}.",
      i = reasons
    ))
  }
  unused <- rownames(tested)[rowSums(tested) == 0]
  if (verbose && length(unused) > 0) {
    inform_combiseq(
      "Nothing was compared {unused} clusters: no feature varies there, or there are too few
       {if (unused == 'within') 'repeated samples' else 'clusters'}."
    )
  }
}

# Each cluster's sum has two signs, and nothing else is resampled within clusters.
warn_of_few_clusters <- function(links) {
  count <- links$n.clusters
  if ("within" %in% rownames(links$units) && 2^count < 1000) {
    warn_combiseq(c(
      "With {count} cluster{?s}, no p-value within them can be much below {signif(2^-count, 1)}.",
      i = "A few sites or batches belong in {.arg adjust}, and not in {.arg cluster}."
    ))
  }
}
