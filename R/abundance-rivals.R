# The two methods take the same arguments.
rival_test <- function(method) {
  force(method)
  function(
    tables,
    Y,
    C = NULL,
    data = NULL,
    fdr.nominal = 0.2,
    seed = NULL,
    n.perm.max = NULL,
    n.rej.stop = 100,
    n.cores = NULL,
    filter.thresh = 0.2,
    verbose = TRUE,
    ref.taxon = NULL,
    rank = NULL,
    cluster = NULL,
    strata = NULL,
    balance.depth = safeguards,
    safeguards = TRUE
  ) {
    published_test(method, tables, list(Y = if (!missing(Y)) Y), list(C = C))
  }
}

#' Two simpler ways to join tables: Com-p and Com-count
#'
#' The methods against which the Com-2seq paper measures [com_seq()], which is the one to prefer.
#'
#' `com_p()` runs [locom()] on each table. It joins a taxon's p-values by the Cauchy combination
#' test, and joins those over all taxa for the global test. P-values are capped at 0.99 before each
#' sum, or one p-value of 1 would cancel the rest. It takes no notice of an effect's direction,
#' and a taxon's p-value is never smaller than the best of its tables'.
#'
#' `com_count()` adds up the tables and runs [locom()] on the sum, so the deepest table counts most.
#' It is not valid unless all tables have the same samples, and refuses others. If any table holds
#' relative abundances, it adds up shares and not reads. Depths are balanced in each table before
#' they are added.
#'
#' @inheritParams Com2seq
#' @inheritSection locom Safeguards
#' @inheritParams locom
#' @param filter.thresh Taxa that are present in less than this share of samples are left out: of
#'   each table for `com_p()`, and of their sum for `com_count()`.
#' @param ref.taxon The name of a reference taxon, in place of the most abundant one.
#' @return A list of class `combiseq_abundance`, to print, [tidy()] and plot. Its fields:
#' \describe{
#'   \item{`p.taxa`, `q.taxa`, `detected.taxa`}{Each taxon's p-value and q-value, and the taxa with
#'     a q-value under `fdr.nominal`.}
#'   \item{`p.global`}{The p-value of the test that no taxon goes with the trait.}
#'   \item{`effect.size`}{Natural-log fold changes against the median taxon: trait columns by taxa.
#'     `com_p()` takes each from the table in which the taxon has its smallest p-value.}
#'   \item{`p.by.table`}{For `com_p()`, the p-values that were joined: tables by taxa.}
#'   \item{`n.perm.completed`, `seed`, `analysis`, `format.version`}{As in [locom()]. `com_p()` has
#'     a number of permutations for each table.}
#' }
#' @references Liu Y, Xie J (2020). Cauchy combination test: a powerful test with analytic p-value
#'   calculation under arbitrary dependency structures. *JASA* 115, 393-402.
#' @family tests of differential abundance
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' com_p(tables, ~group, data = example_study$samples, seed = 1)
#'
#' both <- intersect(rownames(tables$amplicon), rownames(tables$shotgun))
#' com_count(lapply(tables, \(x) x[both, ]), ~group, data = example_study$samples, seed = 1)
#' @export
com_p <- rival_test("com_p")

#' @rdname com_p
#' @export
com_count <- rival_test("com_count")

rival_fields <- function(analysis) {
  effect <- best_estimates(analysis)$estimate
  dimnames(effect) <- list(NULL, analysis$taxa)
  c(
    test_fields(analysis, headline(analysis), c("p.taxa", "q.taxa", "detected.taxa", "p.global")),
    list(
      effect.size = effect,
      n.perm.completed = completed(analysis),
      seed = analysis$settings$seed
    ),
    if (!is.null(analysis$parts)) list(p.by.table = component_p(analysis))
  )
}

run_com_p <- function(study, settings) {
  # What is wrong with the whole design should not be blamed on the first table.
  build_design(study, verbose = FALSE)
  parts <- lapply(stats::setNames(nm = names(study$tables)), \(table) {
    in_context(
      plan_and_run(keep_tables(study, table), settings),
      "Com-p tests each table alone, and {.arg {table}} cannot be tested."
    )
  })
  combine_parts(study, parts, settings)
}

# An analysis like run_test()'s, with the tables in the place of the weightings. `parts` holds the
# analysis of each table alone, and `reference` and `permutations` have an element for each.
combine_parts <- function(study, parts, settings) {
  study <- keep_tables(study, names(parts))
  each <- function(field) unlist(lapply(parts, `[[`, field))
  taxa <- intersect(all_taxa(study$tables), each("taxa"))
  study$tables <- lapply(parts, \(part) measured_study(part)$tables[[1]])
  study$dropped <- unique(do.call(rbind, unname(lapply(parts, \(part) part$study$dropped))))
  study <- align_samples(study)
  analysis <- list(
    study = study,
    design = build_design(study, verbose = FALSE),
    taxa = taxa,
    reference = each("reference"),
    references = Reduce(intersect, lapply(parts, `[[`, "references")),
    depth = unlist(unname(lapply(parts, `[[`, "depth"))),
    settings = settings,
    parts = parts,
    permutations = each("permutations"),
    within.clusters = any(each("within.clusters"))
  )
  analysis$shuffles <- each("shuffles")
  analysis$arrangements <- max(each("arrangements"))
  by_table <- component_p(analysis)
  p <- cauchy_combination(by_table)
  alone <- colSums(!is.na(by_table)) == 1
  p[alone] <- colSums(by_table, na.rm = TRUE)[alone]
  global <- cauchy_combination(matrix(p))
  analysis$tests <- list(cauchy = list(p = p, q = stats::p.adjust(p, "BH"), global = global))
  analysis
}

# One p-value for each column of `p`: the mean of their Cauchy quantiles is itself Cauchy.
cauchy_combination <- function(p) {
  quantiles <- stats::qcauchy(pmin(p, 0.99), lower.tail = FALSE)
  unname(stats::pcauchy(colMeans(quantiles, na.rm = TRUE), lower.tail = FALSE))
}

# The analysis of the tables' sum, with the study that was summed as `measured`.
run_com_count <- function(study, settings) {
  study <- drop_samples(study, study$dropped$sample, "no usable data in another table")
  everywhere <- Reduce(intersect, lapply(study$tables, rownames))
  partly <- setdiff(study$samples, everywhere)
  if (length(partly) > 0) {
    abort_combiseq(c(
      "Com-count needs the same samples in every table, or it makes false discoveries.",
      x = "{length(partly)} sample{?s} {?is/are} missing from some table: {first_few(partly)}.",
      i = "Use {.fn com_seq}, which is valid when samples overlap only in part."
    ))
  }
  if (!is.null(study$table.confounders)) {
    abort_combiseq(c(
      "Com-count adds the tables up, so a confounder cannot differ between them.",
      i = "Use {.fn com_seq}, which keeps each table's own values."
    ))
  }
  run_test(plan_test(study, settings, pool = TRUE), settings)
}

pool_tables <- function(study) {
  tables <- lapply(study$tables, \(x) x[study$samples, , drop = FALSE])
  relative <- any(study$relative)
  if (relative) {
    tables <- lapply(tables, \(x) x / row_totals(x) / length(tables))
  }
  stacked <- do.call(cbind, unname(tables))
  study$tables <- list(pooled = sum_columns(stacked, colnames(stacked)))
  study$relative <- c(pooled = relative)
  study$reads <- find_all_reads(study)
  study
}
