# Which Gaussian views are logged, and what becomes of their zeros.

# For each view, whether it is `logged`, and the `floors` of its features: what a zero counts as.
# `wanted` is NULL if the user did not say. The published model has no floors, and refuses zeros.
plan_logs <- function(input, counts, wanted, scaled, control) {
  if (!scaled) {
    return(list(logged = !counts & (wanted %||% input$expression_set)))
  }
  floors <- Map(
    \(x, label, counts) if (!counts && !isFALSE(wanted)) log_floors(x, label, wanted, control),
    input$views,
    names(input$views),
    counts
  )
  list(logged = lengths(floors, use.names = FALSE) > 0, floors = floors)
}

# Half of each feature's least positive value, so that its unit only shifts its logarithms. NULL if
# the view is better left as it is.
log_floors <- function(x, label, wanted, control) {
  survey <- survey_view(x, control)
  guessed <- is.null(wanted)
  if (guessed && survey$least < 0) {
    return(NULL)
  }
  shapes <- from_core(.Call(wrap__positive_shapes, take_features(x, control = control), control))
  if (guessed && !isTRUE(mean(shapes$skewed, na.rm = TRUE) > 0.5)) {
    return(NULL)
  }
  zeros <- sum(survey$zeros)
  if (guessed || zeros > 0) {
    inform_plain(paste0(
      sprintf("Took logarithms of `%s`", label),
      if (guessed) ", which is non-negative and skewed",
      ".",
      if (zeros > 0) {
        sprintf(" Its zeros (%s) count as half of each feature's least value.", big_number(zeros))
      },
      if (guessed) " Set `logTransformGaussian = FALSE` to keep it as it is."
    ))
  }
  stats::setNames(replace(shapes$least / 2, is.na(shapes$least), 1), colnames(x))
}

log_view <- function(x, label, floors, least = survey_view(x)$least, control = job_control(1)) {
  strict <- is.null(floors)
  if (least < 0 || (strict && least == 0)) {
    abort_view_cells(
      x,
      x < 0 | (strict & x == 0),
      label,
      if (strict) "zero or negative" else "negative",
      "They have no logarithm: set `logTransformGaussian = FALSE`, or transform the view yourself."
    )
  }
  floors <- unname(floors[colnames(x)]) %||% numeric(ncol(x))
  from_core(.Call(wrap__log_above, take_features(x, control = control), floors, control))
}
