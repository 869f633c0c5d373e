# Plots of the observed relative abundances.

#' Plot the relative abundances of taxa against the trait
#'
#' Shows the data behind a detection, as Figure 4a of the Com-2seq paper does: each taxon's share of
#' all reads in each sample and table, on a square-root scale, which keeps the zeros. The shares are
#' not adjusted for confounders or for the typical taxon, as the effects are.
#'
#' @inheritParams plot.combiseq_abundance
#' @param taxa The names of the taxa to show. By default they are the detected ones with the
#'   strongest evidence, or if there is none, those with the smallest p-values.
#' @param variable The name of the variable to plot against, of those tested or adjusted for. By
#'   default it is the first. For a term such as `splines::ns(age, 3)`, give `"age"`.
#' @param by The name of a grouping variable. With a time as `variable`, this draws each taxon's
#'   course in each group: the mean with its 95% interval, over faint lines for the clusters.
#' @return A ggplot, with a panel for each taxon. Its title has the q-value, or the smallest of
#'   those of the contrasts or terms that `variable` is in.
#' @family plots of differential abundance
#' @examples
#' tables <- example_study[c("amplicon", "shotgun")]
#' result <- com_seq(tables, ~group, data = example_study$samples, seed = 1)
#' plot_taxa(result, n = 3)
#'
#' by_age <- test_abundance(tables$amplicon, ~ group * age, data = example_study$samples)
#' plot_taxa(by_age, n = 3, variable = "age", by = "group")
#' @export
plot_taxa <- function(x, taxa = NULL, n = 6, variable = NULL, by = NULL) {
  x <- check_result(x)
  study <- shown_study(x)
  variables <- drawn_variables(study)
  labels <- names(variables)
  variable <- check_choice(variable %||% trait_axis(study) %||% labels[1], "variable", labels)
  trait <- variables[[variable]]
  rows <- by_evidence(with_ranks_apart(x$findings, x))
  terms <- terms_of(rows, x$terms)
  rows$term <- terms$name
  is_own <- vapply(terms$variables, \(own) variable %in% own, TRUE)
  rows <- rows[is_own | !any(is_own), ]
  chosen <- choose_taxa(rows, taxa, n)
  grouped <- is.factor(trait) || length(unique(trait)) == 2

  shares <- stack_frames(Map(table_shares, study$tables, names(study$tables), list(chosen$taxa)))
  shares$trait <- (if (grouped) factor(trait) else trait)[match(shares$sample, study$samples)]
  shares$table <- factor(shares$table, names(study$tables))
  shares$taxon <- taxon_factor(shares$taxon, chosen$taxa)
  best <- rows[match(chosen$taxa, rows$taxon), ]
  q <- format_p(best$q.value)
  if (has_sections(x) || !any(is_own)) {
    q <- paste0(q, "\nfor ", short_names(best$term, 30))
  }
  levels(shares$taxon) <- paste0(in_lines(levels(shares$taxon)), "\nq = ", q)

  drawn <- if (!is.null(by)) {
    samples <- match(shares$sample, study$samples)
    shares$group <- variables[[check_choice(by, "by", labels)]][samples]
    shares$cluster <- study$cluster[samples]
    plot_courses(shares, variable, by)
  } else if (grouped) {
    plot_shares_by_group(shares, variable)
  } else {
    plot_shares_along(shares, variable, count_columns(variable, study))
  }
  drawn +
    ggplot2::facet_wrap(
      c("taxon", if (!is.null(by) && nlevels(shares$table) > 1) "table"),
      scales = "free_y"
    ) +
    ggplot2::labs(y = "Relative abundance (square-root scale)", caption = chosen$caption) +
    ggplot2::scale_y_continuous(breaks = root_breaks, labels = \(root) percent_labels(root^2)) +
    ggplot2::expand_limits(y = 0) +
    plot_theme() +
    ggplot2::theme(legend.position = "bottom", strip.text = ggplot2::element_text(face = "italic"))
}

# A name that is too long for a panel's title breaks before its ID, and after a word in its middle.
in_lines <- function(names) {
  text <- ifelse(nchar(names) > 26, sub(id_pattern, "", names), names)
  ids <- sub(" ", "\n", substring(names, nchar(text) + 1))
  long <- nchar(text) > 26
  text[long] <- sub("^(.{10,23}[ _;|]|.{20})", "\\1\n", text[long], perl = TRUE)
  paste0(text, ids)
}

# The measured study of a result. With several ranks, each table has the shares of all of them.
shown_study <- function(x) {
  analyses <- if (has_sections(x)) analyses_of(x) else list(x$analysis)
  analyses <- unname(analyses[!duplicated(lapply(analyses, `[[`, "rank"))])
  study <- measured_study(analyses[[1]])
  if (length(analyses) > 1) {
    study$tables <- lapply(stats::setNames(nm = names(study$tables)), \(name) {
      own <- lapply(analyses, \(analysis) {
        table <- measured_study(analysis)$tables[[name]]
        `colnames<-`(
          table,
          with_ranks_apart(list(taxon = colnames(table), rank = analysis$rank), x)$taxon
        )
      })
      samples <- Reduce(intersect, lapply(own, rownames))
      shares <- lapply(own, \(x) (x / row_totals(x))[samples, , drop = FALSE])
      structure(as.matrix(do.call(cbind, shares)), totals = 1)
    })
  }
  study
}

# A row for each sample and each of `taxa` that the table lists.
table_shares <- function(table, name, taxa) {
  taxa <- intersect(taxa, colnames(table))
  share <- as.vector(
    as.matrix(table[, taxa, drop = FALSE]) / (attr(table, "totals") %||% row_totals(table))
  )
  list(
    table = rep(name, length(share)),
    sample = rep(rownames(table), length(taxa)),
    taxon = rep(taxa, each = nrow(table)),
    share = share,
    root = sqrt(share)
  )
}

# Round shares, spread evenly over a square-root axis.
root_breaks <- function(limits) sqrt(c(0, round_down(max(limits)^2) * c(0.1, 0.5, 1)))

# The largest of 1, 2, 5, 10 and so on, in any decade, that is not over `x`.
round_down <- function(x) {
  steps <- 10^floor(log10(x)) * c(1, 2, 5)
  max(steps[1], steps[steps <= x])
}

percent_labels <- function(share) ifelse(is.na(share), NA, percent(share))

plot_shares_by_group <- function(shares, variable) {
  several <- nlevels(shares$table) > 1
  dodge <- 0.8
  groups <- nlevels(shares$trait)
  angle <- if ((if (several) nlevels(shares$table) else groups) > 2) 30 else 0
  mapping <- aes_columns(x = if (several) "table" else "trait", y = "root", colour = "trait")
  ggplot2::ggplot(shares, mapping) +
    ggplot2::geom_point(
      position = ggplot2::position_jitterdodge(if (several) 0.25 else 0.5, 0, dodge, seed = 1),
      size = 0.9,
      alpha = 0.35,
      shape = 16,
      show.legend = FALSE
    ) +
    ggplot2::geom_boxplot(
      position = ggplot2::position_dodge(dodge),
      width = 0.65,
      fill = NA,
      outlier.shape = NA,
      linewidth = 0.4,
      show.legend = several
    ) +
    ggplot2::scale_colour_manual(variable, values = plot_palette(groups)) +
    ggplot2::scale_x_discrete(drop = FALSE, guide = ggplot2::guide_axis(angle = angle)) +
    ggplot2::labs(x = if (!several) variable)
}

# The line may bend if the variable has several `columns`, as a spline has.
plot_shares_along <- function(shares, variable, columns) {
  tables <- levels(shares$table)
  values <- tapply(shares$trait, shares$table, \(x) length(unique(x)))
  degree <- min(columns, 3, values - 1, na.rm = TRUE)
  line <- if (degree > 1) y ~ stats::poly(x, degree) else y ~ x
  ggplot2::ggplot(shares, aes_columns(x = "trait", y = "root", colour = "table")) +
    ggplot2::geom_point(size = 1, alpha = 0.45, shape = 16) +
    ggplot2::geom_smooth(method = "lm", formula = line, se = FALSE, linewidth = 0.6) +
    ggplot2::scale_colour_manual(
      NULL,
      values = stats::setNames(plot_palette(length(tables)), tables),
      guide = if (length(tables) > 1) "legend" else "none"
    ) +
    ggplot2::labs(x = variable)
}

#' Plot how well two tables agree on the same samples
#'
#' Sets each taxon's relative abundance in one table against that in another, as Figure 2 of the
#' Com-2seq paper does. Shares are taken among the taxa that both list, in the samples that both
#' have. Points on the dashed diagonal agree. A fitted line that is steeper or flatter shows that
#' one platform favours the taxon, which the tests allow for. Scatter about it is noise.
#'
#' @param x The result of a test of several tables, or a named list of tables.
#' @param taxa The names of the taxa to show. By default they are the most abundant.
#' @param n How many taxa to choose by default.
#' @param tables The names of the two tables to compare. By default they are the first two.
#' @return A ggplot, with a panel for each taxon that shows Pearson's correlation.
#' @family plots of differential abundance
#' @examples
#' plot_agreement(example_study[c("amplicon", "shotgun")], n = 6)
#' @export
plot_agreement <- function(x, taxa = NULL, n = 12, tables = NULL) {
  check_number(n, "n", 1, whole = TRUE)
  pair <- shared_shares(choose_two_tables(tables_of(x), tables))
  shared <- colnames(pair[[1]])
  taxa <- if (is.null(taxa)) {
    utils::head(shared[order(-column_totals(pair[[1]]) - column_totals(pair[[2]]))], n)
  } else {
    find_taxa(taxa, shared, "both tables list")
  }
  a <- as.matrix(pair[[1]][, taxa, drop = FALSE])
  b <- as.matrix(pair[[2]][, taxa, drop = FALSE])
  taxon <- taxon_factor(taxa, taxa)
  points <- data.frame(taxon = rep(taxon, each = nrow(a)), x = as.vector(a), y = as.vector(b))
  panels <- data.frame(taxon, agreement_lines(a, b))

  ggplot2::ggplot(points, aes_columns(x = "x", y = "y")) +
    # Both axes of a panel get the same range, so that the diagonal is at 45 degrees.
    ggplot2::geom_blank(aes_columns(x = "top", y = "top"), panels) +
    ggplot2::expand_limits(x = 0, y = 0) +
    ggplot2::geom_abline(colour = plot_colours[["vermilion"]], linetype = "dashed") +
    ggplot2::geom_point(colour = plot_colours[["blue"]], size = 1, alpha = 0.5, shape = 16) +
    ggplot2::geom_abline(
      aes_columns(slope = "slope", intercept = "intercept"),
      panels,
      linewidth = 0.4,
      na.rm = TRUE
    ) +
    ggplot2::facet_wrap(
      "taxon",
      scales = "free",
      labeller = ggplot2::as_labeller(
        stats::setNames(paste0(in_lines(levels(taxon)), "\n", panels$label), taxon)
      )
    ) +
    ggplot2::scale_x_continuous(
      labels = percent_labels,
      breaks = few_breaks,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::scale_y_continuous(labels = percent_labels, breaks = few_breaks) +
    ggplot2::labs(
      x = paste("Relative abundance in", names(pair)[1]),
      y = paste("Relative abundance in", names(pair)[2])
    ) +
    plot_theme() +
    ggplot2::theme(aspect.ratio = 1, strip.text = ggplot2::element_text(face = "italic"))
}

few_breaks <- function(limits) round_down(max(limits) / 1.5) * 0:3

# The tables of a result, or those that the user gives, under common names.
tables_of <- function(x) {
  tables <- if (inherits(x, "combiseq_abundance")) {
    measured_study(x$analysis)$tables
  } else {
    prepare_study(x, NULL, list(), verbose = FALSE)$tables
  }
  if (length(tables) < 2) {
    abort_combiseq("{.arg x} has one table, and this plot compares several.")
  }
  tables
}

choose_two_tables <- function(tables, names) {
  names <- names %||% names(tables)[1:2]
  if (length(names) != 2 || length(intersect(names, names(tables))) != 2) {
    abort_combiseq("{.arg tables} must name two of {first_few(names(tables))}.")
  }
  tables[as.character(names)]
}

shared_shares <- function(pair) {
  taxa <- Reduce(intersect, lapply(pair, colnames))
  pair <- lapply(pair, \(x) x[, taxa, drop = FALSE])
  samples <- Reduce(intersect, lapply(pair, \(x) rownames(x)[row_totals(x) > 0]))
  if (length(samples) == 0) {
    abort_combiseq("{.arg {names(pair)}} have no sample in common, so there is nothing to compare.")
  }
  lapply(pair, \(x) x[samples, , drop = FALSE] / row_totals(x)[samples])
}

# For each column, the least-squares line of `b` on `a`, their correlation, and their largest value.
agreement_lines <- function(a, b) {
  da <- scale(a, scale = FALSE)
  db <- scale(b, scale = FALSE)
  slope <- colSums(da * db) / colSums(da^2)
  r <- slope * sqrt(colSums(da^2) / colSums(db^2))
  list2DF(lapply(
    list(
      slope = slope,
      intercept = colMeans(b) - slope * colMeans(a),
      top = apply(rbind(a, b), 2, max),
      label = ifelse(is.finite(r), sprintf("r = %.2f", r), "r undefined")
    ),
    unname
  ))
}
