study <- planted()
views <- list(a = cbind(study$views$a, zero = 0), b = study$views$b[-1, ])
fit <- ordinate(views, 2, study$sheet[1:2], confounders = study$sheet[3], allowMissingness = TRUE)

test_that("tidy(), glance() and vegan's scores() hold the estimates", {
  expect_identical(subset(tidy(fit), dimension == 2)$score, unname(fit$latentVars[, 2]))
  loadings <- tidy(fit, "loadings")
  expect_identical(subset(loadings, feature == "b07")$loading, unname(fit$paramEsts$b[, "b07"]))
  expect_identical(tidy(fit, "gradients")$term[1:4], rownames(fit$alphas))
  expect_identical(tidy(fit, "contributions"), fit$contributions)
  expect_error(tidy(ordinate(study$views), "gradients"), "no `covariates`")
  expect_identical(
    glance(fit)[1:4],
    list2DF(list(
      samples = 40L,
      views = 2L,
      features = 120L,
      dimensions = 2L
    ))
  )
  skip_if_not_installed("vegan")
  expect_identical(vegan::scores(fit), fit$latentVars)
  both <- vegan::scores(fit, choices = 2, display = c("bp", "b", "species"))
  expect_identical(both$b, t(fit$paramEsts$b)[, 2, drop = FALSE])
  expect_identical(sapply(both, nrow), c(bp = 4L, b = 40L, species = 120L))
})
