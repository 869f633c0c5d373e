# Totals that were added to a table, over its taxa or over its samples.

is_total <- function(names) {
  pattern <- paste0(
    "(?i)^((grand|row|col(umn)?|sample|reads?)[ ._]?)?(total|sum|summe|gesamt|mean|average)s?",
    "([ ._]?(of[ ._])?\\(?(reads?|counts?|sequences|abundances?|%)\\)?)?:?$|",
    "^((sequencing|seq|read)[ ._]?)?depth$|^lib(rary)?[ ._]?size$"
  )
  grepl(pattern, names, perl = TRUE)
}

# Whether `x` is `y`, as far as rounding lets it be.
adds_up <- function(x, y, slack = 1e-3) isTRUE(all(abs(x - y) <= slack * abs(y)))

# The one of `totals` that is as large as all others together, if they are enough to tell.
half_of_all <- function(totals) {
  largest <- which.max(totals)
  if (sum(totals > 0) > 3 && adds_up(2 * totals[largest], sum(totals), 1e-6)) largest
}

# The feature that is the sum of the others, whatever its name, or NULL. It ignores those `passed`.
total_feature <- function(profile, totals, passed, file) {
  suspect <- if (is.null(profile$parent %||% profile$unused)) {
    half_of_all(replace(totals, passed, 0))
  }
  if (length(suspect) == 1 && length(profile$samples) > 1) {
    sides <- replace(replace(rep("others", length(totals)), passed, NA), suspect, "total")
    sums <- sum_features(profile, sides, file)$values
    if (adds_up(sums[, "total"], sums[, "others"])) suspect
  }
}

# A sample may well be called Sum, so its numbers must be the sum or the mean of the others'.
drop_total_samples <- function(x, file) {
  if (nrow(x) < 2) {
    return(x)
  }
  named <- which(is_total(rownames(x)))
  depths <- rowSums(x[, seq_len(min(ncol(x), 50)), drop = FALSE])
  suspects <- union(named, if (ncol(x) > 1) half_of_all(depths))
  if (length(suspects) == 0 || length(suspects) == nrow(x)) {
    return(x)
  }
  sums <- colSums(x[-suspects, , drop = FALSE])
  means <- sums / (nrow(x) - length(suspects))
  is_mean <- \(i) grepl("(?i)mean|average", rownames(x)[i]) && adds_up(x[i, ] + 1, means + 1, 0.05)
  totals <- Filter(\(i) adds_up(x[i, ], sums) || is_mean(i), suspects)
  if (!all(named %in% totals)) {
    warn_combiseq(
      "{first_few(rownames(x)[setdiff(named, totals)])} of {.file {file$label}} is read as a sample,
       since it is not the total of the others. Remove it if it is none."
    )
  }
  report_passed_over(file, "the totals over samples", rownames(x)[totals])
  x[setdiff(seq_len(nrow(x)), totals), , drop = FALSE]
}
