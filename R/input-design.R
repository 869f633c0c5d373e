# From a study's variables to the columns of its model, and the checks that it can be fitted.

# Returns `trait`, a matrix along `study$samples`; `confounders`, a matrix along the rows of one
# table after another; the variable that each of those is `adjusted` for; `terms`, which describes
# each trait column; and whether the trait is compared `within` clusters. There is no intercept.
#
# `part` may say that the trait is compared "within" clusters or "between" them. A test that
# compares samples `in.blocks` needs no columns for the strata, and so takes any number of them.
build_design <- function(study, verbose = TRUE, part = NULL, in.blocks = FALSE) {
  check_trait_varies(study$trait)
  check_levels(c(as.list(study$trait), study$confounders), length(study$samples))
  rows <- stacked_rows(study)
  confounders <- stacked_confounders(study, rows)
  variables <- c(as.list(study$trait), confounders)
  check_design_width(variables, length(study$tables))
  trait <- expand_variables(study$trait, length(study$samples))
  own <- expand_variables(confounders, length(rows))
  by_sample <- \(x) x[!duplicated(rows), , drop = FALSE]
  within <- if (is.null(part)) {
    is_within(study, trait$columns, by_sample(own$columns), verbose)
  } else {
    part == "within"
  }
  tested <- if (is.null(study$cluster) || within) {
    trait$columns
  } else {
    group_means(trait$columns, study$cluster)
  }
  in.blocks <- in.blocks && !within && !is.null(study$strata)
  strata <- if (!in.blocks && adjusts_for_strata(study, within)) list(strata = study$strata[rows])
  check_design_width(c(variables, strata), length(study$tables))
  adjusted <- cbind(own$columns, expand_variables(strata, length(rows))$columns)

  blocks <- if (in.blocks) study$strata[rows]
  kept <- independent_columns(study, adjusted, tested[rows, , drop = FALSE], blocks)
  single_levels <- names(confounders)[vapply(confounders, nlevels, 0L) == 1]
  redundant <- c(single_levels, own$terms$term[!kept[seq_len(ncol(own$columns))]])
  if (verbose && length(redundant) > 0) {
    inform_combiseq(
      "Dropped {length(redundant)} confounder column{?s} that {?is/are} constant or follow{?s/} from
       the others: {first_few(redundant)}."
    )
  }
  adjusted <- adjusted[, kept, drop = FALSE]
  list(
    trait = tested,
    confounders = adjusted,
    adjusted = own$terms$variable[which(kept)],
    terms = trait$terms,
    within = within
  )
}

# A trait is compared within clusters or between them, whichever holds most of its variance after
# the confounders and strata.
is_within <- function(study, trait, confounders, verbose) {
  if (is.null(study$cluster)) {
    return(FALSE)
  }
  in_strata <- \(x) if (is.null(study$strata)) x else x - group_means(x, study$strata)
  columns <- lapply(list(trait, confounders), \(x) in_strata(standardise(x)))
  part <- from_core(.Call(
    wrap__cluster_part,
    columns[[1]],
    columns[[2]],
    as.integer(study$cluster)
  ))
  if (verbose && part$share * (1 - part$share) > 1e-10) {
    inform_combiseq(
      "The trait varies within clusters and between them. It is tested
       {if (part$within) 'within' else 'between'} them, where
       {floor(100 * max(part$share, 1 - part$share))}% of its variance lies."
    )
  }
  part$within
}

# Each row of `x` as the mean of its group: unchanged to the last bit where that is constant.
group_means <- function(x, groups) {
  groups <- match(groups, unique(groups))
  first <- x[match(groups, groups), , drop = FALSE]
  first + unname(rowsum(x - first, groups) / tabulate(groups))[groups, , drop = FALSE]
}

# Kish's effective number of the samples or clusters that carry the trait's variance, after the
# confounders. It is n for two equal groups, and about the smaller one's size for very unequal ones.
effective_units <- function(study, design) {
  confounders <- design$confounders[!duplicated(stacked_rows(study)), , drop = FALSE]
  residuals <- qr.resid(qr(cbind(1, standardise(confounders))), standardise(design$trait))
  leverage <- rowSums(qr.Q(qr(residuals))^2)
  shares <- if (is.null(study$cluster)) leverage else rowsum(leverage, study$cluster)
  sum(shares)^2 / sum(shares^2)
}

# The sample of each row of one table after another.
stacked_rows <- function(study) {
  match(unlist(lapply(study$tables, rownames), use.names = FALSE), study$samples)
}

stacked_confounders <- function(study, rows) {
  if (is.null(study$table.confounders)) {
    return(lapply(study$confounders, `[`, rows))
  }
  own <- \(x, frame) frame[match(rownames(x), rownames(frame)), , drop = FALSE]
  frames <- Map(own, study$tables, study$table.confounders[names(study$tables)])
  as.list(droplevels(do.call(rbind, unname(frames))))
}

# A trait that varies within clusters is centred within them, which takes out any strata that are
# made of whole clusters.
adjusts_for_strata <- function(study, within) {
  nested <- function() all(study$strata == study$strata[match(study$cluster, study$cluster)])
  !is.null(study$strata) && !(within && nested())
}

# Differences at the level of rounding error are none.
is_constant <- function(x) {
  limits <- range(as.double(x))
  limits[2] - limits[1] <= 8 * .Machine$double.eps * max(abs(limits))
}

check_trait_varies <- function(trait) {
  for (name in names(trait)[vapply(trait, is_constant, TRUE)]) {
    abort_untestable(c(
      "The trait {.val {name}} is constant: it is {first_few(trait[[name]][1])} in every sample.",
      i = "A trait must differ between samples. Leave out an intercept column."
    ))
  }
}

cluster_advice <- "If a variable names the subjects, give it as {.code cluster =} instead."

# Such a variable is a name, a date or free text, and would take up most of the samples.
check_levels <- function(variables, n) {
  levels <- vapply(variables, nlevels, 0L)
  for (name in names(variables)[levels > max(4, 2 * n / 3)]) {
    abort_untestable(c(
      "{.val {name}} has {levels[[name]]} different values in {n} samples, which are too many to be
       groups: {first_few(levels(variables[[name]]), 3)}.",
      i = "If they are measurements or dates, convert them to numbers.",
      i = cluster_advice
    ))
  }
}

check_design_width <- function(variables, intercepts) {
  widths <- vapply(variables, \(x) if (is.factor(x)) nlevels(x) - 1 else 1, 0)
  if (sum(widths) + intercepts > max_design_columns) {
    abort_untestable(c(
      "The design has {sum(widths) + intercepts} columns, over the limit of {max_design_columns}.",
      x = if (max(widths) > 1) "{.val {names(which.max(widths))}} has {max(widths) + 1} levels.",
      i = cluster_advice
    ))
  }
}

# Numbers stay as they are; a factor gets an indicator for each level but its first.
expand_variables <- function(variables, n) {
  parts <- lapply(unname(as.list(variables)), \(x) {
    if (is.factor(x)) {
      others <- seq_len(nlevels(x))[-1]
      columns <- outer(as.integer(x), others, `==`)
      return(list(columns = columns, level = levels(x)[others], baseline = levels(x)[1]))
    }
    values <- unique(x)
    values <- if (length(values) == 2) as.character(range(values)) else c(NA, NA)
    values <- if (is.logical(x)) c("FALSE", "TRUE") else as.character(values)
    list(columns = x, level = values[2], baseline = values[1])
  })
  field <- function(name) unlist(lapply(parts, `[[`, name))
  widths <- vapply(parts, \(part) length(part$level), 0L)
  variable <- rep(as.character(names(variables)), widths)
  level <- as.character(field("level"))
  baseline <- rep(as.character(field("baseline")), widths)
  term <- sprintf("%s: %s vs %s", variable, level, baseline)
  term[is.na(level)] <- variable[is.na(level)]
  list(
    columns = matrix(as.double(field("columns")), n, length(term), dimnames = list(NULL, term)),
    terms = list2DF(list(term = term, variable = variable, level = level, baseline = baseline))
  )
}

# Which confounder columns add something to the tables' intercepts, any `blocks` and the columns
# before them. Stops if the trait adds nothing, or nothing is left over to permute.
independent_columns <- function(study, confounders, trait, blocks) {
  sizes <- vapply(study$tables, nrow, 0L)
  intercepts <- diag(length(sizes))[rep(seq_along(sizes), sizes), , drop = FALSE]
  # qr() moves a column that depends on earlier ones to the end, and leaves the rest in order.
  adds <- function(before, x) {
    decomposition <- qr(cbind(before, x))
    (ncol(before) + seq_len(ncol(x))) %in% decomposition$pivot[seq_len(decomposition$rank)]
  }
  in_blocks <- \(x) if (is.null(blocks)) x else round(x - group_means(x, blocks), 12)
  confounders <- standardise(confounders)
  kept <- adds(in_blocks(intercepts), in_blocks(confounders))
  n <- length(study$samples)
  width <- sum(kept) + ncol(trait) + max(nlevels(blocks) - 1, 0)
  if (width + 1 >= n || width + length(sizes) >= nrow(intercepts)) {
    abort_untestable(c(
      "The trait and the confounders have {width} column{?s} for {n} sample{?s}, which leaves no
       residual to test against.",
      i = cluster_advice
    ))
  }
  trait <- standardise(trait)
  free <- adds(in_blocks(cbind(intercepts, confounders[, kept, drop = FALSE])), in_blocks(trait))
  if (!all(free)) {
    cause <- if (!all(adds(matrix(1, nrow(trait)), trait))) {
      c("the trait's other columns", "Leave it out, or give the trait as one factor.")
    } else if (!is.null(study[["is.product"]])) {
      c("the other terms", "An interaction needs samples with each combination of its groups.")
    } else if (!all(adds(intercepts, trait))) {
      c("the table that a sample is in", "Some table must hold samples that differ in the trait.")
    } else {
      c("the confounders or strata", paste("Leave out the one that repeats it.", cluster_advice))
    }
    abort_untestable(c(
      "The trait {first_few(colnames(trait)[!free])} is determined by {cause[1]}, so its effect
       cannot be told apart.",
      i = cause[2]
    ))
  }
  kept
}

# Centred and scaled to a range of about 1, so that no check depends on a unit or an origin.
standardise <- function(x) {
  for (j in seq_len(ncol(x))) {
    centred <- x[, j] - mean(x[, j])
    x[, j] <- if (is_constant(x[, j])) 0 else centred / max(abs(centred))
  }
  x
}
