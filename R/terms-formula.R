# Takes the formula of test_abundance() apart.

# Returns:
#   variables   what prepare_study() is to gather: a formula of every variable, with no interactions
#   terms       for each term, the labels of its variables; NULL if each variable is a term
#   cluster     as given, or from `(1 | subject)`
#   survival    for each `Surv()` by its label, those of its time and event
#   load        the label of the total load
parse_model <- function(formula, cluster, load) {
  model <- list(variables = formula, cluster = cluster)
  terms <- formula_terms(formula)
  if (!is.null(load) && (is.null(terms) || !is_one_sided(load))) {
    abort_combiseq("{.arg formula} and {.arg load} must name variables: {.code load = ~qpcr}.")
  }
  if (is.null(terms)) {
    return(model)
  }
  variables <- as.list(attr(terms, "variables"))[-1]
  names(variables) <- vapply(variables, variable_name, "")
  is_random <- vapply(variables, rlang::is_call, TRUE, "|")
  uses <- attr(terms, "factors") > 0 & !is_random
  model$cluster <- random_cluster(variables[is_random], cluster, environment(formula))
  model$terms <- lapply(which(colSums(uses) > 0), \(j) names(variables)[uses[, j]])
  names(model$terms) <- vapply(model$terms, paste, "", collapse = " x ")

  # An offset is in no term, and is gathered so that it is refused.
  variables <- variables[rowSums(uses) > 0 | seq_along(variables) %in% attr(terms, "offset")]
  survival <- lapply(Filter(\(x) rlang::is_call(x, "Surv"), variables), survival_variables)
  model$survival <- lapply(survival, vapply, variable_name, "")
  load <- if (!is.null(load)) list(as_variable(load[[2]]))
  model$load <- unlist(lapply(load, variable_name))
  variables <- c(variables[!names(variables) %in% names(survival)], unlist(survival), load)
  sum <- if (length(model$terms) > 0) Reduce(\(a, b) call("+", a, b), unique(variables)) else 1
  model$variables <- stats::as.formula(call("~", sum), environment(formula))
  model
}

is_one_sided <- function(x) is_formula(x) && length(x) == 2

# NULL for anything but a formula that names its variables, which is left to prepare_study().
formula_terms <- function(formula) {
  if (!is_one_sided(formula)) {
    return(NULL)
  }
  terms <- tryCatch(stats::terms(formula, allowDotAsName = TRUE), error = \(error) {
    abort_combiseq(c("{.arg formula} could not be read.", x = "{conditionMessage(error)}"))
  })
  has_dot <- "." %in% all.vars(formula)
  if (has_dot && (any(attr(terms, "order") > 1) || grepl("^", deparse1(formula), fixed = TRUE))) {
    abort_combiseq("{.arg formula} must name its variables, such as {.code ~ group * age}.")
  }
  if (!has_dot && length(attr(terms, "term.labels")) > 0) terms
}

# As model.frame() names it.
variable_name <- function(x) if (is.name(x)) as.character(x) else deparse1(x, width.cutoff = 500)

as_variable <- function(x) if (is.name(x)) x else call("I", x)

random_cluster <- function(random, cluster, envir) {
  if (length(random) == 0) {
    return(cluster)
  }
  effect <- random[[1]]
  if (length(random) > 1 || !identical(effect[[2]], 1) || !is.name(effect[[3]])) {
    abort_combiseq(c(
      "{.arg formula} takes one random effect, of the form {.code (1 | subject)}.",
      x = "It has {first_few(names(random))}.",
      i = "Name the largest units that are independent. That allows for any correlation within them,
           random slopes included."
    ))
  }
  if (!is.null(cluster)) {
    abort_combiseq("Give the subjects as {.arg cluster} or as {.code (1 | subject)}, not as both.")
  }
  stats::as.formula(call("~", effect[[3]]), envir)
}

survival_variables <- function(call) {
  given <- as.list(call)[-1]
  if (length(given) != 2 || !all(names(given) %in% c("", "time", "event"))) {
    abort_combiseq(c(
      "A survival term must be {.code Surv(time, event)}, not {first_few(variable_name(call))}.",
      i = "Times may be censored on the right only."
    ))
  }
  lapply(as.list(match.call(\(time, event) NULL, call))[c("time", "event")], as_variable)
}
