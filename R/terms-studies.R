# A study for each term of a model, in which that term is the trait and the others are confounders.
#
# Beside what every study has, one may have:
#   term        the labels of the term's variables
#   coding      "survival" or "trend", if one of them enters as such
#   load        each sample's total load, by name
#   part        "within" or "between": the part of a trait that varies both ways to test
#   is.product  TRUE for an interaction
#   crossed     for each column of one, the `variable`, `level` and `baseline` of its factors
#   main.effect for an interaction, the confounders whose effect is thinned away

# With `score`, a trait that varies both within and between clusters has a study for each part.
term_studies <- function(study, model, score) {
  columns <- as.list(study$trait)
  if (!is.null(model$load)) {
    study$load <- check_load(columns[[model$load]], study$samples)
  }
  terms <- model$terms %||% as.list(stats::setNames(nm = names(columns)))
  labels <- unique(unlist(terms))
  named <- c(labels, model$load, unlist(model$survival))
  variables <- sapply(labels, columns_of, columns, named, simplify = FALSE)
  for (label in names(model$survival)) {
    others <- c(study$confounders, unlist(unname(variables[names(variables) != label]), FALSE))
    risk <- cox_residuals(columns[model$survival[[label]]], others, study$strata, label)
    variables[[label]] <- stats::setNames(list(risk), paste("risk in", label))
  }
  studies <- lapply(terms, \(term) {
    # No term is adjusted for an interaction that holds it, and an interaction is for all its parts.
    others <- c(Filter(\(other) !all(term %in% other), terms), lower_terms(term))
    adjusted <- lapply(unname(others), \(other) term_columns(variables[other], FALSE, score))
    tested <- term_columns(variables[term], TRUE, score)
    own <- with_trait(study, c(tested), unlist(adjusted, FALSE))
    own$term <- term
    own$coding <- c(
      if (any(term %in% names(model$survival))) "survival",
      if (any(vapply(unlist(variables[term], FALSE), is_trend, TRUE))) "trend"
    )
    if (length(term) > 1) {
      own$is.product <- TRUE
      own$crossed <- attr(tested, "crossed")
      thinned <- thinned_variable(variables[term], study$cluster)
      holds_it <- vapply(others, \(other) thinned %in% other && all(other %in% term), TRUE)
      own$main.effect <- unique(names(unlist(adjusted[holds_it], FALSE)))
    }
    if (score) cluster_parts(own) else list(own)
  })
  labels <- rep(names(terms), lengths(studies))
  stats::setNames(do.call(c, unname(studies)), labels)
}

# A spline or a matrix has several columns, whose names begin with its own. `named` has the labels
# of all variables, and a column belongs to the longest that fits.
columns_of <- function(label, columns, named) {
  owner <- \(name) named[which.max(startsWith(name, named) * nchar(named))]
  columns[if (label %in% names(columns)) label else vapply(names(columns), owner, "") == label]
}

# An interaction needs the main effect of only one of its `variables` thinned away. Clusters hide
# one that is constant within them from the other adjustments, so that comes first. Next is the one
# with the fewest values, whose effect is most nearly linear.
thinned_variable <- function(variables, cluster) {
  varies <- \(x) !is.null(cluster) && any(x != x[match(cluster, cluster)])
  first <- lapply(variables, `[[`, 1)
  values <- lengths(lapply(first, unique))
  names(variables)[order(vapply(first, varies, TRUE), values, names(variables))[1]]
}

lower_terms <- function(term) {
  unlist(lapply(seq_along(term)[-1] - 1, \(m) utils::combn(term, m, simplify = FALSE)), FALSE)
}

# The columns of a term with these `variables`. An ordered factor is tested for a trend, but
# adjusted for in full. A product's columns have the attribute `crossed`.
term_columns <- function(variables, is_tested, centre) {
  if (length(variables) == 1 && !is_tested) {
    return(variables[[1]])
  }
  variables <- lapply(variables, \(columns) {
    trends <- vapply(columns, is_trend, TRUE)
    names(columns)[trends] <- paste(names(columns)[trends], "(trend)")
    replace(columns, trends, lapply(columns[trends], as.double))
  })
  if (length(variables) == 1) {
    return(variables[[1]])
  }
  expanded <- lapply(variables, \(columns) expand_variables(columns, length(columns[[1]])))
  factors <- lapply(expanded, \(x) {
    if (centre) sweep(x$columns, 2, colMeans(x$columns)) else x$columns
  })
  product <- Reduce(
    \(a, b) {
      pairs <- expand.grid(a = seq_len(ncol(a)), b = seq_len(ncol(b)))
      names <- paste(colnames(a)[pairs$a], "x", colnames(b)[pairs$b])
      `colnames<-`(a[, pairs$a, drop = FALSE] * b[, pairs$b, drop = FALSE], names)
    },
    factors
  )
  if (ncol(product) == 0) {
    check_trait_varies(unlist(unname(variables), FALSE))
  }
  structure(matrix_columns(product, "interaction"), crossed = crossed_terms(expanded))
}

is_trend <- function(x) is.ordered(x) && nlevels(x) > 2

# What each column of the product of the `expanded` variables is made of. The first varies fastest.
crossed_terms <- function(expanded) {
  terms <- lapply(unname(expanded), \(x) x$terms[c("variable", "level", "baseline")])
  grid <- expand.grid(lapply(terms, \(x) seq_len(nrow(x))))
  lapply(seq_len(nrow(grid)), \(k) c(stack_frames(Map(\(x, i) x[i, ], terms, grid[k, ]))))
}

# `study` with these columns as its trait, and those `adjusted` for among its confounders.
with_trait <- function(study, trait, adjusted) {
  as_frame <- \(columns, samples) structure(columns, class = "data.frame", row.names = samples)
  adjusted <- adjusted[
    !duplicated(names(adjusted)) & !names(adjusted) %in% names(study$confounders)
  ]
  study$trait <- as_frame(trait, study$samples)
  if (length(adjusted) == 0) {
    return(study)
  }
  study$confounders <- as_frame(c(study$confounders, adjusted), study$samples)
  if (!is.null(study$table.confounders)) {
    study$table.confounders <- lapply(study$table.confounders, \(own) {
      rows <- match(rownames(own), study$samples)
      as_frame(c(own, take_rows(adjusted, rows)), rownames(own))
    })
  }
  study
}

# The labels of terms, with the `part` that is tested if there is one.
with_part <- function(terms, part) {
  if (is.null(part)) terms else sprintf("%s (%s clusters)", terms, part)
}

# The larger part comes first.
cluster_parts <- function(study) {
  if (is.null(study$cluster)) {
    return(list(study))
  }
  trait <- standardise(expand_variables(study$trait, length(study$samples))$columns)
  between <- group_means(trait, study$cluster)
  sizes <- c(within = sum((trait - between)^2), between = sum(between^2))
  if (min(sizes) <= 1e-12 * sum(sizes)) {
    return(list(study))
  }
  parts <- list(within = with_changing_levels(study), between = study)
  keeps_all <- length(parts$within$samples) == length(study$samples)
  if (keeps_all && are_clusters_alike(sizes, study$cluster)) {
    return(list(study))
  }
  Map(replace, parts, "part", names(parts))[order(-sizes)]
}

# Missed visits give subjects different mean times, but hardly more so than a random choice of
# visits would. Even if subjects drop out evenly from first to last, the intraclass correlation of
# time stays under a quarter. `sizes` are the sums of squares.
are_clusters_alike <- function(sizes, cluster) {
  n <- length(cluster)
  correlation <- 1 - (sizes[["within"]] / (n - nlevels(cluster))) / (sum(sizes) / (n - 1))
  sizes[["within"]] > sizes[["between"]] && correlation <= 1 / 4
}

# A level that no cluster enters or leaves, such as the healthy controls, has no part within them.
with_changing_levels <- function(study) {
  trait <- study$trait[[1]]
  if (!is.factor(trait)) {
    return(study)
  }
  changes <- study$cluster %in% study$cluster[trait != trait[match(study$cluster, study$cluster)]]
  steady <- study$samples[!trait %in% trait[changes]]
  drop_samples(study, steady, "a level that does not change within clusters", warn = FALSE)
}

check_load <- function(load, samples) {
  if (!is.double(load) || any(load <= 0)) {
    abort_combiseq(c(
      "{.arg load} must be each sample's total load, as a positive number and not its logarithm.",
      x = if (is.double(load)) "It is not positive for {first_few(samples[load <= 0])}."
    ))
  }
  stats::setNames(load, samples)
}

# The events that each sample had, less those that a Cox model of the `adjusted` columns expects.
cox_residuals <- function(outcome, adjusted, groups, label) {
  check_suggested("survival", "for a survival term")
  time <- outcome[[1]]
  event <- outcome[[2]]
  is_coded <- !is.factor(event) && (all(event %in% 0:1) || all(event %in% 1:2))
  if (!is.double(time) || any(time < 0) || !is_coded || !any(event > 0)) {
    abort_combiseq(c(
      "In {first_few(label)}, the time must be a number that is not negative, and the event 1 or
       TRUE where it was seen and 0 or FALSE where the time is censored.",
      i = "There must be some event. For a status in words, use {.code status == \"dead\"}."
    ))
  }
  x <- standardise(expand_variables(adjusted, length(time))$columns)
  data <- list(y = survival::Surv(time, event), x = x, groups = groups, strata = survival::strata)
  terms <- c("1", if (ncol(x) > 0) "x", if (!is.null(groups)) "strata(groups)")
  fit <- survival::coxph(stats::reformulate(terms, "y", env = list2env(data)))
  unname(stats::residuals(fit, "martingale"))
}
