# The values of traits and confounders: their types, and the slips that would change their meaning.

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
      x <- factor(x, ordered = is.ordered(x) && !labels)
      x <- factor(x, setdiff(levels(x), ""))
      check_level_spelling(levels(x), name, arg, if (is_text) abort_combiseq else warn_combiseq)
      x
    },
    columns,
    names(columns)
  )
  stats::setNames(cleaned, make.unique(as.character(names(columns))))
}

flatten_columns <- function(columns, arg) {
  flat <- Map(
    \(x, name) {
      if (!is.atomic(x) || is.complex(x) || is.raw(x)) {
        abort_combiseq("In {.arg {arg}}, {.val {name}} must be numbers, text or a factor.")
      }
      x <- name_missing_level(x)
      if (is.matrix(x)) matrix_columns(x, name, name) else stats::setNames(list(x), name)
    },
    columns,
    names(columns)
  )
  do.call(c, c(list(list()), unname(flat)))
}

abort_survival <- function(arg) {
  abort_combiseq(c(
    "{.arg {arg}} holds survival times, which would be read as two numbers, with no regard to
     censoring.",
    i = "{.fn test_abundance} takes {.code ~ Surv(time, event)}, with those as two plain columns."
  ))
}

# A measurement with a word for its missing values would otherwise get a column for each value.
check_not_numbers <- function(x, name, arg) {
  if (!is.character(x) && !is.factor(x)) {
    return(invisible())
  }
  values <- valid_text(as.character(x))
  distinct <- unique(values[!is_blank(values) & values != missing_level])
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
