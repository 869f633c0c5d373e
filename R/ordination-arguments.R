# Checks of the arguments that pick parts of an ordination.

check_ordination <- function(x, arg) {
  if (!inherits(x, "combiseq_ordination")) {
    abort_combiseq("{.arg {arg}} must be a result of {.fn combiseq::combi}.")
  }
  x
}

check_dims <- function(fit, Dim, lengths = seq_len(ncol(fit$latentVars))) {
  fitted <- ncol(fit$latentVars)
  if (!is.numeric(Dim) || !all(Dim %in% seq_len(fitted)) || anyDuplicated(Dim)) {
    abort_combiseq("{.arg Dim} must be among the {fitted} dimension{?s} of the fit, each once.")
  }
  if (!length(Dim) %in% lengths) {
    abort_combiseq("{.arg Dim} must hold {.or {lengths}} {cli::qty(max(lengths))}dimension{?s}.")
  }
  as.integer(Dim)
}

# The names that `wanted` picks from `labels`, by name or as an index.
pick_names <- function(labels, wanted, arg) {
  picked <- if (is.numeric(wanted) || is.logical(wanted)) labels[wanted] else as.character(wanted)
  if (length(picked) == 0 || !all(picked %in% labels)) {
    abort_combiseq("{.arg {arg}} must name or number some of {first_few(labels)}.")
  }
  picked
}

choose_one <- function(x, arg, choices) {
  index <- pmatch(tolower(x), tolower(choices))
  if (length(x) != 1 || is.na(index)) {
    abort_combiseq("{.arg {arg}} must be {.or {.val {choices}}}.")
  }
  choices[index]
}

# One of `choices` for each view. A single value serves all, and names are matched to the views.
choose_by_view <- function(x, arg, choices, views) {
  x <- unlist(x)
  if (length(x) == length(views) && setequal(names(x), views)) {
    x <- x[views]
  }
  index <- pmatch(tolower(x), tolower(choices), duplicates.ok = TRUE)
  if (!length(x) %in% c(1, length(views)) || anyNA(index)) {
    abort_combiseq(
      "{.arg {arg}} must be {.or {.val {choices}}}: one value, or one for each of the
       {length(views)} view{?s}."
    )
  }
  rep_len(choices[index], length(views))
}

# The groups that `given` makes of the fit's samples, numbered from 1, or NULL.
sample_groups <- function(fit, given, arg, sampleData) {
  if (is.null(given)) {
    return(NULL)
  }
  sheet <- as_data_sheet(sampleData %||% fit$covariates, "sampleData")
  if (is.null(sheet) && inherits(given, "formula")) {
    abort_combiseq("{.arg {arg}} is a formula, so give the sample sheet as {.arg sampleData}.")
  }
  context <- new_context(list(list()), list(fit = fit$latentVars), sheet)
  groups <- as_groups(gather_variables(list(as_input(given, arg)), context, TRUE, TRUE)$frame)
  if (length(groups) == 0 || anyNA(groups)) {
    abort_combiseq(
      "{.arg {arg}} has no value for {first_few(rownames(fit$latentVars)[is.na(groups %||% NA)])}."
    )
  }
  if (arg == "cluster" && all(groups == groups[1])) {
    abort_combiseq("{.arg cluster} puts all samples in one cluster, so none are independent.")
  }
  match(groups, unique(groups))
}
