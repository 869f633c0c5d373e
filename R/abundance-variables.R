# A model's variables as the user wrote them, and the columns and terms that hold each.

# Along the samples: the columns of the model, and the numbers that any of them were made from.
drawn_variables <- function(study) {
  columns <- c(as.list(study$trait), study$confounders)
  raw <- study[["untransformed"]]
  is_used <- vapply(names(raw), \(name) any(comes_from(names(columns), name, study)), TRUE)
  variables <- c(columns, lapply(raw[is_used], \(x) unname(x$values[study$samples])))
  variables[!duplicated(names(variables))]
}

# Which of the columns with these `names` were made from `variable`, as a spline's are.
comes_from <- function(names, variable, study) {
  calls <- study[["untransformed"]][[variable]]$calls
  Reduce(`|`, lapply(calls, startsWith, x = names), logical(length(names)))
}

count_columns <- function(variable, study) {
  columns <- c(names(study$trait), names(study$confounders))
  sum(columns == variable | comes_from(columns, variable, study))
}

# The one variable that the trait is, or is a curve in. NULL if it is several, or a product.
trait_axis <- function(study) {
  columns <- names(study$trait)
  if (!is.null(study[["is.product"]])) {
    return(NULL)
  }
  if (length(columns) == 1) {
    return(columns)
  }
  Find(\(name) all(comes_from(columns, name, study)), names(study[["untransformed"]]))
}

is_curve <- function(study) length(study$trait) > 1 && !is.null(trait_axis(study))

# `names` with the numbered columns of a spline under its own name: "ns(age, 3)" for "ns(age, 3)2".
without_column_numbers <- function(names, study) {
  for (call in unlist(lapply(study[["untransformed"]], `[[`, "calls"))) {
    names <- gsub(paste0("(\\Q", call, "\\E)[0-9]+"), "\\1", names, perl = TRUE)
  }
  names
}

# What to call the variables that have these `columns`.
variable_labels <- function(columns, study) {
  unique(without_column_numbers(as.character(columns), study))
}

# Whether the argument `x` holds only values without a name, which then go by the argument's.
is_bare <- function(x) {
  if (is.list(x) && !is.object(x)) {
    return(all(vapply(x, is_bare, TRUE)))
  }
  !is_formula(x) && !any(c("Y", "C") %in% colnames(x))
}

# `study` with words for the arguments' names, if its `trait` or its `confounders` go by those.
with_plain_names <- function(study, trait = TRUE, confounders = TRUE) {
  rename <- \(frame, arg) stats::setNames(frame, plain_names(names(frame), arg))
  if (trait) {
    study$trait <- rename(study$trait, "Y")
  }
  if (confounders && !is.null(study$confounders)) {
    study$confounders <- rename(study$confounders, "C")
    for (table in names(study$table.confounders)) {
      study$table.confounders[[table]] <- rename(study$table.confounders[[table]], "C")
    }
  }
  study
}

plain_names <- function(names, arg) {
  word <- c(Y = "trait", C = "confounder")[[arg]]
  sub(sprintf("^%s(\\.[0-9]+)?$", arg), paste0(word, "\\1"), names)
}
