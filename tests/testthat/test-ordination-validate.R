test_that("cross-validation finds the planted number of dimensions", {
  effects <- rbind(c(6, 2.5), c(5, 2), c(4, 2))
  for (count in 1:3) {
    study <- planted(count, effects[seq_len(count), ], features = c(a = 150, b = 80))
    expect_identical(crossValidate(ordinate(study$views, scaleViews = TRUE), seed = 1)$best, count)
  }
  expect_identical(crossValidate(ordinate(planted(effect = c(1, 0))$views), seed = 1)$best, 0L)
})

test_that("it depends on the seed alone, and stops where the dimensions do", {
  study <- planted()
  fit <- ordinate(study$views, covariates = study$sheet[1:2], confounders = study$sheet[3])
  result <- crossValidate(fit, M = 9, folds = 3, seed = 5, n.cores = 1)
  expect_identical(crossValidate(fit, M = 9, folds = 3, seed = 5, n.cores = 2), result)
  expect_false(identical(crossValidate(fit, M = 9, folds = 3, seed = 6)$errors, result$errors))
  expect_identical(result$errors$dimensions, 0:3)
  expect_output(print(result), "in 3 folds chooses")
  expect_drawn(plot(result))
})

test_that("with cluster, dimensions that only tell subjects apart are not counted", {
  study <- repeated()
  quirks <- withr::with_seed(1, matrix(rnorm(15 * 30), 15))[study$sheet$subject, ]
  study$views$b <- scale(study$views$b) + 2 * quirks
  fit <- scaled(study$views)
  expect_gt(crossValidate(fit, M = 8, seed = 1)$best, 5)
  result <- crossValidate(
    fit,
    M = 8,
    seed = 1,
    cluster = ~subject,
    sampleData = study$sheet,
    n.cores = 1
  )
  expect_identical(result$best, 2L)
  expect_identical(
    crossValidate(fit, M = 8, seed = 1, cluster = study$sheet$subject, n.cores = 2),
    result
  )
  expect_output(print(result), "5 folds of 15 clusters")
  expect_error(crossValidate(fit, cluster = rep(1:3, 20)), "3 clusters, too few")

  sheet <- cbind(study$sheet["first"], quirk = quirks[, 1])
  constrained <- scaled(study$views, 2, sheet, confounders = study$sheet["visit"])
  expect_identical(crossValidate(constrained, seed = 1, cluster = study$sheet$subject)$best, 1L)
})
