# The methods paragraph of a test of differential abundance. It says only what the result records.

own_method <- "The score test is the combiseq package's own, and has not yet been peer-reviewed."

abundance_methods <- function(x) {
  x <- upgraded(x)
  # Pairs are tested with the taxa and the model of the whole.
  wholes <- unname(lapply(result_sections(x), `[[`, "analysis"))
  tested <- unname(analyses_of(x))
  wording <- method_of(x$analysis)$wording(tested)
  c(
    design_sentences(x, wholes),
    filter_sentence(wholes),
    wording$model,
    measure_sentences(x),
    cluster_sentences(tested, wording),
    fdr_sentence(x, wording$weights)
  )
}

# The distinct values that `f` gives for any of `analyses`.
across <- function(analyses, f) unique(unlist(lapply(analyses, f), use.names = FALSE))

# "12", or "12 to 15".
span_of <- function(x, format = big_number) paste(unique(format(range(x))), collapse = " to ")

has_many_levels <- function(analysis) length(factor_columns(analysis$design)) > 0

design_sentences <- function(x, analyses) {
  study <- measured_study(analyses[[1]])
  terms <- across(analyses, \(x) {
    if (is.null(x$study[["term"]])) {
      variable_labels(names(x$study$trait), study)
    } else {
      term_name(x$study)
    }
  })
  codings <- across(analyses, \(analysis) analysis$study[["coding"]])
  # Terms are among each other's confounders. What all are adjusted for was not tested.
  adjusted <- Reduce(intersect, lapply(analyses, \(analysis) names(analysis$study$confounders)))
  ranks <- across(analyses, \(analysis) analysis[["rank"]])
  is_one_term <- length(across(analyses, \(analysis) toString(names(analysis$study$trait)))) == 1
  c(
    paste0(
      "We tested which taxa are associated with ",
      in_words(terms),
      if (!has_sections(x) && length(terms) > 1) " (jointly)",
      " in ",
      span_of(across(analyses, used_samples)),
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
    if ("survival" %in% codings) {
      "Survival entered as the martingale residuals of a Cox model on the other variables."
    },
    if ("trend" %in% codings) "An ordered factor was tested for a linear trend.",
    if (!x$is.pairwise && any(across(analyses, has_many_levels))) {
      "A factor's levels were tested jointly, and each against the first level."
    },
    if (x$is.pairwise) {
      sprintf(
        "We compared %s of groups, each on its own samples.",
        number_of(length(x$analyses), "pair")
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

filter_sentence <- function(analyses) {
  least <- \(x) method_of(x)$prevalence(x$study, x$settings)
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

score_wording <- function(analyses) {
  first <- analyses[[1]]
  is_old <- is_outdated(first)
  list(
    model = c(
      "We used a score test, which gives each taxon a bounded score for its abundance and one for
       its prevalence in each sample, as if sequencing depth did not differ with the trait.",
      own_method,
      if (length(first$study$tables) > 1) {
        sprintf(
          "Each table had its own bias for each taxon and all shared one effect, as in
           Com-2seq %s.",
          cite_work("Com2seq")
        )
      },
      if (is_old) outdated_score_sentences(first) else score_sentences(analyses)
    ),
    between = if (is_old) {
      "by permuting whole clusters, with their reads added up"
    } else {
      "with each cluster's reads added up"
    },
    within = if (is_old) flips_words(FALSE) else flips_words(TRUE),
    weights = if (weighs_taxa(first$settings)) {
      "with weights that each taxon learns from the other taxa"
    }
  )
}

score_sentences <- function(analyses) {
  is_small <- across(analyses, \(analysis) analysis$is.small)
  ways <- c(
    if (!all(is_small)) "a saddlepoint approximation",
    if (any(is_small)) "the pooled relabellings of all taxa"
  )
  c(
    sprintf(
      "P-values held the scores fixed and drew the trait again given the covariates, by %s.",
      paste(ways, collapse = " or, with few samples, ")
    ),
    if (anyNA(across(analyses, \(x) if (is.null(x$study[["is.product"]])) x$design$terms$level))) {
      "A numeric trait was tested by its values and its ranks together, with wild values pulled in."
    },
    sprintf(
      "The fold change and the difference in presence each have a %s from their own score.",
      interval_name(analyses[[1]])
    ),
    if (any(across(analyses, has_margin))) {
      "Where the share of unchanged taxa left the baseline in doubt, a taxon had to differ from each
       of a range of baselines between the total and the typical taxon, which its interval spans."
    },
    if (any(across(analyses, \(analysis) analysis$permutations) > 0)) {
      sprintf(
        "Only the overall test used random draws (seed %d).",
        as.integer(analyses[[1]]$settings$seed)
      )
    }
  )
}

outdated_score_sentences <- function(analysis) {
  sprintf(
    "This result is from a version of combiseq up to 0.2.0, in which p-values came from permutations
     (seed %d), and beyond their reach from a saddlepoint approximation.",
    as.integer(analysis$settings$seed)
  )
}

flips_words <- function(also_shuffles) {
  paste0(
    "by changing the signs of whole clusters",
    if (also_shuffles) " and by shuffling within them, taking the larger p-value"
  )
}

published_wording <- function(analyses) {
  c(
    list(model = published_sentences(analyses)),
    if (analyses[[1]]$settings$permute) {
      shuffles <- across(analyses, \(analysis) analysis[["shuffles"]])
      list(between = "by permuting whole clusters", within = flips_words(length(shuffles) > 0))
    }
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
    if (!isFALSE(settings$jackknife)) {
      sprintf("The %ss came from a jackknife.", interval_name(first))
    },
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
    if (any(across(analyses, \(analysis) nrow(analysis$design$terms)) > 1)) {
      "A single comparison had the jackknife's p-value, and was detected only where the joint
       test was."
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

cluster_sentences <- function(analyses, wording) {
  study <- analyses[[1]]$study
  names <- study[["clustered.by"]]
  unused <- length(across(analyses, unused_samples))
  c(
    if (!is.null(study$strata)) {
      sprintf("Samples were compared only within each of %s.", describe_strata(study))
    },
    if (!is.null(study$cluster)) {
      how <- \(way) paste(c(cluster_words(way, names), wording[[way]]), collapse = " ")
      sprintf(
        "We allowed for %s, and compared samples %s.",
        describe_clusters(across(analyses, \(analysis) nlevels(analysis$study$cluster)), names),
        paste(vapply(across(analyses, cluster_comparison), how, ""), collapse = ", and ")
      )
    },
    if (unused > 0) {
      sprintf(
        "%s took no part in a test, since the trait followed from the covariates there, or to even
         out the numbers of samples in clusters.",
        number_of(unused, "sample")
      )
    }
  )
}

fdr_sentence <- function(x, weights) {
  paste0(
    "Taxa were detected at a false discovery rate of ",
    percent(x$analysis$settings$fdr.nominal),
    if (has_sections(x) && length(unique(names(x$analyses))) > 1) " for each term",
    if (!is.null(x$analysis[["rank"]])) " over all ranks",
    if (x$is.pairwise) " over all pairs",
    ", by the Benjamini-Hochberg procedure ",
    paste(c(cite_work("fdr"), weights), collapse = " "),
    "."
  )
}
