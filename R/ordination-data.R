# From the views that prepare_views() returns to filtered matrices along the same samples.

# Whether each view is one of counts, from whichever of the two arguments is given.
count_views <- function(views, distributions, compositional) {
  labels <- names(views)
  if (!is.null(compositional)) {
    compositional <- choose_by_view(compositional, "compositional", c(TRUE, FALSE), labels)
  }
  if (is.null(distributions)) {
    return(compositional %||% guess_count_views(views))
  }
  counts <- are_counts(distributions, labels)
  if (any(counts != compositional)) {
    abort_combiseq(c(
      "{.arg compositional} does not go with the distribution of
       {.arg {labels[counts != compositional]}}.",
      i = "A {.val quasi} view is compositional, and a {.val gaussian} one is not. Leave out
           {.arg compositional}."
    ))
  }
  counts
}

are_counts <- function(distributions, views) {
  choose_by_view(distributions, "distributions", c("quasi", "gaussian"), views) == "quasi"
}

guess_count_views <- function(views) {
  counts <- vapply(
    views,
    \(x) {
      totals <- rowSums(x, na.rm = TRUE)
      # Shares that name only part of the reads still come near a whole; other small numbers do not.
      whole <- if (max(totals) > 1.01) 100 else 1
      shares <- max(totals) <= 1.01 * whole && max(totals) >= 0.9 * whole
      !any(x < 0, na.rm = TRUE) && (shares || all(x == trunc(x), na.rm = TRUE))
    },
    TRUE,
    USE.NAMES = FALSE
  )
  kinds <- paste0("`", names(views), "` as ", ifelse(counts, "counts (\"quasi\")", "\"gaussian\""))
  inform_plain(paste0("Treating ", toString(kinds), ". Set `distributions` to choose."))
  counts
}

# Checks a view's values, and puts them on the scale of its model.
transform_view <- function(x, label, counts, logged) {
  if (counts) {
    if (min(x, 0, na.rm = TRUE) < 0) {
      abort_cells(x, x < 0, label, "negative", "Give counts, or the distribution \"gaussian\".")
    }
    if (max(x, 0, na.rm = TRUE) <= 101) {
      totals <- rowSums(x, na.rm = TRUE)
      if (is_relative(replace(x, is.na(x), 0), totals)) {
        x <- x * (1e4 / replace(totals, totals == 0, 1))
      }
    }
  } else if (logged) {
    if (any(x <= 0, na.rm = TRUE)) {
      abort_cells(
        x,
        x <= 0,
        label,
        "zero or negative",
        "They have no logarithm: set `logTransformGaussian = FALSE`, or transform the view
         yourself."
      )
    }
    x <- log(x)
  }
  x
}

# Which samples of a view say anything.
has_values <- function(x, counts) {
  if (!anyNA(x)) {
    return(if (counts) c(x %*% rep(1, ncol(x))) > 0 else rep(TRUE, nrow(x)))
  }
  rowSums(if (counts) x else !is.na(x), na.rm = TRUE) > 0
}

# Why each feature is left out, or NA. `groups` are factors, in each level of which it needs a read.
unusable_features <- function(x, counts, cutoffs, groups) {
  if (!counts) {
    return(c(NA, "constant")[1 + constant_columns(x)])
  }
  seen <- if (anyNA(x)) colSums(!is.na(x)) else nrow(x)
  totals <- colSums(x, na.rm = TRUE)
  common <- totals > 0 & totals >= seen * cutoffs$minFraction
  zeros <- colSums(take_cells(x, TRUE, common) == 0, na.rm = TRUE)
  common[common] <- zeros / rep_len(seen, ncol(x))[common] <= cutoffs$prevCutOff
  reasons <- c("rare", NA)[1 + common]
  for (group in groups) {
    reasons[common & colSums(rowsum(x, group, na.rm = TRUE) == 0) > 0] <- "absent from a level"
  }
  reasons
}

# Only a column that ends as it starts needs a closer look.
constant_columns <- function(x) {
  differs <- abs(x[1, ] - x[nrow(x), ]) > 1e-12 * abs(x[1, ])
  constant <- is.na(differs) | !differs
  x <- x[, constant, drop = FALSE]
  means <- colMeans(x, na.rm = TRUE)
  spread <- colMeans(abs(x - rep(means, each = nrow(x))), na.rm = TRUE)
  replace(constant, constant, is.na(spread) | spread <= 1e-14 * abs(means))
}

# Returns `views`, with only the samples and features that can be used, and the `filtered` features.
filter_views <- function(views, counts, confounders, settings) {
  filtered <- stats::setNames(vector("list", length(views)), names(views))
  for (k in seq_along(views)) {
    rows <- has_values(views[[k]], counts[k])
    if (!any(rows)) {
      abort_combiseq("Every sample of {.arg {names(views)[k]}} is empty.")
    }
    x <- take_cells(views[[k]], rows, TRUE)
    groups <- if (!settings$biasReduction) lapply(Filter(is.factor, confounders[[k]]), `[`, rows)
    reasons <- stats::setNames(unusable_features(x, counts[k], settings, groups), colnames(x))
    filtered[[k]] <- reasons[!is.na(reasons)]
    x <- take_cells(x, TRUE, is.na(reasons))
    if (ncol(x) < 2) {
      abort_combiseq(c(
        "{.arg {names(views)[k]}} has {ncol(x)} usable feature{?s} of {length(reasons)}, and a view
         needs at least two.",
        i = if (length(filtered[[k]]) > 0) "The others are {.or {unique(filtered[[k]])}}."
      ))
    }
    views[[k]] <- take_cells(x, has_values(x, counts[k]), TRUE)
  }
  if (any(lengths(filtered) > 0)) {
    inform_plain(paste0("Left out ", toString(describe_filtered(filtered)), "."))
  }
  list(views = views, filtered = filtered)
}

# Spares a large table a copy when all of it is kept.
take_cells <- function(x, rows, columns) {
  if (all(rows) && all(columns)) x else x[rows, columns, drop = FALSE]
}

describe_filtered <- function(filtered) {
  filtered <- filtered[lengths(filtered) > 0]
  reasons <- vapply(filtered, \(x) paste(unique(x), collapse = " or "), "")
  sprintf("%s of `%s` (%s)", number_of(lengths(filtered), "feature"), names(filtered), reasons)
}

# Stops unless shared samples link every view to the first, directly or through others.
check_views_linked <- function(views) {
  samples <- lapply(views, rownames)
  linked <- seq_along(views) == 1
  for (step in seq_along(views)[-1]) {
    reached <- unlist(samples[linked], use.names = FALSE)
    linked <- vapply(samples, \(own) any(own %in% reached), TRUE)
  }
  if (!all(linked)) {
    abort_combiseq(c(
      "{.arg {names(views)[!linked]}} {?has/have} no sample in common with
       {.arg {names(views)[linked]}}.",
      x = "One has {first_few(samples[!linked][[1]], 3)}, and the other
           {first_few(samples[[1]], 3)}.",
      i = "Views are matched by sample name, with samples in rows."
    ))
  }
}

check_complete <- function(views, given, samples) {
  advice <- "Set `allowMissingness = TRUE` to fit what is there."
  for (label in names(views)) {
    lacking <- setdiff(samples, rownames(views[[label]]))
    if (length(lacking) > 0) {
      empty <- lacking[lacking %in% rownames(given[[label]])]
      absent <- setdiff(lacking, empty)
      abort_combiseq(c(
        "{.arg {label}} has no data for {length(lacking)} sample{?s}.",
        x = if (length(absent) > 0) "Not in the view: {first_few(absent)}.",
        x = if (length(empty) > 0) "Empty, at once or after the filter: {first_few(empty)}.",
        i = advice
      ))
    }
    if (anyNA(views[[label]])) {
      abort_cells(views[[label]], is.na(views[[label]]), label, "missing", advice)
    }
  }
}

# Rows along `samples`, of NA for a sample that `x` lacks.
along_samples <- function(x, samples) {
  if (identical(rownames(x), samples)) {
    return(x)
  }
  x <- x[match(samples, rownames(x)), , drop = FALSE]
  rownames(x) <- samples
  x
}

# Returns the `views` along the `samples` that some view has data for, and the `filtered` features.
ordination_data <- function(input, counts, logged, settings) {
  given <- Map(transform_view, input$views, names(input$views), counts, logged)
  data <- filter_views(given, counts, input$confounders, settings)
  check_views_linked(data$views)
  if (!settings$allowMissingness) {
    check_complete(data$views, given, input$samples)
  }
  placed <- input$samples %in% all_samples(data$views)
  if (!all(placed)) {
    warn_combiseq(
      "Dropped {sum(!placed)} sample{?s} with no data in any view:
       {first_few(input$samples[!placed])}."
    )
  }
  data$samples <- input$samples[placed]
  data$views <- lapply(data$views, along_samples, data$samples)
  data
}

#' Take the matrices out of a list of views
#'
#' @param data A list of views in any form that [combi()] takes.
#' @param logTransformGaussian Whether to take natural logarithms of `ExpressionSet` views.
#' @return A named list of matrices, with samples in rows. Nothing is filtered.
#' @examples
#' views <- extractData(list(amplicon = as.data.frame(example_study$amplicon)))
#' dim(views$amplicon)
#' @export
extractData <- function(data, logTransformGaussian = TRUE) {
  input <- prepare_views(data)
  logged <- input$expression_set & check_flag(logTransformGaussian, "logTransformGaussian")
  Map(transform_view, input$views, names(input$views), FALSE, logged)
}
