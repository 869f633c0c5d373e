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
