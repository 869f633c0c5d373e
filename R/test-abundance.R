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
  control = list()
) {
  check_choice(method, "method", c("score", "locom", "locom2"))
  check_number(fdr, "fdr", 1e-12, 1)
  study <- prepare_study(
    if (is_one_table(tables)) list(table = tables) else tables,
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
  (!is.list(x) || is.object(x)) && !inherits(x, c("MultiAssayExperiment", "combiseq_study"))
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
  own <- setdiff(own, c("model", "fdr.nominal", "seed", "n.cores", "verbose"))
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
