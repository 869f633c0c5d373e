# What print() and summary() say of a test.

#' @rdname tidy.combiseq_abundance
#' @export
print.combiseq_abundance <- function(x, n = 20, ...) {
  check_row_limit(n)
  text <- result_text(upgraded(x), n)
  writeLines(c(text$description, "", text$findings))
  invisible(x)
}

#' @rdname tidy.combiseq_abundance
#' @export
summary.combiseq_abundance <- function(object, ...) {
  object <- upgraded(object)
  text <- result_text(object, Inf)
  tests <- glance(object)
  tests <- if (is.null(tests$term)) {
    all_tests(object$analysis)
  } else {
    shown <- c("term", "rank", "n.samples", "n.taxa", "n.perm", "p.global", "n.detected")
    tests[intersect(shown, names(tests))]
  }
  structure(
    list(
      description = text$description,
      tables = table_summary(object$analysis),
      tests = tests,
      detected = text$detected,
      findings = text$findings
    ),
    class = "combiseq_abundance_summary"
  )
}

#' @export
print.combiseq_abundance_summary <- function(x, ...) {
  tests <- replace(x$tests, "p.global", list(format_p(x$tests$p.global)))
  writeLines(c(x$description, "", table_lines(x$tables), "", table_lines(tests), "", x$findings))
  invisible(x)
}

check_row_limit <- function(n) if (!identical(n, Inf)) check_number(n, "n", 0, whole = TRUE)

# The `description` of a result, its `detected` rows, and its `findings`, with `n` rows for each
# term.
result_text <- function(x, n) {
  sections <- result_sections(x)
  facts <- split_common(lapply(sections, result_facts))
  rows <- lapply(sections, detected_rows)
  findings <- Map(
    \(section, own, rows) {
      own <- fact_lines(own)
      c(own, detection_lines(section, rows, n), if (length(own) > 0) "")
    },
    sections,
    facts$own,
    rows
  )
  shown <- stack_frames(lapply(rows, utils::head, n))
  list(
    description = c(result_title(x), fact_lines(facts$common)),
    detected = stack_frames(rows),
    findings = c(unlist(findings, use.names = FALSE), if (nrow(shown) > 0) row_notes(shown, x))
  )
}

row_notes <- function(rows, x) {
  c(
    "Effects are natural-log fold changes.",
    method_of(x$analysis)$notes(rows, x$analysis),
    if (any(terms_of(rows, x$terms)$kind == "product")) product_note,
    if (length(caveat_rows(rows)$one.group) > 0) {
      "! Never seen in one of the two groups, so the size of the effect is not known."
    }
  )
}

result_title <- function(x) {
  kind <- if (x$is.pairwise) "pairwise contrasts" else "test of differential abundance"
  paste(method_of(x$analysis)$title, kind)
}

# The facts that all sections have in `common`, to be said once, and each one's `own`.
split_common <- function(facts) {
  is_common <- \(name) all(vapply(facts, \(own) identical(own[[name]], facts[[1]][[name]]), TRUE))
  common <- Filter(
    is_common,
    setdiff(names(facts[[1]]), if (length(facts) > 1) c("Trait", "Global p"))
  )
  list(
    common = facts[[1]][common],
    own = lapply(facts, \(own) own[setdiff(names(own), common)])
  )
}

# Lines of text, by their label.
result_facts <- function(x) {
  analysis <- x$analysis
  global <- headline(analysis)$global
  c(
    list(
      Trait = describe_trait(analysis),
      Rank = analysis[["rank"]],
      Adjusted = describe_adjustment(analysis),
      Samples = describe_samples(analysis),
      `Left out` = describe_dropped(measured_study(analysis)$dropped)
    ),
    method_of(analysis)$describe(analyses_of(x), analysis),
    list(
      Compared = describe_comparisons(x),
      Measured = encodeString(describe_measure(analysis)),
      `Global p` = if (!is.na(global)) {
        paste0(format_p(global), if (x$is.pairwise) ", over all levels")
      }
    )
  )
}

fact_lines <- function(facts) {
  labels <- lapply(names(facts), \(name) c(paste0(name, ":"), character(length(facts[[name]]))))
  labels <- unlist(Map(utils::head, labels, lengths(facts)))
  paste(format(as.character(labels)), unlist(facts))
}

describe_trait <- function(analysis) {
  terms <- list2DF(trait_terms(analysis))
  if (!is.null(analysis$study[["is.product"]])) {
    return(encodeString(paste0(term_name(analysis$study), ", an interaction")))
  }
  if (identical(analysis$study[["coding"]], "survival")) {
    what <- ", as events beyond those expected; effects are not hazard ratios"
    return(encodeString(paste0(term_name(analysis$study), what)))
  }
  if (is_curve(analysis$study)) {
    return(encodeString(sprintf(
      "%s, a curve of %d columns, whose effects are in tidy(); plot_taxa() shows its shape",
      toString(variable_labels(terms$variable, analysis$study)),
      nrow(terms)
    )))
  }
  lines <- vapply(
    unique(terms$variable),
    \(variable) {
      own <- terms[terms$variable == variable, ]
      values <- analysis$study$trait[[variable]]
      if (is.na(own$level[1])) {
        limits <- format(range(values), digits = 3, trim = TRUE)
        return(paste0(variable, ", from ", limits[1], " to ", limits[2], "; effects are per unit"))
      }
      groups <- c(own$level, own$baseline[1])
      sized <- sprintf("%s (n = %d)", groups, table(factor(values, groups)))
      sprintf("%s, %s vs %s", variable, toString(sized[-length(sized)]), sized[length(sized)])
    },
    ""
  )
  encodeString(unname(lines))
}

describe_adjustment <- function(analysis) {
  study <- analysis$study
  c(
    if (length(study$confounders) > 0) {
      paste("for", first_few(variable_labels(names(study$confounders), study), 8, quote = ""))
    },
    if (!is.null(study$strata)) paste("for", describe_strata(study)),
    if (!is.null(study$cluster)) {
      names <- study[["clustered.by"]]
      encodeString(sprintf(
        "for %s, with the trait compared %s",
        describe_clusters(nlevels(study$cluster), names),
        cluster_words(cluster_comparison(analysis), names)
      ))
    }
  )
}

describe_strata <- function(study) {
  names <- study[["stratified.by"]]
  paste0(
    number_of(nlevels(study$strata), "stratum", "strata"),
    if (length(names) > 0) paste(" of", encodeString(in_words(names)))
  )
}

# The samples of the comparisons that use only some.
describe_comparisons <- function(x) {
  terms <- x$terms[x$terms$n.samples != used_samples(x$analysis), ]
  encodeString(sprintf("%s for %s", number_of(terms$n.samples, "sample"), terms$title))
}

describe_samples <- function(analysis) {
  study <- measured_study(analysis)
  n <- big_number(length(study$samples))
  kind <- ifelse(study$relative, " (relative abundances)", "")
  if (length(study$tables) == 1) {
    return(paste0(n, kind))
  }
  sizes <- vapply(study$tables, nrow, 0L)
  shared <- length(Reduce(intersect, lapply(study$tables, rownames)))
  paste0(
    n,
    ": ",
    toString(paste0(big_number(sizes), " in ", names(sizes), kind)),
    if (shared > 0) {
      paste0("; ", big_number(shared), " in ", if (length(sizes) == 2) "both" else "all")
    }
  )
}

describe_dropped <- function(dropped) {
  sizes <- vapply(split(dropped$sample, dropped$reason), \(x) length(unique(x)), 0L)
  sprintf("%s with %s", number_of(sizes, "sample"), names(sizes))
}

rare_taxa <- function(analysis) {
  kept <- c(analysis$taxa, analysis$untestable, analysis[["constant"]])
  setdiff(all_taxa(analysis$study$tables), kept)
}

describe_taxa <- function(analysis) {
  untestable <- length(analysis$untestable)
  rare <- length(rare_taxa(analysis))
  counts <- c(
    paste(big_number(length(analysis$taxa)), "tested"),
    if (rare > 0) paste(big_number(rare), "left out as too rare"),
    if (untestable > 0) paste(big_number(untestable), "left out with no estimate")
  )
  toString(counts)
}

detection_lines <- function(x, rows, n) {
  c(
    describe_detections(x, rows, ":"),
    if (nrow(rows) > 0 && n > 0) detection_table(utils::head(rows, n), x),
    if (nrow(rows) > n) sprintf("... and %s: see tidy().", number_of(nrow(rows) - n, "more row")),
    describe_reach(x)
  )
}

# How many taxa the detected `rows` have. If there are any, `end` ends the sentence.
describe_detections <- function(x, rows, end = ".") {
  level <- paste("at a false discovery rate of", percent(x$analysis$settings$fdr.nominal))
  if (!is.null(x$analysis[["rank"]])) {
    level <- paste(level, "over all ranks")
  }
  if (x$is.pairwise) {
    level <- paste(level, "over", number_of(length(x$analyses), "contrast"))
  }
  if (nrow(rows) == 0) {
    q <- x$findings$q.value[terms_of(x$findings, x$terms)$kind != "curve"]
    smallest <- format_p(min(q, 1, na.rm = TRUE))
    return(sprintf("No taxon detected %s. The smallest q-value is %s.", level, smallest))
  }
  # Under a joint test, it is that test which holds the rate for the taxa.
  main <- unique(rows$taxon[rows$joint | !"joint" %in% x$terms$kind])
  others <- length(setdiff(rows$taxon, main))
  paste0(
    sprintf("%s detected %s", number_of(length(main), "taxon", "taxa"), level),
    if (others > 0) sprintf(", and %s more in single comparisons", big_number(others)),
    end
  )
}

detection_table <- function(rows, x) {
  caveats <- caveat_rows(rows)
  mark <- \(caveat, symbol) replace(character(nrow(rows)), caveats[[caveat]], symbol)
  marks <- paste0(mark("discordant", "?"), mark("one.group", "!"), mark("lone", "*"))
  numbers <- format_effects(as.matrix(rows[c("estimate", "conf.low", "conf.high")]))
  columns <- list(
    taxon = replace(short_names(rows$taxon), duplicated(rows$taxon), ""),
    direction = trimws(paste(describe_direction(rows, x$terms), marks)),
    `log fold` = ifelse(is.na(rows$estimate), "", numbers[, 1]),
    interval = ifelse(is.na(rows$conf.low), "", paste(numbers[, 2], "to", numbers[, 3])),
    presence = if (shows_presence(rows)) format_points(rows$presence),
    p = format_p(rows$p.value),
    q = format_p(rows$q.value)
  )
  names(columns)[4] <- interval_name(x$analysis)
  table_lines(columns[lengths(columns) > 0], left = 2)
}

interval_name <- function(analysis) paste(percent(interval_level(analysis) %||% 0.95), "interval")

table_summary <- function(analysis) {
  study <- measured_study(analysis)
  each <- function(f) vapply(study$tables, f, 0, USE.NAMES = FALSE)
  list2DF(list(
    table = names(study$tables),
    samples = each(nrow),
    left.out = as.vector(table(factor(study$dropped$table, names(study$tables)))),
    taxa = each(ncol),
    tested = each(\(x) sum(colnames(x) %in% analysis$taxa)),
    median.reads = replace(each(\(x) round(stats::median(row_totals(x)))), study$relative, NA)
  ))
}

all_tests <- function(analysis) {
  tests <- method_of(analysis)$all_tests(analysis)
  each <- function(f) vapply(tests, f, 0, USE.NAMES = FALSE)
  list2DF(list(
    test = names(tests),
    p.global = each(\(test) test$global),
    n.detected = each(\(test) sum(test$q < analysis$settings$fdr.nominal, na.rm = TRUE))
  ))
}
