# The steps that all methods share: the filter, the core's requests, and the limits of a design.

max_permutations <- 1e9

all_taxa <- function(tables) unique(unlist(lapply(tables, colnames), use.names = FALSE))

# Adds the kept `taxa` to a list of a `study` and its `design`, and drops the samples that have no
# reads in them. `prevalence(study)` is the share of samples in which a taxon must be seen.
filter_plan <- function(plan, prevalence, n.cores) {
  selection <- select_taxa(plan$study, prevalence(plan$study), n.cores)
  if (any(lengths(selection$empty) > 0)) {
    reason <- "no reads in the taxa that pass the filter"
    empty <- Map(\(x, rows) rownames(x)[rows], plan$study$tables, selection$empty)
    for (k in seq_along(empty)) {
      plan$study <- drop_samples(plan$study, empty[[k]], reason, k)
      # A sum of tables has no table in common with the measured study.
      if (names(empty)[k] %in% names(plan$measured$tables)) {
        plan$measured <- drop_samples(plan$measured, empty[[k]], reason, k, warn = FALSE)
      }
    }
    plan$design <- build_design(plan$study, verbose = FALSE)
    selection <- select_taxa(plan$study, prevalence(plan$study), n.cores)
  }
  c(plan, selection["taxa"])
}

# The `taxa` that pass the filter, and the rows of each table that are `empty` without the others.
select_taxa <- function(study, prevalence, n.cores) {
  control <- job_control(n.cores)
  selection <- from_core(.Call(wrap__select_taxa, table_requests(study), prevalence, control))
  if (length(selection$taxa) < 2) {
    abort_filter(study, "Fewer than two taxa pass the filter.", prevalence)
  }
  list(taxa = all_taxa(study$tables)[selection$taxa], empty = selection$empty)
}

abort_filter <- function(study, problem, prevalence) {
  advice <- "It keeps taxa seen in %.3g%% of samples. Use a lower threshold."
  as_untestable(abort_with_taxa(study$tables, problem, sprintf(advice, 100 * prevalence)))
}

table_requests <- function(study) {
  taxa <- all_taxa(study$tables)
  request <- function(x, relative) {
    cells <- if (is.matrix(x)) list(values = x) else list(values = x@x, starts = x@p, rows = x@i)
    ids <- list(samples = match(rownames(x), study$samples), taxa = match(colnames(x), taxa))
    c(cells, ids, relative = relative)
  }
  Map(request, study$tables, unname(study$relative))
}

study_request <- function(study, design) {
  codes <- function(groups) if (!is.null(groups)) as.integer(groups)
  list(
    tables = table_requests(study),
    trait = design$trait,
    confounders = design$confounders,
    cluster = codes(study$cluster),
    within = design$within,
    strata = codes(study$strata)
  )
}

# from_core(), for a call on `study`.
from_test <- function(reply, study) {
  from_core(reply, explain = \(error) {
    if (error$kind == "cluster") {
      abort_untestable(c(
        "{error$message}",
        x = "Clusters at fault: {first_few(unique(study$cluster[error$index]))}."
      ))
    }
  })
}

# `answer` has the number of `permutations`, of distinct `arrangements`, and the `least_p` of those.
warn_of_limits <- function(plan, answer) {
  if (length(plan$untestable) > 0) {
    warn_combiseq(c(
      "Left out {length(plan$untestable)} tax{?on/a} whose own tables cannot show the trait's
       effect: {first_few(plan$untestable)}.",
      i = "Those tables lack a level of the trait, or the confounders determine it there."
    ))
  }
  if (answer$permutations > 0 && answer$arrangements < 1000) {
    warn_few_permutations(
      answer$arrangements,
      smallest = max(answer$least_p, 1 / (answer$permutations + 1)),
      varying = if (plan$design$within) varying_clusters(plan$design$trait, plan$study$cluster)
    )
  }
}

# The clusters within which the trait varies, as a factor with the levels of all.
varying_clusters <- function(trait, cluster) {
  unique(cluster[rowSums(trait != trait[match(cluster, cluster), ]) > 0])
}

warn_few_permutations <- function(arrangements, smallest, varying) {
  warn_combiseq(c(
    "This design has only {arrangements} distinct permutations, so the smallest p-value that a taxon
     can reach is about {signif(smallest, 2)}.",
    i = if (!is.null(varying)) {
      "The trait is permuted within clusters, since it varies in {length(varying)} of
       {nlevels(varying)}: {first_few(varying)}."
    }
  ))
}
