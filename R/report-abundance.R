# The chapter of a test of differential abundance.

abundance_chapter <- function(x, max.rows) {
  sections <- result_sections(x)
  labels <- section_labels(sections)
  rows <- lapply(sections, tidy)
  headed <- function(parts) {
    unname(Map(\(label, part) list(if (nzchar(label)) element("h4", label), part), labels, parts))
  }
  list(
    title = result_title(x),
    findings = list(
      headed(Map(abundance_findings, sections, rows)),
      paragraph(fdr_meaning("taxa"), if (x$analysis$method == "score") own_method, class = "note")
    ),
    analysed = abundance_analysed(x, sections, labels),
    figures = headed(Map(abundance_figures, sections, rows)),
    tables = abundance_table(x, sections, rows, max.rows),
    methods = abundance_methods(x)
  )
}

# Empty if there is only one section.
section_labels <- function(sections) {
  if (length(sections) == 1) {
    return("")
  }
  ranks <- vapply(sections, \(x) toString(sprintf(", by %s", x$analysis[["rank"]])), "")
  paste0(variable_label(names(sections)), ranks)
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

abundance_findings <- function(x, rows) {
  analysis <- x$analysis
  found <- by_evidence(rows[rows$detected, ])
  global <- headline(analysis)$global
  lone <- length(lone_taxa(found))
  shares <- if (analysis$method == "score" && is.null(x$contrasts)) share_analysis(analysis)
  list(
    paragraph(describe_detections(x, found), class = "headline"),
    paragraph(
      sprintf("The trait is %s.", paste(describe_trait(analysis), collapse = "; ")),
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
    if (nrow(found) > 0) direction_findings(found, result_terms(x)),
    paragraph(
      if (nrow(found) > 0 && !is.null(analysis$study[["is.product"]])) {
        "An interaction says how the effect of one variable changes with the other, and not whether
         the taxon itself rises or falls."
      },
      class = "note"
    ),
    paragraph(
      if (!is.null(shares)) {
        c(
          describe_share_changes(shares),
          "Effects are measured against the typical taxon, which may then have changed too.
           Only a spike-in or each sample's total load can settle that."
        )
      },
      unlist(lapply(result_sections(x), \(own) describe_reach(analyses_of(own)))),
      class = "caution"
    )
  )
}

# The detected taxa by the way that they change, the strongest first. A joint test does not say
# which of its rows differ, so their intervals do, if they are the levels of a factor.
direction_findings <- function(found, terms) {
  is_level <- !is.na(terms$level[match(found$term, terms$term)])
  is_clear <- !found$joint | is_level & (found$conf.low > 0 | found$conf.high < 0) %in% TRUE
  direction <- describe_direction(found, terms)
  direction[found$discordant] <- "direction not settled"
  direction[!is_clear] <- "no clear direction"
  kept <- which(is_clear | !found$taxon %in% found$taxon[is_clear])
  keys <- list(!is_clear, found$discordant, match(found$term, terms$term), found$estimate <= 0)
  kept <- intersect(do.call(order, keys), kept)
  groups <- lapply(split(found$taxon[kept], in_order(direction[kept])), unique)
  item <- function(direction, taxa) {
    label <- sprintf("%s%s", toupper(substr(direction, 1, 1)), substring(direction, 2))
    count <- number_of(length(taxa), "taxon", "taxa")
    labelled(sprintf("%s (%s)", label, count), in_words(short_names(taxa, 60), 5))
  }
  list(
    bullets(Map(item, as_utf8(names(groups)), groups)),
    paragraph(
      if (any(found$joint & is_level)) {
        "The test is of all groups together. A taxon is listed for each comparison whose 95%
         interval excludes zero."
      },
      class = "note"
    )
  )
}

abundance_analysed <- function(x, sections, labels) {
  facts <- split_common(lapply(sections, result_facts))
  left_out <- split_common(lapply(sections, \(section) left_out_groups(section$analysis)))
  block <- function(facts, left_out) {
    plain <- c(Typical = "Typical taxon")[names(facts)]
    list(fact_list(stats::setNames(facts, fill_with(plain, names(facts)))), name_lists(left_out))
  }
  own <- \(label, ...) list(element("h4", label), block(...))
  list(
    block(facts$common, left_out$common),
    if (length(sections) > 1) unname(Map(own, labels, facts$own, left_out$own)),
    tables_table(x$analysis, labels[1]),
    if (!is.null(x$contrasts)) contrasts_table(x)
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

abundance_figures <- function(x, rows) {
  panels <- length(unique(rows$term))
  chosen <- if (any(rows$detected)) {
    "the detected taxa with the strongest evidence"
  } else {
    "the taxa with the smallest p-values, none of which was detected"
  }
  shown <- \(n) choose_taxa(rows, NULL, n)$taxa
  named <- \(n) sprintf("The taxa are %s.", in_words(short_names(shown(n), 60), 6))
  rows_high <- \(n, each) 1.4 + (0.6 + each * length(shown(n))) * ceiling(panels / 6)
  tables <- length(tables_apart(x$analysis)$tables)
  cohort <- cohort_word(x$analysis)
  list(
    if (any(!is.na(rows$estimate[rows$taxon %in% shown(25)]))) {
      figure(
        plot(x, n = 25),
        c(
          sprintf("Effects and 95%% intervals of %s.", chosen),
          effect_meaning(x$analysis),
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

effect_meaning <- function(analysis) method_of(analysis)$notes(list(), analysis)[1]

abundance_table <- function(x, sections, rows, max.rows) {
  # Each term has its own units, and so its own decimals.
  text <- Map(
    \(section, rows) {
      c(effect_text(rows), list(direction = describe_direction(rows, result_terms(section))))
    },
    sections,
    rows
  )
  rows <- by_evidence(stack_frames(rows))
  text <- stack_frames(text)[as.integer(rownames(rows)), ]
  caveats <- Filter(length, caveat_rows(utils::head(rows, min(max.rows, max_shown_rows))))
  meanings <- caveat_meanings[names(caveats)]
  names(caveats) <- caveat_labels(x$analysis)[names(caveats)]
  show <- \(shown) abundance_columns(shown, utils::head(text, nrow(shown)), caveats)
  list(
    data_table(rows, show, "taxa", max.rows),
    paragraph(
      "Detected rows are marked, and come first.",
      effect_meaning(x$analysis),
      "An effect of 0.69 is a doubling, and one of -0.69 a halving.",
      if (any(rows$joint)) "Where a term has several rows for a taxon, p and q are for them all.",
      class = "note"
    ),
    elements("p", Map(labelled, names(caveats), meanings), class = "note")
  )
}

abundance_columns <- function(rows, text, caveats) {
  notes <- character(nrow(rows))
  for (caveat in names(caveats)) {
    own <- caveats[[caveat]]
    notes[own] <- paste0(notes[own], ifelse(nzchar(notes[own]), "; ", ""), caveat)
  }
  columns <- list(
    Taxon = table_column(rows$taxon),
    Rank = if (!is.null(rows$rank)) table_column(rows$rank),
    Term = if (length(unique(rows$term)) > 1) table_column(rows$term),
    Direction = if (length(unique(rows$term)) == 1) table_column(text$direction),
    Effect = table_column(ifelse(is.na(rows$estimate), "", trimws(text$estimate)), rows$estimate),
    `95% interval` = table_column(trimws(text$interval), rows$conf.low),
    p = p_column(rows$p.value),
    q = p_column(rows$q.value),
    `Present in` = table_column(percent(rows$prevalence), rows$prevalence),
    Note = if (length(caveats) > 0) table_column(notes)
  )
  columns[lengths(columns) > 0]
}
