#' Test which taxa go with a trait
#'
#' @export
test_abundance <- function(
  tables,
  formula,
  data = NULL,
  adjust = NULL,
  cluster = NULL,
  strata = NULL,
  rank = NULL,
  fdr = 0.1,
  method = "score",
  seed = 1,
  n.cores = NULL,
  verbose = TRUE,
  against = "typical",
  load = NULL,
  control = list()
) {
  check_choice(method, "method", c("score", "locom", "locom2"))
  check_number(fdr, "fdr", 1e-12, 1)
  verbose <- check_flag(verbose, "verbose")
  given <- list(fdr.nominal = fdr, seed = seed, n.cores = n.cores, verbose = verbose)
  given <- c(given, check_baseline(against, load, method), check_control(control, method))
  settings <- do.call(test_method(method)$settings, given)
  model <- parse_model(if (!missing(formula)) formula, cluster, load)
  ranks <- if (length(rank) > 1) unique(as.list(rank)) else list(rank)
  analyses <- lapply(ranks, \(rank) {
    study <- prepare_study(
      if (is_one_table(tables)) list(table = tables) else tables,
      list(formula = model$variables),
      list(adjust = adjust),
      data,
      rank,
      model$cluster,
      strata,
      verbose
    )
    name <- method_for(method, study)
    own <- if (name == method) settings else do.call(test_method(name)$settings, given)
    analyses <- run_terms(term_studies(study, model, method == "score"), name, own)
    if (length(ranks) > 1) lapply(analyses, replace, "rank", rank) else analyses
  })
  analyses <- unlist(analyses, recursive = FALSE)
  if (length(ranks) > 1) {
    for (same in split(seq_along(analyses), names(analyses))) {
      analyses[same] <- pool_q_values(analyses[same], fdr)
    }
  }
  new_abundance_result(analyses[[1]], by.term = if (length(analyses) > 1) analyses)
}

# An analysis for each study, named by its term. The smaller part of a term may have none.
run_terms <- function(studies, name, settings) {
  if (length(studies) == 1) {
    return(lapply(studies, \(study) run_method(name, study, settings)))
  }
  parts <- vapply(studies, \(study) sprintf(" (%s clusters)", study[["part"]] %||% NA), "")
  labels <- paste0(names(studies), ifelse(parts == " (NA clusters)", "", parts))
  jobs <- Map(list, study = studies, label = labels, is_minor = duplicated(names(studies)))
  analyses <- if (has_future_plan()) {
    settings$n.cores <- settings$n.cores %||% 1
    future.apply::future_lapply(jobs, run_term, name, settings, future.seed = NULL)
  } else {
    lapply(jobs, run_term, name, settings)
  }
  Filter(Negate(is.null), stats::setNames(analyses, labels))
}

run_term <- function(job, name, settings) {
  if (job$is_minor) {
    what <- paste0("Left out the term ", first_few(job$label), ".")
    return(unless_untestable(run_method(name, job$study, settings), what))
  }
  in_context(run_method(name, job$study, settings), "The term {.val {job$label}} cannot be tested.")
}

check_baseline <- function(against, load, method) {
  is_given <- c(against = !identical(against, "typical"), load = !is.null(load))
  if (all(is_given)) {
    abort_combiseq("Give {.arg against} or {.arg load}, not both: a load gives absolute changes.")
  }
  if (any(is_given) && method != "score") {
    abort_combiseq("{.arg {names(which(is_given))}} needs {.code method = \"score\"}.")
  }
  if (method == "score") list(against = against)
}

is_one_table(tables)) list(table = tables) else tables,
    list(formula = if (!missing(formula)) formula),
    list(adjust = adjust),
    data,
    rank,
    cluster,
    strata,
    check_flag(verbose, "verbose")
  )
  name <- method_for(method, study)
  given <- list(fdr.nominal = fdr, seed = seed, n.cores = n.cores, verbose = verbose)
  settings <- do.call(test_method(name)$settings, c(given, check_control(control, method)))
  new_abundance_result(run_method(name, study, settings))
}

is_one_table <- function(x) {
  (!is.list(x) || is.object(x)) && !inherits(x, "MultiAssayExperiment")
}

method_for <- function(method, study) {
  if (length(study$tables) == 1) {
    return(method)
  }
  if (method == "locom2") {
    abort_combiseq(c(
      "LOCOM2 tests one table, and {.arg tables} has {length(study$tables)}.",
      i = "Give one of them, or use the default method."
    ))
  }
  if (method == "locom") "com_seq" else method
}

check_control <- function(control, method) {
  own <- names(formals(if (method == "score") score_settings else test_settings))
  own <- setdiff(own, c("model", "fdr.nominal", "seed", "n.cores", "verbose", "against"))
  unknown <- setdiff(rlang::names2(control), own)
  if (!is.list(control) || length(unknown) > 0 || anyDuplicated(names(control))) {
    abort_combiseq(c(
      "{.arg control} must be a list of named settings, each given once.",
      x = if (length(unknown) > 0) "The method {.val {method}} has no {first_few(unknown)}.",
      i = "Its settings are {.field {own}}."
    ))
  }
  control
}
