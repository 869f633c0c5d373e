# Checks of plain arguments. Each returns its argument.

check_number <- function(x, arg, min = -Inf, max = Inf, whole = FALSE) {
  is_number <- is.numeric(x) && length(x) == 1 && is.finite(x)
  if (!is_number || any(x < min, x > max, whole && x != round(x))) {
    wanted <- c(
      if (whole) "one whole number" else "one number",
      if (is.finite(min)) paste("at least", min),
      if (is.finite(max)) paste("at most", max)
    )
    abort_combiseq(sprintf("{.arg {arg}} must be %s.", toString(wanted)))
  }
  x
}

check_optional_number <- function(x, ...) if (!is.null(x)) check_number(x, ...)

# One number or `n` of them, returned as `n` doubles.
check_numbers <- function(x, arg, n, min, max, whole = FALSE) {
  are_numbers <- is.numeric(x) && length(x) %in% c(1, n) && all(is.finite(x))
  if (!are_numbers || any(x < min, x > max, whole & x != round(x))) {
    count <- paste(unique(c(1, n)), collapse = " or ")
    wanted <- paste0(count, if (whole) " whole", " number", if (n != 1) "s")
    abort_combiseq(sprintf("{.arg {arg}} must be %s, from {min} to {max}.", wanted))
  }
  rep_len(as.double(x), n)
}

check_flag <- function(x, arg) {
  if (length(x) != 1 || is.character(x) || !x %in% c(TRUE, FALSE)) {
    abort_combiseq("{.arg {arg}} must be TRUE or FALSE.")
  }
  as.logical(x)
}

check_choice <- function(x, arg, choices) {
  if (!rlang::is_string(x, choices)) {
    abort_combiseq("{.arg {arg}} must be {.or {.val {choices}}}.")
  }
  x
}

# Values for each table or view follow their names, if these are the `labels`.
in_order_of <- function(x, arg, labels) {
  if (!any(names(x) %in% labels)) {
    return(x)
  }
  if (length(x) != length(labels) || !setequal(names(x), labels)) {
    abort_combiseq("The names of {.arg {arg}} must be {first_few(labels)}.")
  }
  x[labels]
}

`%||%` <- function(x, y) if (is.null(x)) y else x

# NULL draws a seed from R's stream.
check_seed <- function(seed) {
  largest <- .Machine$integer.max
  as.integer(check_number(seed %||% sample.int(largest, 1), "seed", -largest, largest, TRUE))
}
