# The samples of a simulated study: their trait, their tables and their depths.

max_simulated_cells <- 2.5e8

simulated_table_names <- function(depth) {
  check_numbers(depth, "depth", max(length(depth), 1), 1, 1e9)
  check_distinct_names(names(depth) %||% numbered("table", length(depth)), "depth")
}

# The `trait` as users see it, its `score` in the model, and `member`: samples by tables.
sample_design <- function(n, overlap, trait, tables, taxa) {
  patterns <- if (!is.matrix(overlap)) overlap_patterns(overlap, tables)
  if (!is.null(n) && !is.null(trait)) {
    abort_combiseq("Give {.arg n} or {.arg trait}, not both.")
  }
  groups <- if (is.null(trait)) group_sizes(n, overlap, patterns)
  size <- sum(groups, length(trait))
  if (as.double(size) * taxa * length(tables) > max_simulated_cells) {
    abort_combiseq("Samples times taxa times tables must be at most {max_simulated_cells}.")
  }
  trait <- trait %||% rep(0:1, groups)
  score <- trait_score(check_per_sample(trait, "trait", size))
  member <- if (is.null(patterns)) {
    table_columns(overlap, tables)
  } else {
    patterns$member[assign_patterns(patterns$counts, score), , drop = FALSE]
  }
  if (nrow(member) != size) {
    abort_combiseq("{.arg overlap} has {nrow(member)} row{?s} for {size} samples.")
  }
  if (!all(colSums(member) > 0)) {
    abort_combiseq("{.arg overlap} leaves {.val {tables[colSums(member) == 0]}} without samples.")
  }
  list(trait = trait, score = score, member = member)
}

# The numbers of controls and cases. A single `n` is split as the patterns are, or else evenly.
group_sizes <- function(n, overlap, patterns) {
  planned <- if (is.null(patterns)) rep(nrow(overlap) / 2, 2) else colSums(patterns$counts)
  n <- n %||% sum(planned)
  check_numbers(n, "n", 2, 1, max_simulated_cells, whole = TRUE)
  if (length(n) == 2) {
    return(n)
  }
  cases <- floor(n * planned[[2]] / sum(planned))
  c(n - cases, cases)
}

# `member` is patterns by tables, and `counts` is patterns by controls and cases.
overlap_patterns <- function(overlap, tables) {
  if (identical(overlap, "complete")) {
    return(list(member = matrix(TRUE, 1, length(tables)), counts = cbind(50, 50)))
  }
  if (identical(overlap, "partial")) {
    if (length(tables) != 2) {
      abort_combiseq("{.val partial} overlap is a design for two tables, not {length(tables)}.")
    }
    member <- cbind(c(TRUE, TRUE, FALSE), c(TRUE, FALSE, TRUE))
    return(list(member = member, counts = cbind(c(25, 10, 15), c(15, 30, 5))))
  }
  if (!is.data.frame(overlap) || !all(c("controls", "cases") %in% names(overlap))) {
    abort_combiseq(
      "{.arg overlap} must be {.val complete}, {.val partial}, a logical matrix, or a data frame of
       patterns with the columns {.field controls} and {.field cases}."
    )
  }
  counts <- unlist(overlap[c("controls", "cases")])
  counts <- matrix(check_numbers(counts, "overlap", length(counts), 0, 1e9, whole = TRUE), ncol = 2)
  if (!all(colSums(counts) > 0)) {
    abort_combiseq("{.arg overlap} must have both controls and cases.")
  }
  member <- as.matrix(overlap[setdiff(names(overlap), c("controls", "cases"))])
  list(member = table_columns(member, tables), counts = counts)
}

# A logical matrix, with its columns in the order of the tables.
table_columns <- function(member, tables) {
  columns <- match(tables, colnames(member) %||% tables)
  if (!is.logical(member) || anyNA(c(member, columns)) || ncol(member) != length(tables)) {
    abort_combiseq("{.arg overlap} needs a column of TRUE and FALSE for each of {.val {tables}}.")
  }
  if (!all(rowSums(member) > 0)) {
    abort_combiseq("Each row of {.arg overlap} must be in at least one table.")
  }
  member[, columns, drop = FALSE]
}

# Each sample's pattern: by group for a binary trait, and otherwise evenly along the trait.
assign_patterns <- function(counts, score) {
  pattern <- integer(length(score))
  if (all(score == 0 | score == 1)) {
    pattern[score == 0] <- deal(counts[, 1], sum(score == 0))
    pattern[score == 1] <- deal(counts[, 2], sum(score == 1))
  } else {
    pattern[order(score)] <- deal(rowSums(counts), length(score))
  }
  pattern
}

# Deals `n` places among patterns in proportion to `weights`, by Sainte-Lague's rule. They come
# interleaved, so that no pattern goes with a batch, or whatever else follows the samples' order.
deal <- function(weights, n) {
  places <- ceiling(n * weights / sum(weights))
  pattern <- rep(seq_along(weights), places)
  pattern[order((sequence(places) - 0.5) / weights[pattern])][seq_len(n)]
}

trait_score <- function(trait) {
  values <- length(unique(trait))
  if (values < 2) {
    abort_combiseq("The trait must have at least two values, such as a control and a case.")
  }
  if (is.numeric(trait) && values > 2) {
    return(as.double(trait - mean(trait)))
  }
  (match(trait, sort(unique(trait), method = "radix")) - 1) / (values - 1)
}

# Samples by tables, with 0 where a table lacks the sample.
mean_depths <- function(depth, ratio, design) {
  ratio <- check_numbers(ratio, "depth.ratio", length(depth), 1e-3, 1e3)
  position <- (design$score - min(design$score)) / diff(range(design$score))
  design$member * t(depth * outer(ratio, position, "^"))
}

label_codes <- function(labels, arg, size) {
  match(check_per_sample(labels, arg, size), unique(labels))
}

check_per_sample <- function(x, arg, size) {
  if (!is.atomic(x) || !is.null(dim(x)) || length(x) != size) {
    abort_combiseq("{.arg {arg}} must be a vector with one value for each sample.")
  }
  if (anyNA(x) || is.numeric(x) && any(abs(x) > 1e100)) {
    abort_combiseq("{.arg {arg}} must have no missing or infinite values.")
  }
  x
}
