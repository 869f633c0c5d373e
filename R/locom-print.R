# What print() and summary() say of a published test.

test_names <- c(
  count = "count weights",
  equal = "equal weights",
  omnibus = "omnibus of count and equal weights",
  share = "weights by share",
  wald = "Wald",
  jackknife = "large-sample (jackknife)",
  cauchy = "Cauchy combination of the tables' p-values"
)

describe_published <- function(analyses, whole) {
  references <- toString(short_names(unique(whole$reference)))
  list(
    Thinned = describe_thinning(unlist(lapply(unname(analyses), `[[`, "depth"))),
    Taxa = paste0(describe_taxa(whole), "; reference ", references),
    Safeguards = if (has_safeguards(whole$settings)) {
      describe_guards(analyses)
    } else {
      "off, as published"
    },
    Test = describe_test(analyses)
  )
}

describe_thinning <- function(depth) {
  depth <- depth[!duplicated(names(depth))]
  ratio <- signif(as.double(depth), 2)
  sprintf("%s, whose depth differed %s-fold with the trait", names(depth), ratio)
}

describe_guards <- function(analyses) {
  # Com-p's are those of its tables.
  analyses <- do.call(c, lapply(unname(analyses), \(x) x$parts %||% list(x)))
  acted <- \(field) unique(unlist(lapply(analyses, `[[`, field)))
  c(
    sprintf(
      "the usual reference, %s, goes with the trait or is often missing",
      short_names(as.character(acted("passed.over")))
    ),
    if (length(acted("lopsided")) > 0) {
      changing <- number_of(length(acted("lopsided")), "taxon", "taxa")
      paste("the median is taken without", changing, "that may change")
    },
    if (!is.null(acted("leeway"))) {
      "rare taxa must change by more than the typical one's shift explains"
    }
  )
}

describe_test <- function(analyses) {
  names <- test_names[unique(vapply(analyses, \(analysis) headline(analysis)$name, ""))]
  settings <- analyses[[1]]$settings
  if (!settings$permute) {
    is_thinned <- length(unlist(lapply(analyses, `[[`, "depth"))) > 0
    return(paste0(names, if (is_thinned) paste("; thinned with seed", as.integer(settings$seed))))
  }
  counts <- big_number(unique(range(unlist(lapply(analyses, `[[`, "permutations")))))
  sprintf(
    "%s; %s permutations, seed %d",
    toString(names),
    paste(counts, collapse = " to "),
    as.integer(settings$seed)
  )
}

detection_notes <- function(rows, analysis) {
  weighted <- is.null(analysis$parts)
  c(
    if (weighted && ncol(analysis$effect) > 1) {
      "Each is from the weighting with the smaller p-value, which tidy() names."
    },
    if (!weighted) "Each is from the table with the smallest p-value, which tidy() names.",
    if (any(rows$discordant)) {
      sources <- if (weighted) "weightings" else "tables"
      paste("? The", sources, "disagree in sign: see effects_by_table().")
    },
    if (any(rows$joint)) {
      "The permutations test all levels together. A single comparison's p is from the jackknife."
    }
  )
}

published_tests <- function(analysis) {
  main <- reported_test(analysis)
  tests <- replace(analysis$tests, main$name, list(main))
  alone <- lapply(analysis$parts, reported_test)
  stats::setNames(c(alone, tests), c(sprintf("%s alone", names(alone)), test_names[names(tests)]))
}
