study <- planted(n = 80, features = c(a = 200, b = 80))
rows <- function(i) lapply(study$views, \(x) x[i, , drop = FALSE])

test_that("the training samples get their scores back", {
  for (scaleViews in c(FALSE, TRUE)) {
    views <- with_gaps(study$views, 0.1)
    fit <- ordinate(
      views,
      confounders = study$sheet[2:3],
      scaleViews = scaleViews,
      refitTrend = scaleViews,
      allowMissingness = TRUE,
      tol = 1e-5
    )
    reversed <- lapply(views, \(x) x[, rev(colnames(x))])
    placed <- predict(fit, reversed, confounders = study$sheet)
    expect_equal(placed, fit$latentVars, tolerance = 1e-3)
    expect_error(predict(fit, views), "`confounders` must have \"site\" and")
    expect_identical(predict(fit), fit$latentVars)
  }
})

test_that("new samples are placed on the picture's scale, from any of the views", {
  for (scaleViews in c(FALSE, TRUE)) {
    fit <- ordinate(rows(1:60), scaleViews = scaleViews)
    both <- predict(fit, rows(61:80))
    expect_gt(min(cancor(both, study$gradients[61:80, ])$cor), 0.9)
    for (view in c("a", "b")) {
      expect_equal(predict(fit, rows(61:80)[view]), both, tolerance = 0.35)
    }
    expect_equal(predict(fit, rows(70)), both[10, , drop = FALSE], tolerance = 1e-5)
    mixed <- predict(fit, list(a = rows(61:70)$a, b = rows(66:80)$b))
    expect_equal(mixed[6:10, ], both[6:10, ], tolerance = 1e-4)
    expect_equal(mixed[11:20, ], predict(fit, rows(71:80)["b"]), tolerance = 1e-4)
  }
})

test_that("features that new views lack are zero or missing", {
  fit <- ordinate(rows(1:60), scaleViews = TRUE)
  new <- rows(61:80)
  expect_message(short <- predict(fit, list(a = new$a[, -1])), "1 feature, taken as zero")
  new$a[, 1] <- 0
  expect_identical(short, predict(fit, new["a"]))
  new$a[2, ] <- 0
  expect_warning(expect_true(anyNA(predict(fit, new["a"])[2, ])), "no scores: \"sample62\"")
  expect_error(predict(fit, list(a = new$b)), "lacks the features")
  expect_error(predict(fit, list(c = new$b)), "\"a\", \"b\"")
})

test_that("covariates place new samples in a constrained fit", {
  fit <- ordinate(study$views, covariates = study$sheet, scaleViews = TRUE)
  expect_equal(predict(fit, covariates = study$sheet[c(5, 2), 3:1]), fit$latentVars[c(5, 2), ])
  expect_gt(cor(predict(fit, study$views)[, 1], fit$latentVars[, 1]), 0.95)
  expect_error(predict(fit, covariates = transform(study$sheet, site = "w")), "unlike.*\"w\"")
  expect_error(predict(fit, study$views, study$sheet), "either")
  expected <- predict(fit, covariates = study$sheet, type = "response")$a
  expect_equal(proportions(expected, 1), fitted(fit, "shares")$a)
})

test_that("fitted values fill missing cells, and residuals are on the scale of the noise", {
  views <- with_gaps(study$views, 0.2)
  fit <- ordinate(views, allowMissingness = TRUE, scaleViews = TRUE)
  gaps <- is.na(views$b)
  responding <- which(colSums(study$loadings$b != 0) > 0)
  error <- function(means) mean((means - study$views$b)[gaps & col(gaps) %in% responding]^2)
  expect_lt(error(fitted(fit)$b), 0.7 * error(with(fit$indepModels$b, colMat + libSizes)))
  expect_false(anyNA(unlist(fitted(fit))))
  expect_equal(predict(fit, views, type = "response"), fitted(fit), tolerance = 1e-3)
  expect_identical(is.na(residuals(fit)$b), gaps)
  expect_equal(sapply(residuals(fit), sd, na.rm = TRUE), c(a = 1, b = 1), tolerance = 0.2)
})

test_that("stored fits of each format place their samples, and know their features", {
  for (format in c("format-1", "format-2")) {
    fit <- readRDS(test_path("stored", format, "ordination.rds"))
    expect_equal(predict(fit, fit$data), fit$latentVars, tolerance = 0.005)
    expect_gt(with(tidy(fit, "loadings"), cor(loading, correlation)), 0.8)
    expect_gt(fit$meanVarTrends$Dim1$amplicon(0.01, 100), 1)
    expect_output(print(summary(fit)), "Features at the ends")
  }
})
