# Refuses the arguments and settings of test_abundance() and test_links() that would have no effect.
# The front doors of the published tests take whatever the originals take.

check_baseline <- function(against, load, method) {
  is_given <- c(against = !identical(against, "auto"), load = !is.null(load))
  if (all(is_given)) {
    abort_combiseq(c(
      "Give {.arg against} or {.arg load}, not both: a load gives absolute changes.",
      i = "Leave out {.arg against} to use the load."
    ))
  }
  takes_it <- "against" %in% test_method(method)$arguments
  if (any(is_given) && !takes_it) {
    abort_combiseq("{.arg {names(which(is_given))}} needs {.code method = \"score\"}.")
  }
  if (takes_it) list(against = against)
}

check_control <- function(control, method) {
  arguments <- c("fdr.nominal", "seed", "n.cores", "verbose", "against")
  own <- setdiff(test_method(method)$arguments, arguments)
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

# The published tests permute in rounds of this many, and can stop only after one.
permutation_round <- 1000

# `settings` are those of a published test, of which the user gave those that are named in `chosen`.
check_permutation_settings <- function(study, settings, chosen) {
  if (!check_flag(settings$jackknife, "jackknife") && !settings$permute) {
    abort_combiseq("{.code permute = FALSE} and {.code jackknife = FALSE} leave no test.")
  }
  if (!settings$permute && length(study$tables) > 1) {
    abort_combiseq("{.code permute = FALSE} needs one table: Com-2seq has no large-sample test.")
  }
  # Depths are balanced by dropping reads at random.
  unused <- intersect(chosen, c("n.perm.max", "n.rej.stop", if (!settings$balance.depth) "seed"))
  if (!settings$permute && length(unused) > 0) {
    abort_combiseq("{.arg {unused}} {?has/have} no effect with {.code permute = FALSE}.")
  }
  first_stop <- max(stopping_rule(list(study = study), settings)$at_least, permutation_round)
  if ("n.rej.stop" %in% chosen && isTRUE(settings$n.perm.max <= first_stop)) {
    abort_combiseq(c(
      "{.arg n.rej.stop} has no effect, since this test does not stop before
       {big_number(first_stop)} permutations, and {.arg n.perm.max} is
       {big_number(settings$n.perm.max)}.",
      i = "Leave it out, or raise {.arg n.perm.max}."
    ))
  }
}

# `given` are arguments such as `cluster`, by name.
check_formulas_filled <- function(given) {
  for (arg in names(given)) {
    if (is_formula(given[[arg]]) && length(all.vars(given[[arg]])) == 0) {
      abort_combiseq("{.arg {arg}} holds no variable. Name one, or leave it out.")
    }
  }
}

# A load, and the time and event of a survival term, are gathered with the terms but are not tested.
check_reference_tested <- function(reference, model) {
  untested <- setdiff(c(model$load, unlist(model$survival)), unlist(model$terms))
  for (name in intersect(names(reference), untested)) {
    abort_combiseq(
      "{.arg reference} names {.val {name}}, which is a load or part of a survival term, and has no
       groups to compare."
    )
  }
}
