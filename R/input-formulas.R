# One-sided formulas, evaluated in a sample sheet.

is_formula <- function(x) inherits(x, "formula")

# The columns that `formula` needs, from the first of `sheets` that has most of them.
formula_columns <- function(formula, arg, sheets, samples, table, named) {
  check_formula_terms(formula, arg)
  wanted <- all.vars(formula)
  if (length(wanted) == 0) {
    return(list(columns = list(), found = rep(TRUE, length(samples))))
  }
  if (length(sheets) == 0) {
    abort_combiseq(c(
      "{.arg {arg}} is a formula, but {.arg {table}} has no sample data.",
      i = "Give a sample sheet, such as {.code data = read_samples(\"samples.tsv\")}."
    ))
  }
  sheet <- sheets[[which.max(vapply(sheets, \(s) sum(wanted %in% names(s$columns)), 0))]]
  check_formula_variables(formula, arg, sheet)
  if (any(vapply(sheet$columns[wanted], inherits, TRUE, "Surv"))) {
    abort_survival(arg)
  }
  if (!named && !sheet$own) {
    abort_combiseq(c(
      "{.arg {table}} has no sample names, which are needed to match it to {.arg {sheet$arg}}.",
      i = "Set them with {.fn rownames}."
    ))
  }
  aligned <- align_sheet(sheet, samples, table, if (!named) length(samples), named)
  headers <- names(aligned$columns)
  used <- union(intersect(wanted, headers), if ("." %in% wanted) setdiff(headers, aligned$keys))
  repeated <- intersect(used, headers[duplicated(headers)])
  if (length(repeated) > 0) {
    abort_combiseq("{.arg {sheet$arg}} has more than one column called {first_few(repeated)}.")
  }
  aligned$columns <- lapply(aligned$columns[used], name_missing_level)
  aligned
}

check_formula_terms <- function(formula, arg) {
  called <- setdiff(all.names(formula), all.vars(formula))
  if ("Surv" %in% called) {
    abort_survival(arg)
  }
  if ("offset" %in% called) {
    abort_combiseq(c(
      "{.arg {arg}} cannot have an {.fn offset}.",
      i = "Depth needs none, since taxa are compared with each other. Adjust for anything else as a
           confounder."
    ))
  }
  if (length(formula) != 2) {
    abort_combiseq("{.arg {arg}} must be a one-sided formula, such as {.code ~ sex + age}.")
  }
  if ("|" %in% all.names(formula) && grepl("(^~|[~+] ?[(])[^()]*[|]", deparse1(formula))) {
    abort_combiseq(c("{.arg {arg}} cannot have a random effect.", i = cluster_advice))
  }
}

# A formula may take a setting, such as a cut-off, from where it was written. It may not take a
# variable from there, since nothing would tie its values to the samples.
check_formula_variables <- function(formula, arg, sheet) {
  headers <- names(sheet$columns)
  outside <- setdiff(all.vars(formula), c(headers, "."))
  is_setting <- vapply(
    outside,
    \(name) {
      value <- get0(name, environment(formula) %||% baseenv())
      !is.null(value) && is.atomic(value) && length(value) < sheet$size
    },
    TRUE
  )
  unknown <- if (length(outside) == length(all.vars(formula))) outside else outside[!is_setting]
  if (length(unknown) > 0) {
    abort_combiseq(c(
      "{.arg {arg}} uses {first_few(unknown)}, which the sample data in {.arg {sheet$arg}} lacks.",
      i = "Its columns are {first_few(headers, 12)}.",
      i = if (any(headers != make.names(valid_text(headers)))) {
        "Write a name with spaces or hyphens in backticks: ~ `body-site`."
      }
    ))
  }
}

is_plain_sum <- function(formula, columns) all(all.names(formula) %in% c("~", "+", names(columns)))

# The variables of `formula`. An interaction becomes its numeric columns.
evaluate_formula <- function(formula, columns, arg) {
  if (length(columns) == 0 || is_plain_sum(formula, columns)) {
    return(columns)
  }
  for (name in setdiff(names(columns), names_under(formula, c("as.numeric", "factor", "ifelse")))) {
    check_not_numbers(columns[[name]], name, arg)
  }
  # Functions such as poly() refuse missing values, and those samples are dropped in any case.
  needed <- columns[!names(columns) %in% missing_as_level(formula)]
  complete <- rep_len(!has_missing(needed) | "is.na" %in% all.names(formula), NROW(columns[[1]]))
  data <- structure(
    take_rows(columns, complete),
    class = "data.frame",
    row.names = seq_len(sum(complete))
  )
  variables <- tryCatch(model_variables(formula, data), error = \(error) {
    abort_combiseq(c("{.arg {arg}} could not be evaluated.", x = "{conditionMessage(error)}"))
  })
  take_rows(variables, match(seq_along(complete), which(complete)))
}

# For each number among `columns` that `formula` transforms, as `ns(age, 3)` does: its `values`,
# by sample, and the `calls` that it is in, with which the names of their columns begin.
untransformed_variables <- function(formula, columns, samples) {
  if (is_plain_sum(formula, columns)) {
    return(NULL)
  }
  calls <- formula_calls(formula)
  numbers <- names(Filter(\(x) is.numeric(x) && is.null(dim(x)), columns))
  used <- intersect(unlist(lapply(calls, all.vars)), numbers)
  describe <- function(name) {
    own <- Filter(\(call) name %in% all.vars(call), calls)
    list(
      values = stats::setNames(as.double(columns[[name]]), samples),
      calls = vapply(own, variable_name, "")
    )
  }
  if (length(used) > 0) lapply(stats::setNames(nm = used), describe)
}

# The variables of `formula` that are calls, such as `log(age)`.
formula_calls <- function(formula) {
  terms <- if (!is.null(formula)) stats::terms(formula, allowDotAsName = TRUE)
  Filter(is.call, as.list(attr(terms, "variables"))[-1])
}

# The variables that stand inside a call to one of `functions`.
names_under <- function(expression, functions) {
  if (!is.call(expression)) {
    return(NULL)
  }
  if (is.name(expression[[1]]) && as.character(expression[[1]]) %in% functions) {
    return(all.vars(expression))
  }
  unlist(lapply(as.list(expression)[-1], names_under, functions))
}

model_variables <- function(formula, data) {
  terms <- stats::terms(formula, data = data)
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass)
  frame[] <- lapply(frame, name_missing_level)
  order <- attr(terms, "order")
  main <- vapply(which(order == 1), \(j) which(attr(terms, "factors")[, j] > 0), 0L)
  variables <- as.list(frame)[main]
  if (any(order > 1)) {
    frame[] <- lapply(frame, \(x) if (is.factor(x)) factor(x, ordered = FALSE) else x)
    design <- stats::model.matrix(terms, frame)
    products <- design[, attr(design, "assign") %in% which(order > 1), drop = FALSE]
    variables <- c(variables, matrix_columns(products, "interaction"))
  }
  variables
}
