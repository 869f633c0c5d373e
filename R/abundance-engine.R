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
  request <- function(x, relative, reads) {
    c(
      core_cells(x),
      list(
        samples = match(rownames(x), study$samples),
        taxa = match(colnames(x), taxa),
        relative = relative,
        one_read = unname(reads$one.read[rownames(x)]),
        floor = reads$floor,
        parts = if (!is.null(reads$parts)) part_request(reads$parts, x) else list()
      )
    )
  }
  Map(request, study$tables, unname(study$relative), study_reads(study))
}

part_request <- function(parts, x) {
  c(core_cells(rows_named(parts, rownames(x))), list(sums = match(colnames(parts), colnames(x))))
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

warn_of_untestable <- function(plan) {
  if (length(plan$untestable) > 0) {
    warn_combiseq(c(
      "Left out {length(plan$untestable)} tax{?on/a} whose own tables cannot show the trait's
       effect: {first_few(plan$untestable)}.",
      i = "Those tables lack a level of the trait, or the confounders determine it there."
    ))
  }
}

few_arrangements <- 1000

# `answer` has the number of `permutations`, of distinct `arrangements`, and the `least_p` of those.
warn_of_limits <- function(plan, answer) {
  warn_of_untestable(plan)
  if (answer$permutations > 0 && answer$arrangements < few_arrangements) {
    warn_combiseq(
      kind = "limits",
      c(
        "This design has only {answer$arrangements} distinct permutations, so the smallest p-value
       that a taxon can reach is about
       {signif(max(answer$least_p, 1 / (answer$permutations + 1)), 2)}.",
        i = if (identical(answer$arrangements, answer$shuffles)) {
          "The trait is shuffled within clusters, and only among samples
           that are in the same tables."
        } else if (plan$design$within) {
          "The trait is compared within clusters, and only those in which it varies count:
         {log2(answer$arrangements)} of {nlevels(plan$study$cluster)}."
        }
      )
    )
  }
}

# Trait columns x taxa: whether both levels that a term compares lack the taxon. Only other levels
# of a factor then show it, and the term has no effect to estimate.
in_neither_level <- function(study, design, taxa) {
  terms <- design$terms
  compared <- group_members(study, terms, terms$level) | group_members(study, terms, terms$baseline)
  compared[, is.na(terms$level)] <- TRUE
  is_absent(study, taxa, compared)
}
