# Missing values: those that are a level of their own, and what to say of those that cost a sample.

missing_level <- "(missing)"

has_missing <- function(columns) {
  gaps <- lapply(columns, \(x) if (length(dim(x)) == 2) rowSums(is.na(x)) > 0 else is.na(x))
  Reduce(`|`, gaps, FALSE)
}

# factor() and as.character() would turn the level that addNA() makes back into missing values.
name_missing_level <- function(x) {
  if (!is.factor(x) || !anyNA(levels(x))) {
    return(x)
  }
  levels(x)[is.na(levels(x))] <- missing_level
  # It has no place in an order, and a trend would take it for the highest level.
  if (missing_level %in% x) factor(x, levels(x), ordered = FALSE) else x
}

# The variables whose missing values an expression turns into a level.
missing_as_level <- function(expression) {
  if (!is.call(expression)) {
    return(NULL)
  }
  keeps <- rlang::is_call(expression, c("addNA", "fct_na_value_to_level")) ||
    rlang::is_call(expression, "factor") && "exclude" %in% names(expression)
  if (keeps) all.vars(expression) else unlist(lapply(as.list(expression)[-1], missing_as_level))
}

# For each of `columns`, the `samples` that lack it, unless `formula` provides for that.
lacking_samples <- function(columns, samples, formula = NULL) {
  provided <- c(missing_as_level(formula), names_under(formula, "is.na"))
  lapply(columns[!names(columns) %in% provided], \(x) samples[has_missing(list(x))])
}

# Which variables the `lost` samples lack. `lacking` has lists from lacking_samples(), of the
# variables as they were given and then as they were evaluated. A formula gives a sample no values
# if it lacks one, so each list answers only for the samples that those before it do not.
describe_lacking <- function(lacking, lost) {
  blamed <- list()
  for (variables in lacking) {
    blamed <- c(blamed, lapply(variables, intersect, setdiff(lost, unlist(blamed))))
  }
  counts <- table(in_order(rep(names(blamed), lengths(blamed))))
  counts <- counts[order(-counts)]
  each <- sprintf("%s in %s", quoted(names(counts)), number_of(as.vector(counts), "sample"))
  sprintf("Missing: %s.", in_words(each, 4))
}

# How many of its `samples` each group loses, for the first two variables that make groups. `traits`
# has the trait's variables as they were given and as they were evaluated, each along `along`.
describe_losses <- function(traits, along, samples, lost) {
  is_lost <- samples %in% lost
  makes_groups <- \(x) nlevels(x) > 1 && !all(is.na(x[is_lost]))
  for (columns in traits) {
    groups <- Filter(makes_groups, lapply(take_rows(columns, match(samples, along)), as_levels))
    if (length(groups) > 0) {
      groups <- utils::head(groups, 2)
      losses <- vapply(groups, group_losses, "", is_lost)
      return(sprintf("By %s, that is %s.", quoted(names(groups)), losses))
    }
  }
}

# NULL for a measurement.
as_levels <- function(x) {
  if (is.null(dim(x)) && (is.factor(x) || is.character(x) || length(unique(x[!is.na(x)])) == 2)) {
    factor(replace(x, is_blank(as.character(x)), NA))
  }
}

# The groups that lose most come first.
group_losses <- function(groups, is_lost) {
  lost <- tabulate(groups[is_lost], nlevels(groups))
  all <- tabulate(groups, nlevels(groups))
  each <- sprintf("%d of %d %s", lost, all, quoted(levels(groups)))[order(-lost / all)]
  rest <- length(each) - 4
  in_words(c(
    utils::head(each, 4),
    if (rest > 0) paste("no larger share of", number_of(rest, "other"))
  ))
}

quoted <- function(x) vapply(x, first_few, "", USE.NAMES = FALSE)
