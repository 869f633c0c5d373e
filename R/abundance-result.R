# The one shape of a test's result. After the method's own fields it has:
#   analyses      one for each term and rank, or for each pair of levels: see R/abundance-method.R
#   analysis      the first of those, or the test that the pairs follow up
#   is.pairwise   whether they are pairs
#   terms         what each term of the findings means: see R/abundance-terms.R
#   findings      the rows of tidy(): see R/abundance-rows.R
#
# What prints, plots or reports a result reads these, and computes no statistic. No field of the
# original packages starts with their letters, so no abbreviation after `$` changes its meaning.

abundance_format <- 2L

# With a `whole`, the `analyses` are its pairwise contrasts.
new_abundance_result <- function(analyses, whole = NULL) {
  first <- whole %||% analyses[[1]]
  terms <- Map(analysis_terms, analyses, seq_along(analyses))
  ours <- list(
    analysis = first,
    analyses = Map(without_repeats, analyses, c(list(first), analyses[-length(analyses)])),
    is.pairwise = !is.null(whole),
    terms = stack_frames(terms),
    findings = stack_frames(Map(analysis_rows, analyses, terms)),
    format.version = abundance_format
  )
  fields <- if (is.null(whole) && length(analyses) == 1) method_of(first)$fields(first)
  structure(c(fields, ours), class = "combiseq_abundance")
}

# Analyses share these, which saveRDS() would write again for each. NA stands for "as before".
bulky_fields <- list(c("study", "tables"), c("study", "reads"), "measured", "parts")

without_repeats <- function(analysis, before) {
  for (field in bulky_fields) {
    if (!is.null(before[[field]]) && identical(analysis[[field]], before[[field]])) {
      analysis[[field]] <- NA
    }
  }
  analysis
}

analyses_of <- function(x) {
  analyses <- x$analyses
  before <- x$analysis
  for (k in seq_along(analyses)) {
    for (field in Filter(\(field) identical(analyses[[k]][[field]], NA), bulky_fields)) {
      analyses[[k]][[field]] <- before[[field]]
    }
    before <- analyses[[k]]
  }
  analyses
}

# Whether `x` tests several terms or ranks.
has_sections <- function(x) !x$is.pairwise && length(x$analyses) > 1

# A result for each term and rank.
result_sections <- function(x) {
  if (!has_sections(x)) {
    return(list(x))
  }
  of_row <- terms_of(x$findings, x$terms)$analysis
  section <- function(analysis, k) {
    own <- list(
      analysis = analysis,
      analyses = list(analysis),
      terms = x$terms[x$terms$analysis == k, ],
      findings = x$findings[of_row == k, ]
    )
    replace(x, names(own), own)
  }
  Map(section, analyses_of(x), seq_along(x$analyses))
}

# The confidence level of an analysis's intervals, or NULL if it was asked for none.
interval_level <- function(analysis) c(analysis$settings, conf.level = 0.95)[["conf.level"]]

# `x` with intervals at this level. NULL keeps those that it has.
at_level <- function(x, conf.level = NULL) {
  own <- interval_level(x$analysis)
  conf.level <- check_optional_number(conf.level, "conf.level", 0, 1) %||% own %||% 0.95
  if (identical(conf.level, own)) {
    return(x)
  }
  x <- refitted(x)
  analyses <- lapply(analyses_of(x), method_of(x$analysis)$at_level, conf.level)
  x$analysis$settings$conf.level <- conf.level
  new_abundance_result(analyses, if (x$is.pairwise) x$analysis)
}

# Returns `x` in the current format. Unless `several`, it must be one test of one term.
check_result <- function(x, several = TRUE) {
  if (!inherits(x, "combiseq_abundance")) {
    abort_combiseq(
      "{.arg x} must be the result of a test, such as {.fn com_seq} or {.fn locom}, not
       {.obj_type_friendly {x}}."
    )
  }
  x <- upgraded(x)
  if (!several && x$is.pairwise) {
    abort_combiseq("{.arg x} must be the result of the test itself, not its pairwise contrasts.")
  }
  if (!several && has_sections(x)) {
    abort_combiseq("{.arg x} must be the test of one term. Give the others as {.arg adjust}.")
  }
  x
}

stack_frames <- function(frames) {
  list2DF(if (length(frames) == 1) c(frames[[1]]) else do.call(Map, c(list(c), unname(frames))))
}
