# The taxa of a simulated study: their abundances, and which of them respond to what.

# Rows of shares, with the taxa as column names.
community_profiles <- function(community) {
  if (is.null(dim(community)) && length(community) == 1) {
    community <- (seq_len(check_number(community, "community", 2, 1e6, whole = TRUE)) + 3)^-1.15
  }
  profiles <- if (length(dim(community)) == 2) as.matrix(community) else rbind(community)
  if (!is.numeric(profiles) || ncol(profiles) < 2 || !all(is.finite(profiles), profiles >= 0)) {
    abort_combiseq("{.arg community} must hold finite abundances, at least 0, of two or more taxa.")
  }
  totals <- rowSums(profiles)
  if (length(totals) == 0 || any(totals == 0)) {
    abort_combiseq("{.arg community} must have a positive abundance, in each row of a matrix.")
  }
  taxa <- colnames(profiles) %||% numbered("taxon", ncol(profiles))
  dimnames(profiles) <- list(NULL, check_distinct_names(taxa, "community"))
  profiles / totals
}

check_distinct_names <- function(names, arg) {
  if (anyDuplicated(names) || anyNA(names) || !all(nzchar(names))) {
    abort_combiseq("The names of {.arg {arg}} must be distinct, and none may be empty.")
  }
  names
}

# The candidates for causal taxa, the effects that the core deals out among them, and the share of
# causal taxa that a table misses.
causal_mechanism <- function(causal, n_causal, fold_change, abundance) {
  is_preset <- length(causal) == 1 && causal %in% c("M1", "M2", "M3")
  mechanism <- if (is_preset) {
    preset_mechanism(as.character(causal), n_causal, abundance)
  } else {
    listed_mechanism(causal, n_causal, names(abundance))
  }
  if (length(fold_change) > max(mechanism$n, 1)) {
    abort_combiseq("{.arg fold.change} has more values than the {mechanism$n} causal tax{?on/a}.")
  }
  fold_change <- check_numbers(fold_change, "fold.change", max(length(fold_change), 1), 1e-6, 1e6)
  mechanism$effects <- rep_len(log(fold_change), mechanism$n)
  mechanism
}

preset_mechanism <- function(name, n_causal, abundance) {
  n <- n_causal %||% c(M1 = 20, M2 = 5, M3 = 50)[[name]]
  check_number(n, "n.causal", min = 0, whole = TRUE)
  candidates <- switch(
    name,
    M1 = which(abundance > 0.005),
    M2 = most_abundant(abundance, n),
    M3 = which(abundance >= 0.0005 & abundance <= 0.001)
  )
  if (length(candidates) < n) {
    abort_combiseq(c(
      "{.val {name}} needs {n} causal taxa, but only {length(candidates)} in the community fit it.",
      i = "Lower {.arg n.causal}, or list the taxa in {.arg causal}."
    ))
  }
  list(candidates = candidates, n = n, missing = c(M1 = 0.25, M2 = 0.4, M3 = 0.1)[[name]])
}

listed_mechanism <- function(causal, n_causal, taxa) {
  if (!is.null(n_causal)) {
    abort_combiseq("{.arg n.causal} has no use when {.arg causal} lists the taxa.")
  }
  candidates <- match(causal, if (is.numeric(causal)) seq_along(taxa) else taxa)
  if (anyNA(candidates) || anyDuplicated(candidates)) {
    abort_combiseq(c(
      "{.arg causal} must be M1, M2, M3, or distinct names or positions of taxa.",
      x = "Unknown or repeated: {.val {causal[is.na(candidates) | duplicated(candidates)]}}."
    ))
  }
  list(candidates = candidates, n = length(candidates), missing = 0.2)
}

most_abundant <- function(abundance, n) {
  order(-abundance)[seq_len(min(n, sum(abundance > 0)))]
}

# The confounder's values (NULL for the core to draw them), and the taxa that may respond to it.
confounding_design <- function(confounder, fold, abundance, size) {
  effect <- log(check_number(fold, "confounder.fold", 1e-6, 1e6))
  values <- NULL
  if (isFALSE(confounder)) {
    effect <- 0
  } else if (!isTRUE(confounder)) {
    if (!is.numeric(confounder)) {
      abort_combiseq("{.arg confounder} must be TRUE, FALSE or a number for each sample.")
    }
    values <- as.double(check_per_sample(confounder, "confounder", size) - mean(confounder))
  }
  candidates <- most_abundant(abundance, max(5, sum(abundance > 0.005)))
  list(values = values, candidates = candidates, effects = rep(effect, min(5, length(candidates))))
}
