#' Test each covariate of a constrained ordination
#'
#' A marginal permutation test, like `anova(by = "margin")` in 'vegan'. Each covariate is adjusted
#' for the other covariates and the confounders, and its residuals are shuffled. The statistic is a
#' log-likelihood ratio, for whether the views' standardised features follow those residuals.
#' The test depends neither on the views' units, nor on `scaleViews`, nor on the number of
#' dimensions.
#'
#' If subjects were sampled more than once, give them as `cluster`. A covariate that differs mostly
#' between clusters, such as a treatment arm, is then shuffled between whole clusters. One that
#' differs mostly within them, such as time, is compared within them, and whole clusters change
#' sign. If it is unbalanced or skewed there, such as one flare among a subject's visits, it is also
#' shuffled within each cluster, and the p-value is the larger of the two.
#'
#' @param object A result of [combi()] with `covariates`.
#' @param ... Not used.
#' @param permutations The number of permutations.
#' @param strata Groups within which samples are shuffled, such as sites or batches: a vector along
#'   the samples or named by them, or a formula. A covariate that is constant in each stratum cannot
#'   be tested in this way.
#' @param cluster Groups of samples that are not independent, such as subjects or cages, given as
#'   `strata` are.
#' @param sampleData A sample sheet in which to evaluate formulas. By default, the covariates.
#' @inheritParams crossValidate
#' @return An `anova` table with a row for each covariate: `Df`, `Statistic` and `Pr(>Stat)`. A
#'   covariate that the others or the strata determine has `NA`.
#' @examples
#' fit <- combi(example_study[c("amplicon", "metabolome")], covariates = example_study$samples)
#' anova(fit, permutations = 199, seed = 1)
#' @export
anova.combiseq_ordination <- function(
  object,
  ...,
  permutations = 999,
  strata = NULL,
  sampleData = NULL,
  seed = NULL,
  n.cores = NULL,
  cluster = NULL
) {
  if (...length() > 0) {
    abort_combiseq(
      "{.fn anova} tests the covariates of one fit, each given the others. It takes
       {.arg permutations}, {.arg strata}, {.arg cluster}, {.arg sampleData}, {.arg seed} and
       {.arg n.cores}, by name."
    )
  }
  gradients_of(object)
  shuffles <- shuffle_request(object, permutations, strata, cluster, sampleData, seed)
  request <- c(shuffles, ordination_request(object))
  control <- job_control(n.cores, "Permuting")
  tests <- from_core(.Call(wrap__test_covariates, request, control), \(error) {
    if (error$kind == "cluster") {
      abort_combiseq(c(
        "Whole clusters must be shuffled, but some lie in more than one stratum.",
        x = "Samples: {first_few(rownames(object$latentVars)[error$index])}.",
        i = "Give the strata to {.fn combi} as {.arg confounders} instead."
      ))
    }
  })
  tests <- do.call(rbind, tests)
  terms <- names(object$codings$covariates)
  table <- as.data.frame(tests[, 1:3, drop = FALSE], row.names = terms)
  names(table) <- c("Df", "Statistic", "Pr(>Stat)")
  first <- match(shuffles$strata, shuffles$strata)
  unmoved <- vapply(object$covariates[terms], \(x) all(x == x[first]), TRUE)
  table[unmoved, 3] <- NA
  tested <- !is.na(table[[3]])
  if (!all(tested)) {
    warn_combiseq(
      "There is no test of {first_few(terms[!tested])}, which the other variables or the
       strata determine."
    )
  }
  heading <- c(
    "Permutation test of each covariate, given the others",
    sprintf(
      "%s%s (seed %d)",
      number_of(as.integer(permutations), "permutation"),
      if (!is.null(strata)) " within strata" else "",
      shuffles$seed
    ),
    if (!is.null(cluster)) {
      sides <- split(terms[tested], c("between", "within")[1 + tests[tested, 4]])
      clusters <- number_of(max(shuffles$clusters), "cluster")
      sprintf("Compared %s the %s: %s", names(sides), clusters, vapply(sides, toString, ""))
    },
    ""
  )
  structure(table, heading = heading, format.version = 1L, class = c("anova", "data.frame"))
}

#' Test whether two views share structure
#'
#' Each view is ordinated by itself, with the fit's settings and confounders but no covariates. The
#' statistic is the RV coefficient between the two sets of scores, on the samples that both views
#' have. It runs from 0 to 1. The samples of one view are shuffled. With `cluster`, the p-value is
#' the larger of two: that view's scores change sign in whole clusters, or they are shuffled within
#' clusters while clusters of like size exchange their means. Anything that moves both views counts
#' as shared, such as age, unless it is among the fit's `confounders`.
#'
#' @param modelObj A result of [combi()] with two views or more.
#' @param views The views to compare, by name or number. Each pair of them is tested.
#' @param M The number of dimensions in which each view is ordinated.
#' @inheritParams anova.combiseq_ordination
#' @return A data frame with a row for each pair: `view1`, `view2`, the number of `samples`, the
#'   `RV` coefficient and its `p.value`.
#' @examples
#' fit <- combi(example_study[c("amplicon", "metabolome")])
#' testSharedStructure(fit, seed = 1)
#' @export
testSharedStructure <- function(
  modelObj,
  views = names(modelObj$data),
  M = ncol(modelObj$latentVars),
  permutations = 999,
  strata = NULL,
  sampleData = NULL,
  seed = NULL,
  n.cores = NULL,
  cluster = NULL
) {
  views <- unique(pick_names(names(check_ordination(modelObj, "modelObj")$data), views, "views"))
  if (length(views) < 2) {
    abort_combiseq("It takes two views to share structure.")
  }
  shuffles <- shuffle_request(modelObj, permutations, strata, cluster, sampleData, seed)
  control <- job_control(n.cores, "Permuting")
  scores <- lapply(stats::setNames(nm = views), single_view_scores, modelObj, M, control)
  pairs <- utils::combn(views, 2)
  tests <- apply(pairs, 2, \(pair) {
    shared <- intersect(rownames(scores[[pair[1]]]), rownames(scores[[pair[2]]]))
    if (length(shared) < 4) {
      return(c(length(shared), NA, NA))
    }
    rows <- lapply(scores[pair], \(own) own[shared, , drop = FALSE])
    along <- match(shared, rownames(modelObj$latentVars))
    shuffles[c("strata", "clusters")] <- lapply(shuffles[c("strata", "clusters")], `[`, along)
    request <- c(shuffles, list(first = rows[[1]], second = rows[[2]]))
    c(length(shared), from_core(.Call(wrap__test_rv, request, control))[-1])
  })
  result <- data.frame(
    view1 = pairs[1, ],
    view2 = pairs[2, ],
    samples = as.integer(tests[1, ]),
    RV = tests[2, ],
    p.value = tests[3, ]
  )
  structure(result, seed = shuffles$seed, format.version = 1L)
}

single_view_scores <- function(label, fit, dimensions, control) {
  view <- ordination_request(fit)$views[[match(label, names(fit$data))]]
  rows <- has_values(view$values, fit$compositional[[label]])
  view$values <- take_samples(view$values, rows)
  view$confounders <- view$confounders[rows, , drop = FALSE]
  room <- sum(rows) - max(1, ncol(view$confounders)) - 1
  dimensions <- min(check_number(dimensions, "M", min = 1, whole = TRUE), max(room, 1))
  request <- ordination_request(fit, views = list(view), design = NULL, M = dimensions)
  scores <- from_core(.Call(wrap__ordinate, request, control))$scores
  if (!is.null(scores)) `rownames<-`(scores, rownames(view$values))
}

shuffle_request <- function(fit, permutations, strata, cluster, sampleData, seed) {
  list(
    permutations = check_number(permutations, "permutations", min = 1, max = 1e9, whole = TRUE),
    strata = sample_groups(fit, strata, "strata", sampleData) %||% rep(1L, nrow(fit$latentVars)),
    clusters = sample_groups(fit, cluster, "cluster", sampleData),
    seed = check_seed(seed)
  )
}
