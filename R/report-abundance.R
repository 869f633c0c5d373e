# The chapter of a test of differential abundance.

abundance_chapter <- function(x, max.rows) {
  x <- at_level(upgraded(x))
  sections <- result_sections(x)
  labels <- section_labels(sections)
  headed <- function(parts) {
    unname(Map(\(label, part) list(if (nzchar(label)) element("h4", label), part), labels, parts))
  }
  list(
    title = result_title(x),
    findings = list(
      headed(lapply(sections, abundance_findings)),
      paragraph(fdr_meaning("taxa"), method_of(x$analysis)$caution, class = "note"),
      abundance_glossary(x)
    ),
    analysed = abundance_analysed(x, sections, labels),
    figures = headed(lapply(sections, abundance_figures)),
    tables = abundance_table(x, max.rows),
    methods = abundance_methods(x)
  )
}

# Empty if there is only one section.
section_labels <- function(sections) {
  if (length(sections) == 1) {
    return("")
  }
  ranks <- vapply(sections, \(x) toString(sprintf(", by %s", x$analysis[["rank"]])), "")
  paste0(vapply(sections, \(x) with_named_part(x$terms$name[1], x$analysis$study), ""), ranks)
}

fdr_meaning <- function(what) {
  sprintf(
    "The test aims to keep the expected share of false ones among the detected %s within the false
     discovery rate. A detection shows an association, and not a cause.",
    what
  )
}

nothing_found <- "That none was detected does not rule out an association: the study may be too
                  small to show it."

abundance_glossary <- function(x) {
  glossary(c(
    "Fold change",
    "Interval",
    "p and q",
    if (shows_presence(x$findings)) "Presence",
    baseline_words(across(analyses_of(x), describe_measure)),
    if ("joint" %in% x$terms$kind) "Joint test",
    if ("product" %in% x$terms$kind) "Interaction"
  ))
}

abundance_findings <- function(x) {
  analysis <- x$analysis
  found <- by_evidence(detected_rows(x))
  global <- headline(analysis)$global
  lone <- length(lone_taxa(found))
  list(
    paragraph(describe_detections(x, found), class = "headline"),
    paragraph(
      sprintf("The trait is %s.", paste(describe_trait(analysis), collapse = "; ")),
      measure_sentences(x),
      if (!is.na(global)) {
        sprintf(
          "The overall test, of whether any taxon goes with it, gives p = %s.",
          format_p(global)
        )
      },
      if (nrow(found) == 0) nothing_found,
      if (lone > 0) {
        sprintf(
          "For %s of the detected taxa, the evidence rests on one %s.",
          lone,
          cohort_word(analysis)
        )
      }
    ),
    if (nrow(found) > 0) direction_findings(found, x$terms),
    paragraph(describe_reach(x), class = "caution")
  )
}

# Every detection with its size, by the way that it goes, the strongest first.
direction_findings <- function(found, terms) {
  direction <- replace(describe_direction(found, terms), found$discordant, "direction not settled")
  size <- fold_text(found)$estimate
  by_presence <- caveat_rows(found)$presence
  if (shows_presence(found)) {
    agrees <- is.finite(found$estimate) & found$estimate * found$direction > 0
    points <- paste0(format_points(found$presence), " points", ifelse(agrees, paste(",", size), ""))
    size[by_presence] <- points[by_presence]
  }
  size[found$discordant] <- ""
  taxa <- paste0(short_names(found$taxon, 60), ifelse(nzchar(size), sprintf(" (%s)", size), ""))
  is_presence <- seq_along(taxa) %in% by_presence
  kept <- order(found$discordant, match(found$term, terms$term), row_signs(found) < 0, is_presence)
  groups <- lapply(split(taxa[kept], in_order(direction[kept])), unique)
  item <- function(direction, taxa) {
    count <- number_of(length(taxa), "taxon", "taxa")
    labelled(sprintf("%s (%s)", capitalised(direction), count), in_words(taxa))
  }
  bullets(Map(item, as_utf8(names(groups)), groups))
}

abundance_analysed <- function(x, sections, labels) {
  facts <- split_common(lapply(sections, result_facts))
  left_out <- split_common(lapply(sections, \(section) left_out_groups(section$analysis)))
  block <- \(facts, left_out) list(fact_list(facts), name_lists(left_out))
  own <- \(label, ...) list(element("h4", label), block(...))
  list(
    block(facts$common, left_out$common),
    if (length(sections) > 1) unname(Map(own, labels, facts$own, left_out$own)),
    tables_table(x$analysis, labels[1]),
    if (x$is.pairwise) contrasts_table(x)
  )
}

left_out_groups <- function(analysis) {
  c(
    dropped_groups(measured_study(analysis)$dropped),
    list(
      `Samples that took no part` = unused_samples(analysis),
      `Taxa left out as too rare` = rare_taxa(analysis),
      `Taxa left out with no estimate` = analysis$untestable,
      `Taxa taken to be constant, and not tested` = analysis[["constant"]]
    )
  )
}

tables_table <- function(analysis, label) {
  tables <- table_summary(analysis)
  numbers <- lapply(tables[-1], count_column)
  names(numbers) <- c("Samples", "Samples left out", "Taxa", "Taxa tested", "Median reads")
  caption <- paste0("The tables", if (nzchar(label)) paste(", as tested for", label))
  table_element(c(list(Table = table_column(tables$table)), numbers), caption)
}

contrasts_table <- function(x) {
  tests <- glance(x)
  pairs <- choose(nlevels(x$analysis$study$trait[[1]]), 2)
  columns <- list(
    Contrast = table_column(tests$term),
    Samples = count_column(tests$n.samples),
    `Taxa tested` = count_column(tests$n.taxa),
    Detected = count_column(tests$n.detected)
  )
  table_element(columns, sprintf("Of %d pairs of groups, %d could be tested", pairs, nrow(tests)))
}

abundance_figures <- function(x) {
  rows <- x$findings
  panels <- sum(x$terms$kind != "joint")
  chosen <- if (any(rows$detected)) {
    "the detected taxa with the strongest evidence"
  } else {
    "the taxa with the smallest p-values, none of which was detected"
  }
  shown <- \(n) choose_taxa(rows, NULL, n)$taxa
  named <- \(n) sprintf("The taxa are %s.", in_words(short_names(shown(n), 60), 6))
  rows_high <- \(n, each) 1.6 + (0.6 + each * length(shown(n))) * ceiling(panels / 6)
  # Today's test of each table does not belong beside an earlier version's of all.
  tables <- if (is_outdated(x$analysis)) 0 else length(tables_apart(x$analysis)$tables)
  cohort <- cohort_word(x$analysis)
  list(
    if (any(!is.na(rows$estimate[rows$taxon %in% shown(25)]))) {
      figure(
        plot(x, n = 25),
        c(
          sprintf("Fold changes and %ss of %s.", interval_name(x$analysis), chosen),
          "What reaches the edge has no limit that the data can set."
        ),
        c("A dot and a line for each taxon's effect and interval.", named(25)),
        rows_high(25, 0.19)
      )
    },
    figure(
      plot(x, "volcano", n = if (panels > 1) 6 else 12),
      "Every tested taxon: the higher, the stronger the evidence.",
      sprintf(
        "A volcano plot of the p-values of %s against their effects. Detected: %s.",
        number_of(length(unique(rows$taxon)), "taxon", "taxa"),
        big_number(length(unique(rows$taxon[rows$detected])))
      ),
      2 + 3 * ggplot2::wrap_dims(panels)[1]
    ),
    if (tables > 1 && tables <= 12) {
      figure(
        plot(x, "tables", n = 10),
        sprintf("The joint effect, and that in each %s alone, to show how far they agree.", cohort),
        c(sprintf("Each taxon's joint effect beside that in each %s.", cohort), named(10)),
        rows_high(10, 0.1 + 0.075 * tables)
      )
    },
    if (!is.null(trait_axis(x$analysis$study))) {
      figure(
        plot_taxa(x, n = 6),
        sprintf("The data behind %s. These shares are not adjusted for anything.", chosen),
        c("Each taxon's share of the reads in each sample, against the trait.", named(6)),
        1 + 2.3 * ggplot2::wrap_dims(length(shown(6)))[1]
      )
    }
  )
}

abundance_table <- function(x, max.rows) {
  # Each term has its own units, and so its own decimals.
  text <- lapply(result_sections(x), \(section) {
    rows <- section$findings
    c(
      fold_text(rows),
      list(
        term = terms_of(rows, section$terms)$title,
        direction = describe_direction(rows, section$terms),
        presence = format_points(rows$presence %||% rep(NA, nrow(rows)))
      )
    )
  })
  rows <- by_evidence(x$findings)
  text <- stack_frames(text)[as.integer(rownames(rows)), ]
  caveats <- Filter(length, caveat_rows(utils::head(rows, min(max.rows, max_shown_rows))))
  meanings <- caveat_meanings[names(caveats)]
  names(caveats) <- caveat_labels(x$analysis)[names(caveats)]
  show <- \(shown) abundance_columns(shown, utils::head(text, nrow(shown)), caveats, x$analysis)
  list(
    data_table(rows, show, "taxa", max.rows),
    paragraph(
      "Detected rows are marked, and come first. Only they have a direction.",
      "In the download, the estimate and its limits are natural logs of the fold changes.",
      class = "note"
    ),
    elements("p", Map(labelled, names(caveats), meanings), class = "note")
  )
}

abundance_columns <- function(rows, text, caveats, analysis) {
  notes <- character(nrow(rows))
  for (caveat in names(caveats)) {
    own <- caveats[[caveat]]
    notes[own] <- paste0(notes[own], ifelse(nzchar(notes[own]), "; ", ""), caveat)
  }
  columns <- list(
    Taxon = table_column(rows$taxon),
    Rank = if (!is.null(rows$rank)) table_column(rows$rank),
    Term = if (length(unique(rows$term)) > 1) table_column(text$term),
    Direction = table_column(text$direction),
    `Fold change` = table_column(text$estimate, rows$estimate),
    Interval = table_column(text$interval, rows$conf.low),
    `Presence (points)` = if (shows_presence(rows)) table_column(text$presence, rows$presence),
    p = p_column(rows$p.value),
    q = p_column(rows$q.value),
    `Present in` = table_column(percent(rows$prevalence), rows$prevalence),
    Note = if (length(caveats) > 0) table_column(notes)
  )
  names(columns)[names(columns) == "Interval"] <- interval_name(analysis)
  columns[lengths(columns) > 0]
}
