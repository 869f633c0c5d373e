# The chapter of test_links().

links_chapter <- function(x, max.rows) {
  found <- tidy(x, detected.only = TRUE)
  is_tested <- !is.na(x$pairs$p.value)
  untested <- dimnames(is_tested)$feature[colSums(is_tested, dims = 2) == 0]
  rows <- link_rows(x, utils::head(by_link_evidence(x, which(is_tested)), max.rows))
  left_out <- list(`Features left out as constant or too often missing` = untested)
  list(
    title = links_title,
    findings = link_findings(x, found),
    analysed = list(fact_list(link_facts(x)), name_lists(c(dropped_groups(x$dropped), left_out))),
    figures = link_figure(x, if (nrow(found) > 0) found else rows),
    tables = list(
      data_table(rows, link_columns, "links", max.rows, sum(is_tested), nrow(found)),
      paragraph(
        "Detected rows are marked, and come first.",
        link_note,
        if (x$n.clusters > 0) {
          sprintf(
            "\"Within\" compares the samples of each %s, and \"between\" their means, which n then
             counts.",
            in_words(x[["clustered.by"]] %||% "cluster")
          )
        },
        class = "note"
      )
    ),
    methods = link_methods(x)
  )
}

link_findings <- function(x, found) {
  direction <- function(label, is_own) {
    own <- utils::head(found[is_own, ], 3)
    count <- sum(is_own)
    pairs <- sprintf(
      "%s with %s (r = %.2f%s)",
      short_names(own$taxon, 60),
      short_names(own$feature, 60),
      own$estimate,
      ifelse(
        own$comparison == "samples",
        "",
        paste(",", cluster_words(own$comparison, x[["clustered.by"]]))
      )
    )
    more <- if (count > 3) paste(big_number(count - 3), "more")
    if (count > 0) {
      labelled(sprintf("%s (%s)", label, number_of(count, "link")), in_words(c(pairs, more)))
    }
  }
  busiest <- function(label, names) {
    counts <- utils::head(sort(table(in_order(names)), decreasing = TRUE), 5)
    listed <- sprintf("%s (%s)", short_names(names(counts), 60), big_number(as.vector(counts)))
    if (anyDuplicated(names)) labelled(label, in_words(listed))
  }
  items <- if (nrow(found) > 0) {
    list(
      direction("Rise together", found$estimate > 0),
      direction("One falls as the other rises", found$estimate <= 0),
      busiest("Taxa with the most links", found$taxon),
      busiest("Features with the most links", found$feature)
    )
  }
  list(
    paragraph(describe_links(x, found), class = "headline"),
    paragraph(
      sprintf("Taxa are measured %s.", link_baseline(x)),
      if (nrow(found) == 0) nothing_found
    ),
    bullets(items[lengths(items) > 0]),
    paragraph(
      fdr_meaning("links"),
      "A link may run through another taxon or feature.",
      own_method,
      class = "note"
    ),
    glossary(c("Correlation", "p and q", baseline_words(link_baseline(x))))
  )
}

link_figure <- function(x, strongest) {
  drawn <- plot(x)
  panels <- length(unique(drawn$data$comparison))
  sizes <- c(nlevels(drawn$data$taxon), nlevels(drawn$data$feature))
  figure(
    drawn,
    "The taxa and features with the strongest evidence. Orange is a positive correlation, blue a
     negative one, and a dot marks a detected link.",
    sprintf(
      "A heat map of the correlations of %s with %s. The strongest evidence is for %s with %s.",
      number_of(sizes[1], "taxon", "taxa"),
      number_of(sizes[2], "feature"),
      short_names(strongest$taxon[1], 60),
      short_names(strongest$feature[1], 60)
    ),
    height = 2.6 + 0.16 * sizes[1],
    width = 8 + 3 * (panels > 1)
  )
}

link_columns <- function(rows) {
  columns <- list(
    Taxon = table_column(rows$taxon),
    Feature = table_column(rows$feature),
    Clusters = if (any(rows$comparison != "samples")) table_column(rows$comparison),
    Correlation = effect_column(rows$estimate),
    p = p_column(rows$p.value),
    q = p_column(rows$q.value),
    n = count_column(rows$n)
  )
  columns[lengths(columns) > 0]
}

link_methods <- function(x) {
  counts <- glance(x)
  rare <- if (x$n.rare > 0) number_of(x$n.rare, "rare taxon", "rare taxa")
  untested <- ncol(x$units) - counts$n.features
  untested <- if (untested > 0) number_of(untested, "constant or mostly missing feature")
  c(
    paste0(
      sprintf(
        "We tested %s against %s in %s",
        number_of(counts$n.taxa, "taxon", "taxa"),
        number_of(counts$n.features, "feature"),
        number_of(counts$n.samples, "sample")
      ),
      if (length(x$tables) > 1) {
        sprintf(" of %d tables (%s)", length(x$tables), toString(names(x$tables)))
      },
      ", adjusting for ",
      in_words(c("sequencing depth", x$adjusted, x[["strata"]])),
      "."
    ),
    left_out_sentence(c(dropped_text(x$dropped, length(x$tables) > 1), rare, untested)),
    sprintf(
      "We used a score test, which correlates the normal scores of a feature's ranks with bounded
       scores of a taxon's abundance and prevalence, measured %s.",
      link_baseline(x)
    ),
    own_method,
    if (x$n.clusters > 0) {
      sprintf(
        "We allowed for %s, and compared samples %s.",
        link_clusters(x),
        link_cluster_words(x)
      )
    },
    "P-values held the scores fixed and drew the feature again given the covariates, by a
     saddlepoint approximation with no random draws.",
    sprintf(
      "Links were detected at a false discovery rate of %s over all %s, by the Benjamini-Hochberg
       procedure %s with less weight for rare taxa.",
      percent(x$fdr.nominal),
      number_of(counts$n.tests, "test"),
      cite_work("fdr")
    )
  )
}
