# The tests on the scoreboard.
#
# A method takes a data set of designs.R and a false discovery rate. It gives each taxon's `q` value
# and an `effect` of the right sign, by name, and the `global` p-value if it has one. It gives NULL
# for a design that it does not take. The rivals run if their packages are installed.

# Ours ---------------------------------------------------------------------------------------------

run_ours <- function(study, fdr, method = "score", tables = TRUE, ...) {
  suppressWarnings(combiseq::test_abundance(
    study$tables[tables],
    ~trait,
    study$samples,
    adjust = study$adjust,
    cluster = study$cluster,
    strata = study$strata,
    fdr = fdr,
    method = method,
    n.cores = 1,
    verbose = FALSE,
    control = list(...)
  ))
}

# Also gives the `rows` of tidy(). Of a trait that varies both within and between subjects, they are
# those of the larger part.
ours <- function(...) {
  function(study, fdr) {
    result <- run_ours(study, fdr, ...)
    rows <- generics::tidy(result)
    rows <- rows[!duplicated(rows$taxon), ]
    c(
      named_columns(rows, rows$taxon, p = "p.value", q = "q.value", effect = "direction"),
      list(global = generics::glance(result)$p.global[1], rows = rows)
    )
  }
}

# The score test without its effects, for data sets that have none.
score_alone <- function(study, fdr) {
  test <- run_ours(study, fdr, conf.level = NULL)$analysis$tests$score
  list(p = test$p, q = stats::setNames(test$q, seq_along(test$q)), global = test$global)
}

# Rivals -------------------------------------------------------------------------------------------

# `test(x, samples, fixed, subject)` tests one table, and gives `p`, `effect` and perhaps its own
# `q`. It gets the taxa that are present in 10% of samples, under plain names. Several tables'
# p-values are joined as com_p() joins them.
rival <- function(test, takes_clusters = TRUE) {
  function(study, fdr) {
    if (!is.null(study$cluster) && !takes_clusters) {
      return(NULL)
    }
    fixed <- c("trait", all.vars(study$adjust), all.vars(study$strata))
    parts <- lapply(study$tables, \(x) {
      x <- x[, colMeans(x > 0) >= 0.1]
      x <- x[rowSums(x) > 0, ]
      taxa <- stats::setNames(colnames(x), paste0("t", seq_len(ncol(x))))
      colnames(x) <- names(taxa)
      samples <- study$samples[rownames(x), , drop = FALSE]
      utils::capture.output(
        answer <- suppressMessages(suppressWarnings(test(
          x,
          samples,
          fixed,
          all.vars(study$cluster)
        )))
      )
      lapply(answer, \(values) stats::setNames(values[names(taxa)], taxa))
    })
    if (length(parts) == 1) {
      return(utils::modifyList(list(q = stats::p.adjust(parts[[1]]$p, "BH")), parts[[1]]))
    }
    taxa <- unique(unlist(lapply(parts, \(part) names(part$p))))
    p <- sapply(parts, \(part) pmin(pmax(part$p[taxa], 1e-300), 0.99))
    quantiles <- rowMeans(stats::qcauchy(p, lower.tail = FALSE), na.rm = TRUE)
    joined <- stats::setNames(stats::pcauchy(quantiles, lower.tail = FALSE), taxa)
    list(q = stats::p.adjust(joined, "BH"))
  }
}

is_counts <- function(x) all(x == round(x))

random_effect <- function(subject) sprintf("(1 | %s)", subject)

named_columns <- function(rows, names, ...) {
  lapply(list(...), \(column) stats::setNames(rows[[column]], names))
}

# A linear model on the ranks of shares, which is Wilcoxon's test where there are no covariates.
wilcoxon <- function(x, samples, fixed, subject) {
  design <- stats::model.matrix(stats::reformulate(fixed), samples)
  fit <- stats::lm.fit(design, apply(proportions(x, 1), 2, rank))
  variance <- colSums(fit$residuals^2) / fit$df.residual * chol2inv(qr.R(fit$qr))[2, 2]
  t <- fit$coefficients[2, ] / sqrt(variance)
  list(p = 2 * stats::pt(-abs(t), fit$df.residual), effect = t)
}

linda <- function(x, samples, fixed, subject) {
  formula <- paste("~", paste(c(fixed, random_effect(subject)), collapse = " + "))
  type <- if (is_counts(x)) "count" else "proportion"
  x <- if (is_counts(x)) x else proportions(x, 1)
  rows <- MicrobiomeStat::linda(t(x), samples, formula, type, verbose = FALSE)$output$trait
  named_columns(rows, rownames(rows), p = "pvalue", q = "padj", effect = "stat")
}

zicoseq <- function(x, samples, fixed, subject) {
  fit <- GUniFrac::ZicoSeq(
    samples,
    t(if (is_counts(x)) x else proportions(x, 1)),
    "trait",
    if (length(fixed) > 1) fixed[-1],
    feature.dat.type = if (is_counts(x)) "count" else "proportion",
    perm.no = 999,
    verbose = FALSE
  )
  list(p = fit$p.raw, q = fit$p.adj.fdr, effect = fit$coef.list[[1]]["trait", ])
}

# Its joint test of abundance and prevalence, with depth as a covariate.
maaslin3 <- function(x, samples, fixed, subject) {
  samples$depth <- rowSums(x)
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  terms <- c(fixed, if (is_counts(x)) "depth", random_effect(subject))
  fit <- maaslin3::maaslin3(
    as.data.frame(x),
    samples,
    folder,
    formula = paste("~", paste(terms, collapse = " + ")),
    plot_summary_plot = FALSE,
    plot_associations = FALSE,
    verbosity = "ERROR"
  )
  rows <- rbind(fit$fit_data_abundance$results, fit$fit_data_prevalence$results)
  rows <- rows[rows$metadata == "trait", ]
  rows <- rows[order(rows$pval_individual), ]
  named_columns(rows, rows$feature, p = "pval_joint", q = "qval_joint", effect = "coef")
}

# Its defaults: Holm's adjustment, and the filter for sensitivity to the pseudocount.
ancombc2 <- function(x, samples, fixed, subject) {
  samples$id <- rownames(samples)
  rows <- ANCOMBC::ancombc2(
    data = t(x),
    meta_data = samples,
    fix_formula = paste(fixed, collapse = " + "),
    rand_formula = if (length(subject) > 0) random_effect(subject),
    verbose = FALSE
  )$res
  rows[!rows$passed_ss_trait, c("p_trait", "q_trait")] <- 1
  named_columns(rows, rows$taxon, p = "p_trait", q = "q_trait", effect = "lfc_trait")
}

# The `package` that each needs, and the data sets with effects that it gets. The last three take
# seconds or minutes for each.
methods <- list(
  score = list(test = ours(), package = "combiseq", runs = 300),
  locom = list(
    test = ours("locom", n.perm.max = 3000, jackknife = FALSE),
    package = "combiseq",
    runs = 30
  ),
  locom2 = list(
    test = ours("locom2", tables = 1, jackknife = FALSE),
    package = "combiseq",
    runs = 30
  ),
  wilcoxon = list(test = rival(wilcoxon, FALSE), package = "stats", runs = 100),
  linda = list(test = rival(linda), package = "MicrobiomeStat", runs = 40),
  zicoseq = list(test = rival(zicoseq, FALSE), package = "GUniFrac", runs = 20),
  maaslin3 = list(test = rival(maaslin3), package = "maaslin3", runs = 20),
  ancombc2 = list(test = rival(ancombc2), package = "ANCOMBC", runs = 20)
)
