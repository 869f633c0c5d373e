# Joins the variables that were given for each table into one set.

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
    ordered <- is.ordered(a) && is.ordered(b)
    a <- as.character(a)
    b <- as.character(b)
    differs <- a != b
  } else {
    spread <- if (all(is.na(a))) 0 else diff(range(as.double(a), finite = TRUE))
    differs <- abs(as.double(a) - as.double(b)) > 1e-8 * spread
  }
  a[is.na(a)] <- b[is.na(a)]
  values <- if (is_text[1] && !is.null(levels)) factor(a, levels, ordered = ordered) else a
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
