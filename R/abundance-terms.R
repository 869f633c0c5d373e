# A result's table of terms, which says what each `term` of its findings means:
#   analysis          the number of the analysis that it belongs to
#   term, rank        as in tidy(); `rank` is NA unless several were tested
#   title             the term as a reader is shown it
#   name              the formula's term that it comes from
#   kind              "joint" for a test of several columns together, and else what its column is:
#                     a "level" against a baseline, a "number", a "product", or one of a "curve"
#   variable, level, baseline   as in the design
#   step              the trait's units from baseline to level
#   crossed           for a product, the `variable`, `level` and `baseline` of each of its factors
#   variables         the names of all that it is made from
#   compared          "samples", or "within" or "between" clusters
#   n.samples         how many its test used
#   arrangements, least.q   what the design allows: see R/abundance-reach.R

analysis_terms <- function(analysis, number) {
  study <- analysis$study
  columns <- trait_terms(analysis)
  width <- length(columns$term)
  name <- term_name(study)
  is_joint <- width > 1
  with_joint <- \(joint, own) if (is_joint) c(joint, own) else own
  each <- \(x) rep(x, width + is_joint)
  sources <- lapply(columns$variable, source_variables, study)
  c(
    list(
      analysis = each(number),
      term = with_joint(with_part(name, study[["part"]]), columns$term),
      rank = each(analysis[["rank"]] %||% NA_character_),
      title = with_named_part(with_joint(name, column_titles(columns)), study),
      name = each(name),
      kind = with_joint("joint", column_kinds(columns, study)),
      variable = with_joint(NA, columns$variable),
      level = with_joint(NA, columns$level),
      baseline = with_joint(NA, columns$baseline),
      step = with_joint(1, columns$step),
      crossed = with_joint(list(NULL), study[["crossed"]] %||% vector("list", width)),
      variables = with_joint(list(unique(unlist(sources))), sources),
      compared = each(if (is.null(study$cluster)) "samples" else cluster_comparison(analysis))
    ),
    term_limits(analysis, width)
  )
}

# The design's terms, with the `step` from baseline to level: the effects are for one unit, but
# doses of 10 and 30 lie 20 units apart.
trait_terms <- function(analysis) {
  terms <- c(analysis$design$terms)
  span <- \(x) if (is.factor(x)) 1 else max(x) - min(x)
  spans <- vapply(c(analysis$study$trait)[terms$variable], span, 0, USE.NAMES = FALSE)
  c(terms, list(step = replace(spans, is.na(terms$level), 1)))
}

term_name <- function(study) {
  if (!is.null(study[["term"]])) {
    return(paste(study$term, collapse = " x "))
  }
  paste(variable_labels(names(study$trait), study), collapse = " + ")
}

column_titles <- function(columns) {
  compared <- sprintf("%s: %s vs %s", columns$variable, columns$level, columns$baseline)
  ifelse(is.na(columns$level), columns$variable, compared)
}

column_kinds <- function(columns, study) {
  kinds <- ifelse(is.na(columns$level), "number", "level")
  if (!is.null(study[["is.product"]])) {
    kinds[] <- "product"
  }
  is_numbered <- without_column_numbers(columns$variable, study) != columns$variable
  replace(kinds, is_numbered & length(kinds) > 1, "curve")
}

source_variables <- function(column, study) {
  own <- c(column, study[["term"]])
  raw <- names(study[["untransformed"]])
  unique(c(own, raw[vapply(raw, \(name) any(comes_from(own, name, study)), TRUE)]))
}

cluster_comparison <- function(analysis) {
  if (analysis[["within.clusters"]] %||% analysis$design$within) "within" else "between"
}

# The row of `terms` for each of these `rows` of findings.
terms_of <- function(rows, terms) {
  key <- \(x) if (is.null(rows[["rank"]])) x$term else paste(x$rank, x$term)
  list2DF(lapply(terms, `[`, match(key(rows), key(terms))))
}
