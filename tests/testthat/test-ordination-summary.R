study <- planted()
views <- list(a = cbind(study$views$a, zero = 0), b = study$views$b[-1, ])
fit <- ordinate(views, 2, study$sheet[1:2], confounders = study$sheet[3], allowMissingness = TRUE)

test_that("print() and summary() say what was fitted, filtered and found", {
  text <- capture_output(print(fit))
  for (fact in c(
    "Constrained ordination of 40 samples in 2 dimensions",
    "Covariates: first, site",
    "b: 40 features, Gaussian, in 39 samples, adjusted for noise",
    "1 feature of `a` (rare)",
    "Dim2 converged",
    sprintf("%.1f%%", 100 * unlist(fit$contributions[4, 3:4]))
  )) {
    expect_match(text, fact, fixed = TRUE)
  }
  summary <- summary(fit, featNum = 1)
  expect_identical(summary$features$positive[4], names(which.max(feature_correlations(fit)$b[2, ])))
  expect_output(print(summary), "Gradients:.*sitez.*Features at the ends")
})

test_that("no method is registered for the class that the package 'combi' owns", {
  expect_false("combi" %in% getNamespaceInfo("combiseq", "S3methods")[, 2])
})
