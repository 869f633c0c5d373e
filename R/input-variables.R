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
    if (any(names(value) %in% tables)) {
      if (!setequal(names(value), tables)) {
        abort_combiseq("The names of {.arg {names(given)}} must be {first_few(tables)}.")
      }
      value <- value[tables]
    }
    stem <- names(given)
    inputs <- Map(as_input, value, paste0(stem, "$", tables), stem)
    return(unname(inputs))
  }
  unname(Map(as_input, given, names(given)))
}

as_input <- function(x, arg, stem = arg) {
  if (is_formula(x)) {
    list(formula = x, arg = arg)
  } else if (!is.null(x)) {
    replace(as_sheet(x, stem), "arg", arg)
  }
}

# The variables of `inputs` along the union of the samples, and for each table the samples that
# they do not name (`absent`) or give no value (`incomplete`). With `any_order`, an input without
# names may follow the union even where that is not the order of the first table.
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
    columns <- if (one_formula) evaluate_formula(formula, columns, arg) else columns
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

has_missing <- function(columns) {
  gaps <- lapply(columns, \(x) if (length(dim(x)) == 2) rowSums(is.na(x)) > 0 else is.na(x))
  Reduce(`|`, gaps, FALSE)
}

# Joins the tables' variables into one set along `samples`. If the tables disagree on some sample,
# the attribute `differing` says where.
merge_parts <- function(parts, rows, samples, args) {
  if (length(parts) == 1) {
    return(parts[[1]]$columns)
  }
  merged <- take_rows(parts[[1]]$columns, match(seq_along(samples), rows[[1]]))
  for (k in seq_along(parts)[-1]) {
    pair <- unique(args[c(1, k)])
    columns <- pair_columns(merged, parts[[k]]$columns, pair)
    columns <- take_rows(columns, match(seq_along(samples), rows[[k]]))
    joined <- Map(merge_column, merged, columns, names(merged), list(pair))
    merged[] <- lapply(joined, `[[`, "values")
    if (!is.null(first <- Position(\(column) any(column$differs), joined, nomatch = NULL))) {
      where <- samples[joined[[first]]$differs]
      attr(merged, "differing") <- list(args = pair, name = names(merged)[first], samples = where)
    }
  }
  merged
}

# A sample has one trait, but its batch or depth may well differ between tables.
report_differing <- function(differing, is_allowed) {
  report <- if (is_allowed) warn_combiseq else abort_combiseq
  report(c(
    "In {.arg {differing$args}}, {.val {differing$name}} differs between the tables for
     {length(differing$samples)} sample{?s}: {first_few(differing$samples)}.",
    i = if (is_allowed) "Each table's own values are used." else "A sample has one value.",
    i = "Check that each is in the order of its own table, and coded in the same way."
  ))
}

pair_columns <- function(first, second, args) {
  a <- names(first)
  b <- names(second)
  if (length(a) == length(b) && setequal(a, b) && !anyDuplicated(a)) {
    return(second[a])
  }
  if (length(a) != length(b) || any(a != b & a %in% b)) {
    abort_combiseq(c(
      "{.arg {args}} must hold the same variables for each table.",
      x = "One has {first_few(a)}, and the other {first_few(b)}."
    ))
  }
  second
}

merge_column <- function(a, b, name, args) {
  is_text <- c(is.character(a) || is.factor(a), is.character(b) || is.factor(b))
  if (is_text[1] != is_text[2]) {
    check_not_numbers(if (is_text[1]) a else b, name, args)
    abort_combiseq(
      "In {.arg {args}}, {.val {name}} is numbers for one table and text or a factor for another.
       Code it in the same way for each."
    )
  }
  if (is_text[1]) {
    levels <- if (is.factor(a) || is.factor(b)) {
      merge_levels(levels(as.factor(a)), levels(as.factor(b)))
    }
    a <- as.character(a)
    b <- as.character(b)
    differs <- a != b
  } else {
    spread <- if (all(is.na(a))) 0 else diff(range(as.double(a), finite = TRUE))
    differs <- abs(as.double(a) - as.double(b)) > 1e-8 * spread
  }
  a[is.na(a)] <- b[is.na(a)]
  values <- if (is_text[1] && !is.null(levels)) factor(a, levels) else a
  list(values = values, differs = differs %in% TRUE)
}

# A table that lacks the first level must not change which level is the baseline.
merge_levels <- function(a, b) {
  both <- union(a, b)
  if (all(b %in% a)) {
    a
  } else if (all(a %in% b)) {
    b
  } else if (is.unsorted(a) || is.unsorted(b)) {
    both
  } else {
    sort(both)
  }
}

flatten_columns <- function(columns, arg) {
  flat <- Map(
    \(x, name) {
      if (!is.atomic(x) || is.complex(x) || is.raw(x)) {
        abort_combiseq("In {.arg {arg}}, {.val {name}} must be numbers, text or a factor.")
      }
      if (is.matrix(x)) matrix_columns(x, name, name) else stats::setNames(list(x), name)
    },
    columns,
    names(columns)
  )
  do.call(c, c(list(list()), unname(flat)))
}

# Makes each variable a double, a logical or a factor. `labels` are factors whatever they hold.
clean_variables <- function(columns, arg, labels = FALSE) {
  columns <- flatten_columns(columns, arg)
  cleaned <- Map(
    \(x, name) {
      if (!labels && !is.character(x) && !is.factor(x)) {
        return(if (is.logical(x)) as.vector(x) else as.double(x))
      }
      is_text <- is.character(x)
      if (is_text) {
        x <- trimws(valid_text(as.vector(x)))
      }
      if (!labels) {
        check_not_numbers(x, name, arg)
      }
      x <- factor(x, ordered = FALSE)
      x <- factor(x, setdiff(levels(x), ""))
      check_level_spelling(levels(x), name, arg, if (is_text) abort_combiseq else warn_combiseq)
      x
    },
    columns,
    names(columns)
  )
  stats::setNames(cleaned, make.unique(as.character(names(columns))))
}

# A measurement with a word for its missing values would otherwise get a column for each value.
check_not_numbers <- function(x, name, arg) {
  if (!is.character(x) && !is.factor(x)) {
    return(invisible())
  }
  values <- valid_text(as.character(x))
  distinct <- unique(values[!is_blank(values)])
  words <- words_among_numbers(if (is.factor(x)) distinct else values)
  if (length(words) > 0) {
    abort_combiseq(c(
      "In {.arg {arg}}, {.val {name}} is numbers, but for {first_few(words)}.",
      i = "Replace these with NA or a number, and convert it with {.fn as.numeric}."
    ))
  }
  measured <- length(distinct) > 10 || any(grepl("[.,]", distinct))
  if (is.character(x) && measured && all(is_number(distinct))) {
    abort_combiseq(c(
      "In {.arg {arg}}, {.val {name}} is numbers stored as text: {first_few(distinct)}.",
      i = "Convert it with {.fn as.numeric}, or with {.fn factor} if the numbers are labels."
    ))
  }
}

# The values that are not numbers, if nearly all are.
words_among_numbers <- function(x) {
  x <- x[!is_blank(x)]
  distinct <- unique(x)
  words <- distinct[!is_number(distinct)]
  if (length(words) > 0 && min(mean(x %in% words), mean(distinct %in% words)) <= 0.2) words
}

# Short codes, such as the genotypes AA and Aa, do differ by case.
check_level_spelling <- function(levels, name, arg, signal) {
  key <- tolower(trimws(clean_text(enc2utf8(levels), map_compat = TRUE), whitespace = "[\\s.]"))
  alike <- levels[key %in% key[duplicated(key)] & nchar(key) > 2]
  if (length(alike) > 0) {
    signal(c(
      "In {.arg {arg}}, {.val {name}} has values that differ only in spelling: {first_few(alike)}.",
      i = "Spell them alike. As levels of a factor, they count as different groups."
    ))
  }
}

check_finite_variables <- function(columns, samples, arg) {
  for (name in names(columns)) {
    infinite <- is.infinite(columns[[name]])
    if (any(infinite)) {
      abort_combiseq(c(
        "In {.arg {arg}}, {.val {name}} is infinite for {first_few(samples[infinite])}.",
        i = "Give a finite value, or NA to leave the sample out."
      ))
    }
  }
}
