study <- planted()

test_that("covariates get a column for each level, and numbers are standardised", {
  fit <- ordinate(study$views, covariates = study$sheet[40:1, ])
  expect_identical(colnames(fit$covMat), c("first", "sitex", "sitey", "sitez", "noise"))
  expect_equal(fit$covMat[, "noise"], scale(study$sheet$noise)[, 1], ignore_attr = TRUE)
  expect_equal(fit$covMat[, "sitey"], as.double(study$sheet$site == "y"), ignore_attr = TRUE)
  by_formula <- ordinate(study$views, covariates = ~ first + site + noise, sampleData = study$sheet)
  expect_identical(by_formula$alphas, fit$alphas)
})

test_that("constant, repeated and missing covariates do no harm", {
  sheet <- cbind(study$sheet[1], again = 2 * study$sheet$first, same = "x")
  messages <- capture_messages(fit <- combi(study$views[1], 2, sheet, "quasi"))
  expect_match(messages, "constant `covariates`: \"same\"", all = FALSE)
  expect_equal(abs(c(fit$alphas)), sqrt(c(0.5, 0.5)))
  expect_error(ordinate(study$views, covariates = sheet["same"]), "No covariate differs")
  sheet$first[4] <- NA
  expect_warning(fit <- ordinate(study$views, covariates = sheet[1]), "sample04")
  expect_identical(nrow(fit$latentVars), 39L)
})

test_that("confounders are fitted by least squares and by Poisson regression", {
  fit <- ordinate(study$views, confounders = study$sheet[2:3], biasReduction = FALSE)
  offset <- with(ordinate(study$views)$marginModels$a, rowOff + colOff[7])
  poisson <- glm.fit(fit$confMats$a, fit$data$a[, 7], offset = offset, family = poisson())
  expect_equal(fit$confVars$a[, 7], poisson$coefficients, tolerance = 1e-6)
  centred <- scale(study$views$b - rowMeans(study$views$b), scale = FALSE)
  expect_equal(fit$confVars$b, qr.coef(qr(fit$confMats$b), centred), tolerance = 1e-6)
  expect_equal(unname(rowSums(fit$indepModels$a$colMat)), rep(1, 40))

  joint <- ordinate(
    study$views[1],
    confounders = study$sheet[2:3],
    biasReduction = FALSE,
    compositionalConf = TRUE
  )
  left <- joint$data$a - joint$indepModels$a$colMat * rowSums(joint$data$a)
  expect_lt(max(abs(crossprod(joint$confMats$a, left) / sqrt(sum(left^2)))), 1e-5)
})

test_that("a level with no reads stays finite, or its feature is left out", {
  views <- study$views
  views$a[study$sheet$site == "y", 1] <- 0
  fit <- ordinate(views, confounders = list(study$sheet["site"], NULL))
  expect_null(fit$confMats$b)
  expected <- exp(fit$confMats$a %*% fit$confVars$a[, 1] + fit$marginModels$a$colOff[1]) *
    ordinate(views)$indepModels$a$libSizes
  expect_equal(sum(expected[study$sheet$site == "y"]), 0.5, tolerance = 1e-5)
  dropped <- ordinate(views, confounders = study$sheet["site"], biasReduction = FALSE)
  expect_identical(dropped$filtered$a[["a01"]], "absent from a level")
})

test_that("confounders that repeat each other or name the samples are noticed", {
  twice <- cbind(study$sheet[3], again = study$sheet$noise)
  expect_message(combi(study$views[1], 1, NULL, "quasi", confounders = twice), "\"again\"")
  each <- data.frame(mouse = factor(paste0("m", c(1, 1:39))))
  expect_error(ordinate(study$views, confounders = each), "leaves nothing to ordinate")
})
