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

test_that("correlations are those of the standard values, in either model", {
  for (scaleViews in c(FALSE, TRUE)) {
    own <- ordinate(study$views, confounders = study$sheet[3], scaleViews = scaleViews)
    expected <- lapply(c("a", "b"), \(view) cor(plain_standard(own, view), own$latentVars))
    expect_equal(tidy(own, "loadings")$correlation, unlist(expected), tolerance = 1e-6)
  }
})

test_that("a feature's unit does not make it a driver", {
  before <- scaled(study$views)
  correlations <- feature_correlations(before)$b
  idle <- names(which.min(colSums(correlations^2)))
  study$views$b[, idle] <- 1000 * study$views$b[, idle]
  after <- scaled(study$views)
  expect_identical(names(which.max(colSums(after$paramEsts$b^2))), idle)
  expect_false(idle %in% plot(after, returnCoords = TRUE)$featureData$b$featNames)
  expect_no_match(unlist(summary(after)$features[3:4]), idle)
})
