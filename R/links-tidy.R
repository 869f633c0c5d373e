#' Report the links between taxa and features
#'
#' @param x A result of [test_links()].
#' @param detected.only Whether to give only the detected pairs.
#' @param n The most links to print.
#' @param row.names,optional Not used.
#' @param ... `as.data.frame()` passes them to `tidy()`. Otherwise not used.
#'
#' @return `tidy()` and `as.data.frame()` give a row for each tested pair, the strongest evidence
#'   first:
#'
#'   * `taxon`, `feature`.
#'   * `comparison`: `"samples"`, or with `cluster`, `"within"` or `"between"`.
#'   * `estimate`: the correlation, from -1 to 1, of the feature's ranks with the taxon's score,
#'     given the confounders, the depth and the typical taxon.
#'   * `p.value`, `q.value`, and whether the link is `detected`.
#'   * `score`: whether the `"abundance"` or the `"prevalence"` score showed it better.
#'   * `n`: the samples that were compared, or for `"between"` the clusters.
#'
#'   `glance()` gives one row of counts.
#' @examples
#' links <- test_links(example_study$amplicon, example_study$metabolome)
#' print(links, n = 5)
#' head(tidy(links, detected.only = TRUE))
#' glance(links)
#' @export
tidy.combiseq_links <- function(x, detected.only = FALSE, ...) {
  kept <- if (check_flag(detected.only, "detected.only")) is_linked(x) else !is.na(x$pairs$p.value)
  link_rows(x, by_link_evidence(x, which(kept)))
}

#' @rdname tidy.combiseq_links
#' @export
as.data.frame.combiseq_links <- function(x, row.names = NULL, optional = FALSE, ...) tidy(x, ...)

#' @rdname tidy.combiseq_links
#' @export
glance.combiseq_links <- function(x, ...) {
  tested <- !is.na(x$pairs$p.value)
  list2DF(list(
    n.samples = length(x$samples),
    n.taxa = sum(rowSums(tested) > 0),
    n.features = sum(colSums(tested, dims = 2) > 0),
    n.tests = sum(tested),
    fdr.nominal = x$fdr.nominal,
    n.detected = sum(is_linked(x))
  ))
}

#' @rdname tidy.combiseq_links
#' @export
print.combiseq_links <- function(x, n = 20, ...) {
  check_row_limit(n)
  writeLines(c(links_title, fact_lines(link_facts(x)), ""))
  writeLines(link_lines(x, n))
  invisible(x)
}

links_title <- "Score test of links between taxa and features"

is_linked <- function(x) !is.na(x$pairs$q.value) & x$pairs$q.value < x$fdr.nominal

by_link_evidence <- function(x, cells) cells[order(x$pairs$q.value[cells], x$pairs$p.value[cells])]

link_rows <- function(x, cells) {
  labels <- dimnames(x$pairs$p.value)
  at <- arrayInd(cells, lengths(labels, use.names = FALSE))
  values <- lapply(x$pairs, \(field) as.vector(field)[cells])
  list2DF(c(
    list(
      taxon = labels$taxon[at[, 1]],
      feature = labels$feature[at[, 3]],
      comparison = labels$comparison[at[, 2]]
    ),
    values[c("estimate", "p.value", "q.value")],
    list(
      detected = values$q.value < x$fdr.nominal,
      score = c("abundance", "prevalence")[values$by.prevalence + 1],
      n = x$units[at[, 2:3, drop = FALSE]]
    )
  ))
}

link_facts <- function(x) {
  counts <- glance(x)
  left_out <- function(n, why) if (n > 0) paste0(", ", big_number(n), " left out ", why)
  sizes <- paste(big_number(x$tables), "in", names(x$tables))
  c(
    Samples = paste0(
      big_number(counts$n.samples),
      if (length(sizes) > 1) paste(":", toString(sizes))
    ),
    `Left out` = if (nrow(x$dropped) > 0) toString(describe_dropped(x$dropped)),
    Adjusted = paste(
      "for",
      first_few(c("depth", x$adjusted, x[["strata"]]), 9, quote = "")
    ),
    Clusters = if (nrow(x$units) > 1) {
      paste0(link_clusters(x), ", compared ", link_cluster_words(x))
    },
    Taxa = paste0(big_number(counts$n.taxa), " tested", left_out(x$n.rare, "as too rare")),
    Features = paste0(
      big_number(counts$n.features),
      " tested",
      left_out(ncol(x$units) - counts$n.features, "as constant or too often missing")
    ),
    Measured = link_baseline(x)
  )
}

link_comparisons <- function(x) rownames(x$units)[rowSums(colSums(!is.na(x$pairs$p.value))) > 0]

link_clusters <- function(x) describe_clusters(x$n.clusters, x[["clustered.by"]])

link_cluster_words <- function(x) in_words(cluster_words(link_comparisons(x), x[["clustered.by"]]))

link_lines <- function(x, n) {
  rows <- tidy(x, detected.only = TRUE)
  if (nrow(rows) == 0) {
    return(describe_links(x, rows))
  }
  c(
    describe_links(x, rows, ":"),
    if (n > 0) link_table(utils::head(rows, n)),
    if (nrow(rows) > n) sprintf("... and %s: see tidy().", number_of(nrow(rows) - n, "more link")),
    if (n > 0) link_note
  )
}

# What taxa are measured against, and why. If the data chose, `x$range` has the two ends of each
# feature's and comparison's baselines, and the line is about the most common choice.
link_baseline <- function(x) {
  if (is.null(x[["range"]])) {
    return(x[["against"]] %||% "against the typical taxon")
  }
  ends <- matrix(x$range, 2)[, colSums(!is.na(x$pairs$p.value)) > 0, drop = FALSE]
  kinds <- range_kinds(ends[1, ], ends[2, ])
  usual <- names(which.max(table(kinds)))
  others <- sum(kinds != usual)
  paste0(
    range_meanings[[usual]],
    if (others > 0) {
      what <- if (nrow(x$units) > 1) "comparisons" else "features"
      rest <- setdiff(kinds, usual)
      how <- c(
        if ("typical" %in% rest) "against the typical taxon",
        if (any(startsWith(rest, "near"))) "with a safety margin",
        if ("total" %in% rest) "as shares"
      )
      sprintf(
        " (for %s of %s %s, %s)",
        big_number(others),
        big_number(length(kinds)),
        what,
        paste(how, collapse = " or ")
      )
    }
  )
}

link_note <- "Correlations are of ranks."

# Two lines that count the detected `rows`. If there are any, `end` ends the sentence.
describe_links <- function(x, rows, end = ".") {
  level <- sprintf(
    "in %s, at a false discovery rate of %s",
    number_of(sum(!is.na(x$pairs$p.value)), "test"),
    percent(x$fdr.nominal)
  )
  if (nrow(rows) == 0) {
    smallest <- format_p(min(x$pairs$q.value, na.rm = TRUE))
    return(c(
      sprintf("No link detected %s.", level),
      paste0("The smallest q-value is ", smallest, ".")
    ))
  }
  c(
    sprintf("%s detected %s,", number_of(nrow(rows), "link"), level),
    sprintf(
      "between %s and %s%s",
      number_of(length(unique(rows$taxon)), "taxon", "taxa"),
      number_of(length(unique(rows$feature)), "feature"),
      end
    )
  )
}

link_table <- function(rows) {
  names <- lapply(rows[c("taxon", "feature")], short_names, 28)
  if (any(rows$comparison != "samples")) {
    names$clusters <- rows$comparison
  }
  numbers <- list(
    correlation = format_effects(rows$estimate),
    p = format_p(rows$p.value),
    q = format_p(rows$q.value)
  )
  table_lines(c(names, numbers), left = length(names))
}
