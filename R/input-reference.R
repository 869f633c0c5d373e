# The argument `reference`, which names the level that a variable's other levels are compared with.

# `study`, with each level of `reference` first in its variable. `formula` is that of the trait.
with_reference <- function(study, reference, formula) {
  if (is.null(reference)) {
    return(study)
  }
  check_named_levels(reference)
  columns <- vapply(names(reference), reference_column, "", study, formula)
  for (name in unique(columns[duplicated(columns)])) {
    abort_combiseq("{.arg reference} gives {.val {name}} more than one level.")
  }
  study$trait[columns] <- Map(with_first_level, study$trait[columns], reference, columns)
  study
}

check_named_levels <- function(reference) {
  are_values <- (is.atomic(reference) || is.list(reference)) &&
    all(vapply(reference, \(x) is.atomic(x) && length(x) == 1, TRUE))
  if (!are_values || !rlang::is_named(reference)) {
    abort_combiseq(
      "{.arg reference} must name each variable and give one of its levels, as in
       {.code reference = c(group = \"control\")}."
    )
  }
}

# The trait's column that `name` stands for: `dose` also finds `factor(dose)`.
reference_column <- function(name, study, formula) {
  columns <- names(study$trait)
  if (name %in% columns) {
    return(name)
  }
  calls <- Filter(\(call) identical(all.vars(call), name), formula_calls(formula))
  made <- intersect(vapply(calls, variable_name, ""), columns)
  if (length(made) != 1) {
    abort_combiseq(c(
      "{.arg reference} names {.val {name}}, which is not a variable that is tested.",
      x = if (name %in% names(study$confounders)) {
        "It is only adjusted for, so its first level changes nothing."
      },
      i = "The formula has {first_few(columns)}."
    ))
  }
  made
}

with_first_level <- function(x, level, name) {
  if (is.double(x) && length(unique(x)) > 2) {
    abort_combiseq(c(
      "{.arg reference} is for groups, but {.val {name}} is a measurement.",
      i = "If its numbers are labels, put it in {.fn factor} in the formula."
    ))
  }
  if (is.ordered(x) && nlevels(x) > 2) {
    abort_combiseq(c(
      "{.arg reference} is for groups, but {.val {name}} is ordered, and so is tested for a trend.",
      i = "To compare its levels, put it in {.code factor(, ordered = FALSE)} in the formula."
    ))
  }
  x <- factor(x, ordered = FALSE)
  # An integer and a double of one value may be written differently, as 100000 and 1e+05 are.
  spellings <- c(as.character(level), if (is.numeric(level)) as.character(as.double(level)))
  first <- intersect(replace(spellings, is.na(spellings), missing_level), levels(x))
  if (length(first) == 0) {
    abort_combiseq(c(
      "{.arg reference} gives {first_few(level)} for {.val {name}}, but no sample that is tested has
       that level.",
      i = "Its levels are {first_few(levels(x), 12)}."
    ))
  }
  stats::relevel(x, first[1])
}
