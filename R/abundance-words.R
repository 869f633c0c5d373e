# Findings in words, for print(), the plots and the report alike.

# Which way each of the `rows` goes, given its result's `terms`. An undetected row says nothing.
describe_direction <- function(rows, terms) {
  is_several <- nrow(terms) > 1
  terms <- terms_of(rows, terms)
  up <- row_signs(rows) > 0
  present <- rep_len(rows$evidence %||% "", length(up)) %in% "presence"
  moves <- paste0(ifelse(present, "presence ", ""), ifelse(up, "rises", "falls"))
  is_more <- ifelse(
    present,
    ifelse(up, "more often present", "less often present"),
    ifelse(up, "higher", "lower")
  )
  group <- in_group(terms$variable, terms$level)
  words <- list(
    joint = paste("differs with", terms$name),
    level = paste0(is_more, " ", group, if (is_several) paste(" than", terms$baseline)),
    number = paste(moves, "with", terms$variable),
    product = paste(moves, vapply(terms$crossed, describe_product, ""))
  )
  text <- character(nrow(rows))
  for (kind in names(words)) {
    own <- rows$detected & terms$kind == kind
    text[own] <- words[[kind]][own]
  }
  text
}

# "In 1" and "in yes" would say nothing.
is_code <- function(level) is_number(level) | tolower(level) %in% c("true", "false", "yes", "no")

group_name <- function(variable, level) ifelse(is_code(level), paste(variable, "=", level), level)

in_group <- function(variable, level) {
  paste(ifelse(is_code(level), "at", "in"), group_name(variable, level))
}

# What follows "rises" for a product of the `crossed` variables: "faster with age in case than
# control". The change is along the last of them that is a number, or else the last.
describe_product <- function(crossed) {
  if (is.null(crossed)) {
    return("")
  }
  is_level <- !is.na(crossed$level)
  along <- max(if (all(is_level)) length(is_level) else which(!is_level))
  variable <- crossed$variable
  change <- ifelse(
    is_level,
    paste("more from", group_name(variable, crossed$baseline), "to", crossed$level),
    paste("faster with", variable)
  )
  where <- ifelse(
    is_level,
    paste(in_group(variable, crossed$level), "than", crossed$baseline),
    paste("at higher", variable)
  )
  paste(change[along], paste(where[-along], collapse = ", the more so "))
}

product_note <- "In an interaction, to rise faster includes to fall more slowly, and the reverse."

# One line that says what effects are measured against, and why.
describe_measure <- function(analysis) method_of(analysis)$against(analysis)

# A sentence for each such line among the terms of `x`.
measure_sentences <- function(x) {
  sections <- result_sections(x)
  measures <- vapply(sections, \(section) describe_measure(section$analysis), "")
  labels <- split(section_labels(sections), in_order(measures))
  whose <- if (length(labels) > 1) paste(" with", vapply(labels, in_words, "")) else ""
  sprintf("Changes%s are measured %s.", whose, names(labels))
}

# How a trait is compared `way` ("within" or "between") the clusters of the variables `names`.
cluster_words <- function(way, names) {
  if (length(names) == 0) {
    return(paste(way, "clusters"))
  }
  name <- in_words(names)
  ifelse(way == "within", paste("within each", name), paste("from one", name, "to another"))
}

# "25 clusters", or "subject (25 clusters)".
describe_clusters <- function(count, names) {
  clusters <- paste(span_of(count), "clusters")
  if (length(names) == 0) clusters else sprintf("%s (%s)", in_words(names), clusters)
}

with_named_part <- function(titles, study) {
  if (is.null(study[["part"]])) {
    return(titles)
  }
  sprintf("%s (%s)", titles, cluster_words(study$part, study[["clustered.by"]]))
}

# Log fold changes as fold changes: "24", "1.25", "0.031". If all are tiny, as those for one day
# are, they get more decimals.
format_folds <- function(log_fold) {
  largest <- max(abs(log_fold[is.finite(log_fold)]), 0)
  fold <- exp(log_fold)
  digits <- pmax(decimals(fold), 2L * (fold < 2), if (largest < 1) decimals(largest) else 0L)
  text <- sprintf("%.*f", replace(digits, is.na(digits), 0L), fold)
  large <- which(fold >= 100)
  text[large] <- big_number(signif(fold[large], 2))
  replace(text, fold %in% 0, "0")
}

# The `estimate` and `interval` of the `rows` of one result as fold changes, or "" for none.
fold_text <- function(rows) {
  limits <- c(rows$estimate, rows$conf.low, rows$conf.high)
  text <- matrix(format_folds(limits), ncol = 3)
  estimate <- ifelse(is.finite(rows$estimate), paste(text[, 1], "times"), "size unknown")
  upper <- ifelse(rows$conf.high %in% Inf, "or more", paste("to", text[, 3]))
  list(
    estimate = replace(estimate, is.na(rows$estimate), ""),
    interval = replace(paste(text[, 2], upper), is.na(rows$conf.low), "")
  )
}

# Differences between shares, in percentage points.
format_points <- function(x) {
  largest <- max(abs(100 * x), 0, na.rm = TRUE)
  text <- sprintf("%+.*f", if (largest > 0) decimals(largest) else 0L, 100 * x)
  replace(sub("^[-+]([0.]+)$", "\\1", text), is.na(x), "")
}
