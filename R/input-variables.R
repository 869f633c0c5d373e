# Traits, confounders, clusters and strata: from what the user gave to a value for each sample.
#
# `context` says what they are matched to:
#   samples   the sample names of each table
#   named     FALSE if those names are our own invention
#   sheets    for each table, the sheets in which to look up a formula, best first
#   subjects  the order of a MultiAssayExperiment's sample data, or NULL

new_context <- function(sources, tables, data, named = TRUE) {
  own <- lapply(unname(sources), `[[`, "sheets")
  list(
    samples = lapply(tables, rownames),
    named = named,
    subjects = attr(sources, "subjects"),
    sheets = lapply(seq_along(own), \(k) {
      c(if (!is.null(data)) list(data), own[[k]], do.call(c, own[-k]))
    })
  )
}

as_data_sheet <- function(data, arg = "data") {
  if (is.null(data)) {
    return(NULL)
  }
  if (length(dim(data)) != 2) {
    abort_combiseq(c(
      "{.arg {arg}} must be a data frame of samples, not {.obj_type_friendly {data}}.",
      i = if (is.character(data)) "To read a file, use {.fn read_samples}."
    ))
  }
  as_sheet(data, arg)
}

# Turns arguments into formulas or sheets: one that serves all tables, or one for each.
as_inputs <- function(given, tables) {
  value <- given[[1]]
  if (length(given) == 1 && is.list(value) && !is.object(value)) {
    if (length(value) != length(tables)) {
      abort_combiseq(
        "{.arg {names(given)}} is a list, so it needs one element for each table, or to be a data
         frame."
      )
    }
    stem <- names(given)
    inputs <- Map(as_input, in_order_of(value, stem, tables), paste0(stem, "$", tables), stem)
    return(unname(inputs))
  }
  unname(Map(as_input, given, names(given)))
}

as_input <- function(x, arg, stem = arg) {
  if (inherits(x, "Surv") || is.data.frame(x) && any(vapply(x, inherits, TRUE, "Surv"))) {
    abort_survival(arg)
  }
  if (is_formula(x)) {
    list(formula = x, arg = arg)
  } else if (!is.null(x)) {
    replace(as_sheet(x, stem), "arg", arg)
  }
}

# The variables of `inputs` along the union of the samples, and for each table the samples that
# they do not name (`absent`) or give no value (`incomplete`). With `any_order`, an input without
# names may follow the union even where that is not the order of the first table. `lacking`,
# `stages` and `samples` are for describe_lacking() and describe_losses().
gather_variables <- function(
  inputs,
  context,
  labels = FALSE,
  any_order = FALSE,
  may_differ = FALSE
) {
  samples <- unique(unlist(context$samples, use.names = FALSE))
  rows <- lapply(context$samples, match, samples)
  arg <- inputs[[1]]$arg
  formula <- inputs[[1]]$formula
  one_formula <- all(vapply(inputs, \(x) identical(x$formula[[2]], formula[[2]]), TRUE)) &&
    !is.null(formula)
  untransformed <- given <- NULL
  if (length(inputs) == 1 && is.null(formula)) {
    whole <- align_to_union(inputs[[1]], samples, context, any_order)
    columns <- clean_variables(whole$columns, arg, labels)
    parts <- lapply(rows, \(i) list(found = whole$found[i], gaps = FALSE))
  } else {
    inputs <- rep_len(inputs, length(rows))
    parts <- lapply(seq_along(rows), \(k) {
      part <- align_to_table(inputs[[k]], context, k)
      if (one_formula) {
        return(c(part, gaps = FALSE))
      }
      part$lacking <- lacking_samples(part$columns, context$samples[[k]], inputs[[k]]$formula)
      if (!is.null(inputs[[k]]$formula)) {
        part$columns <- evaluate_formula(inputs[[k]]$formula, part$columns, inputs[[k]]$arg)
      }
      part$columns <- flatten_columns(part$columns, inputs[[k]]$arg)
      c(part, list(gaps = has_missing(part$columns)))
    })
    args <- vapply(inputs, `[[`, "", "arg")
    columns <- merge_parts(parts, rows, samples, args)
    differing <- attr(columns, "differing")
    if (!is.null(differing)) {
      report_differing(differing, may_differ)
      # Each table's rows then count as samples of their own.
      samples <- unlist(context$samples, use.names = FALSE)
      rows[] <- split(seq_along(samples), rep(seq_along(rows), lengths(rows)))
      columns <- merge_parts(parts, rows, samples, args)
    }
    # Evaluated once for all tables, so that scale() or cut() mean the same in each.
    if (one_formula) {
      given <- columns
      columns <- evaluate_formula(formula, given, arg)
      untransformed <- untransformed_variables(formula, given, samples)
    }
    columns <- clean_variables(columns, arg, labels)
  }
  check_finite_variables(columns, samples, arg)
  gaps <- rep_len(has_missing(columns), length(samples))
  as_frame <- function(i) {
    structure(take_rows(columns, i), class = "data.frame", row.names = samples[i])
  }
  list(
    frame = if (length(columns) > 0) as_frame(which(!duplicated(samples))),
    by_table = if (anyDuplicated(samples)) lapply(rows, as_frame),
    untransformed = untransformed,
    stages = list(given, columns),
    samples = samples,
    lacking = if (any(gaps, unlist(lapply(parts, `[[`, "gaps")))) {
      c(
        lapply(parts, `[[`, "lacking"),
        list(lacking_samples(given, samples, formula), lacking_samples(columns, samples))
      )
    },
    args = rep_len(vapply(inputs, `[[`, "", "arg"), length(rows)),
    absent = Map(\(part, i) samples[i[!part$found]], parts, rows),
    incomplete = Map(\(part, i) samples[i[part$found & (part$gaps | gaps[i])]], parts, rows)
  )
}

align_to_table <- function(input, context, k) {
  samples <- context$samples[[k]]
  table <- names(context$samples)[k]
  if (is.null(input$formula)) {
    without_keys(align_sheet(input, samples, table, named = context$named))
  } else {
    formula_columns(input$formula, input$arg, context$sheets[[k]], samples, table, context$named)
  }
}

align_to_union <- function(sheet, samples, context, any_order) {
  if (is.null(sheet$names) && sheet$size == length(context$subjects)) {
    sheet$names <- context$subjects
  }
  follows_first <- length(samples) == length(context$samples[[1]])
  position <- if (is.null(context$subjects) && (any_order || follows_first)) length(samples)
  table <- paste(names(context$samples), collapse = " + ")
  without_keys(align_sheet(sheet, samples, table, position, context$named))
}

without_keys <- function(aligned) {
  aligned$columns <- aligned$columns[!names(aligned$columns) %in% aligned$keys]
  aligned
}
