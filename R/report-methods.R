# The methods paragraph of a test of differential abundance. It says only what the result records.

own_method <- "The score test is the combiseq package's own, and has not yet been peer-reviewed."

abundance_methods <- function(x) {
  # Pairs are tested with the taxa and the model of the whole.
  wholes <- unname(lapply(result_sections(x), `[[`, "analysis"))
  tested <- unname(analyses_of(x))
  is_score <- x$analysis$method == "score"
  c(
    design_sentences(x, wholes),
    filter_sentence(wholes, is_score),
    if (is_score) score_sentences(tested) else published_sentences(tested),
    cluster_sentences(tested, is_score),
    fdr_sentence(x, is_score)
  )
}

# The distinct values that `f` gives for any of `analyses`.
across <- function(analyses, f) unique(unlist(lapply(analyses, f), use.names = FALSE))

# "12", or "12 to 15".
span_of <- function(x, format = big_number) paste(unique(format(range(x))), collapse = " to ")

has_many_levels <- function(analysis) length(factor_columns(analysis$design)) > 0

design_sentences <- function(x, analyses) {
  study <- measured_study(analyses[[1]])
  traits <- across(analyses, \(analysis) variable_labels(names(analysis$study$trait), study))
  terms <- if (is.null(x[["by.term"]])) traits else unique(variable_label(names(x$by.term)))
  # Terms are among each other's confounders. What all are adjusted for was not tested.
  adjusted <- Reduce(intersect, lapply(analyses, \(analysis) names(analysis$study$confounders)))
  ranks <- across(analyses, \(analysis) analysis[["rank"]])
  is_one_term <- length(across(analyses, \(analysis) toString(names(analysis$study$trait)))) == 1
  c(
    paste0(
      "We tested which taxa are associated with ",
      in_words(terms),
      if (is.null(x[["by.term"]]) && length(terms) > 1) " (jointly)",
      " in ",
      span_of(across(analyses, \(analysis) length(analysis$study$samples))),
      " samples",
      if (length(study$tables) > 1) {
        sprintf(" of %d tables (%s)", length(study$tables), toString(names(study$tables)))
      },
      if (length(ranks) > 0) paste(", at the ranks", in_words(ranks)),
      if (length(adjusted) > 0) {
        paste(", adjusting for", in_words(variable_labels(adjusted, study)))
      },
      "."
    ),
    if (!is_one_term) "Each term was adjusted for the other terms that do not contain it.",
    if (any(grepl("^risk in .*Surv[(]", traits))) {
      "Survival entered as the martingale residuals of a Cox model on the other variables."
    },
    if (any(endsWith(traits, " (trend)"))) "An ordered factor was tested for a linear trend.",
    if (is.null(x$contrasts) && any(across(analyses, has_many_levels))) {
      "A factor's levels were tested jointly, and their effects are against the first level."
    },
    if (!is.null(x$contrasts)) {
      sprintf(
        "We compared %s of groups, each on its own samples.",
        number_of(length(x$contrasts), "pair")
      )
    },
    dropped_sentences(x)
  )
}

# A term or a rank may lose samples of its own.
dropped_sentences <- function(x) {
  sections <- result_sections(x)
  dropped <- lapply(sections, \(section) measured_study(section$analysis)$dropped)
  is_joint <- length(measured_study(x$analysis)$tables) > 1
  texts <- lapply(dropped, dropped_text, is_joint)
  common <- Reduce(intersect, texts)
  own <- \(text, label) sprintf("For %s, we left out %s.", label, in_words(setdiff(text, common)))
  c(left_out_sentence(common), unlist(Map(own, texts, section_labels(sections)), use.names = FALSE))
}

# With several tables, a sample may be left out of one and stay in another.
dropped_text <- function(dropped, is_joint) {
  dropped$reason <- plain_reason(dropped$reason)
  if (!is_joint) {
    return(describe_dropped(dropped))
  }
  by_table <- split(dropped, in_order(dropped$table))
  describe <- \(rows, name) sprintf("%s (from %s)", describe_dropped(rows), name)
  unlist(Map(describe, by_table, names(by_table)), use.names = FALSE)
}

left_out_sentence <- function(texts) sprintf("We left out %s.", in_words(texts))

filter_sentence <- function(analyses, is_score) {
  least <- \(x) (if (is_score) score_prevalence else least_prevalence)(x$study, x$settings)
  shares <- span_of(across(analyses, least), percent)
  counts <- across(analyses, \(x) max(ceiling(signif(least(x) * length(x$study$samples), 12)), 1))
  first <- analyses[[1]]
  rule <- if (length(first$study$tables) == 1) {
    sprintf("%s of the samples (%s)", span_of(counts), shares)
  } else {
    together <- if (is.null(first$parts)) ", or of the tables together"
    paste0(shares, " of the samples of some table", together)
  }
  tested <- if (is.null(first[["rank"]])) {
    span_of(across(analyses, \(x) length(x$taxa)))
  } else {
    in_words(across(analyses, \(x) sprintf("%s (%s)", big_number(length(x$taxa)), x$rank)))
  }
  sprintf("Taxa were kept if present in at least %s, and %s were tested.", rule, tested)
}

score_sentences <- function(analyses) {
  first <- analyses[[1]]
  c(
    "We used a score test, which gives each taxon a bounded score for its abundance and one for its
     prevalence in each sample, as if sequencing depth did not differ with the trait.",
    own_method,
    if (length(first$study$tables) > 1) {
      paste0(
        "Each table had its own bias for each taxon and all shared one effect, as in Com-2seq ",
        cite_work("Com2seq"),
        "."
      )
    },
    if (against_kind(first$study, first$settings) == "load") {
      "Shares of reads were scaled by each sample's total load."
    },
    effect_meaning(first),
    "Their 95% intervals hold the effects that the test accepts.",
    score_p_sentence(analyses)
  )
}

score_p_sentence <- function(analyses) {
  is_small <- across(analyses, \(analysis) analysis[["is.small"]])
  if (length(is_small) == 0) {
    return("P-values came from permutations, and beyond their reach from a saddlepoint.")
  }
  ways <- c(
    if (!all(is_small)) "a saddlepoint approximation",
    if (any(is_small)) "the pooled relabellings of all taxa"
  )
  sprintf(
    "P-values held the scores fixed and drew the trait again given the covariates, by %s.",
    paste(ways, collapse = " or, with few samples, ")
  )
}

published_sentences <- function(analyses) {
  first <- analyses[[1]]
  settings <- first$settings
  references <- across(analyses, \(analysis) analysis$reference)
  c(
    published_model(first),
    sprintf(
      "The reference %s %s.",
      if (length(references) > 1) "taxa were" else "taxon was",
      in_words(references)
    ),
    effect_meaning(first),
    if (!isFALSE(settings$jackknife)) "Their 95% intervals came from a jackknife.",
    if (settings$permute) {
      sprintf(
        "P-values came from %s%s permutations (seed %d).",
        if (headline(first)$name == "wald") "a Wald test calibrated by " else "",
        span_of(across(analyses, \(analysis) analysis$permutations)),
        as.integer(settings$seed)
      )
    } else {
      "P-values came from a large-sample test with jackknife variances, and no permutations."
    },
    safeguard_sentences(analyses)
  )
}

published_model <- function(analysis) {
  locom <- paste("LOCOM", cite_work("locom"))
  regression <- "which compares each taxon with a reference taxon by logistic regression"
  switch(
    analysis$method,
    locom = sprintf("We used %s, %s.", locom, regression),
    locom2 = sprintf(
      "We used LOCOM2 %s, a preprint, %s on shares.",
      cite_work("locom2"),
      regression
    ),
    Com2seq = ,
    com_seq = c(
      sprintf("We used Com-2seq %s, %s in all tables together.", cite_work("Com2seq"), regression),
      if (headline(analysis)$name == "omnibus") {
        "We report the omnibus test, which joins two weightings of the samples: by their reads, and
         equal. Each taxon's effect is from the weighting with the smaller p-value."
      } else if (any(analysis$study$relative)) {
        "Samples were weighted equally, since a table held relative abundances."
      }
    ),
    com_p = c(
      sprintf(
        "We used Com-p %s: each table was tested by %s, %s.",
        cite_work("Com2seq"),
        locom,
        regression
      ),
      sprintf(
        "A taxon's p-values were joined by the Cauchy combination test %s,",
        cite_work("cauchy")
      ),
      "and its effect is that in the table with the smallest one."
    ),
    com_count = sprintf(
      "We used Com-count %s: the tables' %s were added up and tested by %s, %s.",
      cite_work("Com2seq"),
      if (any(analysis$study$relative)) "shares" else "counts",
      locom,
      regression
    )
  )
}

# Results from before the setting `safeguards` have none, and had no safeguard but that for depth.
safeguard_sentences <- function(analyses) {
  settings <- analyses[[1]]$settings
  thinned <- across(analyses, \(analysis) names(analysis$depth))
  has_levels <- any(across(analyses, has_many_levels))
  is_guarded <- isTRUE(settings$safeguards)
  changes <- c(
    if (length(thinned) > 0) {
      sprintf(
        "the deeper samples of %s were thinned (seed %d), as depth differed with the trait",
        in_words(thinned),
        as.integer(settings$seed)
      )
    },
    describe_guards(analyses),
    if (is_guarded && has_levels) "a factor's test does not depend on the order of its levels",
    if (is_guarded && settings$model == "locom2") {
      c(
        "the penalty for a rare taxon is held to that taxon's scale",
        if (settings$permute) "small Wald p-values are counted among the permutations"
      )
    }
  )
  if (length(changes) > 0) {
    sprintf(
      "Safeguards that the package adds to the published method acted: %s.",
      paste(changes, collapse = "; ")
    )
  } else if (isFALSE(settings$safeguards)) {
    "The package's safeguards were turned off."
  }
}

cluster_sentences <- function(analyses, is_score) {
  study <- analyses[[1]]$study
  ways <- c(
    between = if (is_score) {
      "between clusters by permuting whole clusters, with their reads added up"
    } else {
      "between clusters by permuting whole clusters"
    },
    within = paste0(
      "within clusters by changing the signs of whole clusters",
      if (length(across(analyses, \(analysis) analysis[["shuffles"]])) > 0) {
        " and by shuffling within them, taking the larger p-value"
      }
    )
  )
  is_permuted <- !isFALSE(analyses[[1]]$settings$permute)
  spare <- across(analyses, \(analysis) analysis[["spare"]])
  c(
    if (!is.null(study$strata)) {
      sprintf("Samples were compared only within each of %s.", describe_strata(study))
    },
    if (!is.null(study$cluster)) {
      compared <- across(analyses, cluster_comparison)
      sprintf(
        "The samples came from %s clusters, such as subjects, and were compared %s.",
        span_of(across(analyses, \(analysis) nlevels(analysis$study$cluster))),
        paste(if (is_permuted) ways[compared] else paste(compared, "clusters"), collapse = ", and ")
      )
    },
    if (length(spare) > 0) {
      sprintf(
        "Clusters with more samples show more taxa, so %s went unused to even that out.",
        number_of(length(spare), "sample")
      )
    }
  )
}

fdr_sentence <- function(x, is_score) {
  has_ranks <- !is.null(x$analysis[["rank"]])
  paste0(
    "Taxa were detected at a false discovery rate of ",
    percent(x$analysis$settings$fdr.nominal),
    if (length(unique(names(x[["by.term"]]))) > 1) " for each term",
    if (has_ranks) " over all ranks",
    if (!is.null(x$contrasts)) " over all pairs",
    ", by the Benjamini-Hochberg procedure ",
    cite_work("fdr"),
    if (is_score) " with weights that each taxon learns from the other taxa",
    "."
  )
}
