# The designs of an ordination's covariates and confounders. A "coding" says how each variable
# becomes columns, so that new samples get the same ones.

# For each variable, its `levels` (if any), and the `centre` and `scale` of its columns. With
# `reference`, a factor's first level has no column. With `centred`, indicators are centred too.
new_coding <- function(frame, arg, reference = FALSE, centred = FALSE) {
  if (length(frame) == 0) {
    return(NULL)
  }
  check_design_width(as.list(frame), 1)
  coding <- lapply(frame, \(x) {
    if (is_constant(x)) {
      return(NULL)
    }
    if (is.double(x)) {
      return(list(centre = mean(x), scale = stats::sd(x)))
    }
    x <- factor(x)
    shown <- if (reference) seq_len(nlevels(x))[-1] else seq_len(nlevels(x))
    centre <- centred * tabulate(x)[shown] / length(x)
    list(levels = levels(x), shown = shown, centre = centre, scale = 1)
  })
  constant <- names(frame)[lengths(coding) == 0]
  if (length(constant) > 0) {
    inform_combiseq("Left out the constant {.arg {arg}}: {first_few(constant)}.")
  }
  if (length(constant) < length(frame)) coding[lengths(coding) > 0]
}

coding_widths <- function(coding) vapply(coding, \(code) length(code$centre), 0L)

apply_coding <- function(coding, frame, arg) {
  lacking <- setdiff(names(coding), names(frame))
  if (length(lacking) > 0) {
    abort_combiseq("{.arg {arg}} must have {.val {lacking}}, as in the fit.")
  }
  design <- do.call(
    cbind,
    unname(Map(
      \(code, name) {
        x <- frame[[name]]
        unknown <- if (is.null(code$levels)) x[!is.numeric(x)] else setdiff(x, c(code$levels, NA))
        if (length(unknown) > 0) {
          abort_combiseq(
            "In {.arg {arg}}, {.val {name}} has values unlike those in the fit:
             {first_few(unique(unknown))}."
          )
        }
        columns <- if (is.null(code$levels)) x else outer(match(x, code$levels), code$shown, `==`)
        columns <- (columns - rep(code$centre, each = length(x))) / code$scale
        matrix(columns, length(x), dimnames = list(NULL, paste0(name, code$levels[code$shown])))
      },
      coding,
      names(coding)
    ))
  )
  dimnames(design) <- list(rownames(frame), make.unique(colnames(design)))
  design
}

# The `coding` and `design` of the covariates, with their data as `frame`.
covariate_design <- function(frame, samples, centred) {
  if (length(frame) == 0) {
    return(NULL)
  }
  if (!identical(rownames(frame), samples)) {
    frame <- keep_rows(frame, match(samples, rownames(frame)))
  }
  coding <- new_coding(frame, "covariates", centred = centred)
  if (is.null(coding)) {
    abort_combiseq("No covariate differs between the samples, so none can constrain them.")
  }
  list(coding = coding, design = apply_coding(coding, frame, "covariates"), frame = frame)
}

# An intercept and the confounders' `columns`, along `samples`. Those not in `frame` get zeros.
confounder_columns <- function(coding, frame, samples, columns = TRUE) {
  design <- along_samples(apply_coding(coding, frame, "confounders"), samples)
  cbind(`(Intercept)` = 1, replace(design, is.na(design), 0))[, columns, drop = FALSE]
}

# The `coding`, the `columns` of it that are independent, and the `design` for one view.
confounder_design <- function(frame, view, label, counts) {
  present <- has_values(view, counts)
  frame <- keep_rows(frame, match(rownames(view)[present], rownames(frame)))
  coding <- new_coding(frame, "confounders", reference = TRUE)
  if (is.null(coding)) {
    return(NULL)
  }
  design <- confounder_columns(coding, frame, rownames(view))
  decomposition <- qr(design[present, , drop = FALSE])
  columns <- sort(decomposition$pivot[seq_len(decomposition$rank)])
  if (length(columns) + 2 > sum(present)) {
    abort_combiseq(c(
      "The confounders have {length(columns) - 1} column{?s} for the {sum(present)} samples of
       {.arg {label}}, which leaves nothing to ordinate.",
      i = "Leave out any variable that names the samples."
    ))
  }
  if (length(columns) < ncol(design)) {
    inform_combiseq(
      "Left out confounder columns of {.arg {label}} that follow from the others:
       {first_few(colnames(design)[-columns])}."
    )
  }
  list(coding = coding, columns = columns, design = design[, columns, drop = FALSE])
}
