#' Check whether detections depend on the reference taxon
#'
#' Every taxon is compared with one reference taxon, whose own noise enters each comparison. Taxa
#' near the threshold can therefore come and go with that choice. This repeats the test of `x` under
#' other references, with the same taxa, settings and seed, and counts how often each detection
#' survives. It takes as long as that many tests.
#'
#' It is for the published tests, since the score test has no reference taxon.
#'
#' Use it to say how firm a finding is. To report the reference that detects most would break the
#' control of the false discovery rate.
#'
#' @inheritParams locom
#' @param x The result of a test of differential abundance; for the methods, of `check_reference()`.
#' @param references The names of the reference taxa to try, or how many. They are then the next
#'   best by the rule that chose the first, from those present in at least 80% of each table's
#'   samples if there are enough.
#' @param n The most taxa to print.
#' @param row.names,optional,... Not used.
#' @return A list of class `combiseq_reference_check`:
#' \describe{
#'   \item{`taxa`}{Also given by `tidy()` and `as.data.frame()`. A row for each `taxon` that is
#'     detected under any reference: whether `x` `detected` it and its `q.value` there, under how
#'     many of the others it is detected (`n.detected` of `n.references`), and its largest q-value
#'     under them (`q.max`).}
#'   \item{`references`}{Also given by `glance()`. A row for each `ref.taxon`, that of `x` first,
#'     with its `p.global` and `n.detected`.}
#'   \item{`q`}{All q-values: taxa by references.}
#' }
#' @family follow-ups to a test
#' @examples
#' result <- locom(example_study$amplicon, ~group, data = example_study$samples, seed = 1)
#' check_reference(result, references = 3)
#' @export
check_reference <- function(x, references = 5, n.cores = NULL, verbose = TRUE) {
  analysis <- check_result(x, several = FALSE)$analysis
  if (is.null(analysis[["reference"]])) {
    abort_combiseq("{.arg x} is from a test that has no reference taxon.")
  }
  settings <- retest_settings(analysis, n.cores, verbose, jackknife = !analysis$settings$permute)
  references <- other_references(analysis, references)
  others <- lapply(references, \(reference) {
    # The limits of the design were told with the first test, and are the same in each.
    again <- suppressWarnings(retest(analysis, settings, reference = reference), "combiseq_warning")
    test <- headline(again)
    list(q = test$q[match(analysis$taxa, again$taxa)], global = test$global)
  })
  tests <- c(list(headline(analysis)), others)
  q <- do.call(cbind, lapply(tests, `[[`, "q"))
  dimnames(q) <- list(analysis$taxa, c(toString(unique(analysis$reference)), references))
  detected <- unname(!is.na(q) & q < settings$fdr.nominal)
  taxa <- list2DF(list(
    taxon = analysis$taxa,
    detected = detected[, 1],
    q.value = unname(q[, 1]),
    n.detected = rowSums(detected[, -1, drop = FALSE]),
    n.references = rep(length(references), nrow(q)),
    q.max = do.call(pmax, lapply(others, `[[`, "q"))
  ))[rowSums(detected) > 0, ]
  taxa <- taxa[order(!taxa$detected, -taxa$n.detected, taxa$q.max), ]
  rownames(taxa) <- NULL
  by_reference <- list2DF(list(
    ref.taxon = colnames(q),
    p.global = vapply(tests, `[[`, 0, "global"),
    n.detected = colSums(detected)
  ))
  structure(
    list(
      taxa = taxa,
      references = by_reference,
      q = q,
      fdr.nominal = settings$fdr.nominal,
      format.version = 1L
    ),
    class = "combiseq_reference_check"
  )
}

other_references <- function(analysis, wanted) {
  possible <- intersect(analysis$references, analysis$taxa)
  used <- if (length(unique(analysis$reference)) == 1) analysis$reference
  if (is.character(wanted) && length(wanted) > 0) {
    possible <- find_references(wanted, possible, "references")
  } else {
    check_number(wanted, "references", 1, whole = TRUE)
    is_rare <- lapply(analysis$study$tables, \(x) {
      column_totals(x[, possible, drop = FALSE] > 0) < 0.8 * nrow(x)
    })
    possible <- utils::head(setdiff(possible[order(Reduce(`|`, is_rare))], used), wanted)
  }
  possible <- setdiff(possible, used)
  if (length(possible) == 0) {
    abort_combiseq("There is no reference to try but {first_few(used)}, which {.arg x} used.")
  }
  possible
}

#' @rdname check_reference
#' @export
print.combiseq_reference_check <- function(x, n = 20, ...) {
  check_row_limit(n)
  references <- x$references
  own <- x$taxa[x$taxa$detected, ]
  # Those that fail are the news, so they come first.
  shown <- utils::head(own[order(own$n.detected, -own$q.max), ], n)
  gained <- x$taxa$taxon[!x$taxa$detected]
  writeLines(c(
    sprintf(
      "The test under %s, at a false discovery rate of %s",
      number_of(nrow(references) - 1, "other reference"),
      percent(x$fdr.nominal)
    ),
    table_lines(list(
      reference = paste0(short_names(references$ref.taxon), c(" (used)", character(ncol(x$q) - 1))),
      `global p` = format_p(references$p.global),
      detected = references$n.detected
    )),
    "",
    sprintf(
      "Detections that survive every other reference: %d of %d",
      sum(own$n.detected == own$n.references),
      nrow(own)
    ),
    if (nrow(shown) > 0) {
      table_lines(list(
        taxon = short_names(shown$taxon),
        q = format_p(shown$q.value),
        survives = paste(shown$n.detected, "of", shown$n.references),
        `largest q` = format_p(shown$q.max)
      ))
    },
    if (nrow(own) > n) {
      sprintf("... and %d more, which depend less on the reference: see tidy().", nrow(own) - n)
    },
    if (length(gained) > 0) {
      paste("Detected only under other references:", first_few(short_names(gained), 3, quote = ""))
    }
  ))
  invisible(x)
}

#' @rdname check_reference
#' @export
tidy.combiseq_reference_check <- function(x, ...) x$taxa

#' @rdname check_reference
#' @export
glance.combiseq_reference_check <- function(x, ...) x$references

#' @rdname check_reference
#' @export
as.data.frame.combiseq_reference_check <- function(x, row.names = NULL, optional = FALSE, ...) {
  x$taxa
}
