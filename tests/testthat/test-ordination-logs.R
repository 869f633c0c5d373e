views <- planted()$views
views$b <- scale(views$b)[, TRUE]
raw <- list(a = views$a, b = exp(views$b))
raw$b[raw$b < 0.3] <- 0
floored <- apply(raw$b, 2, \(x) log(pmax(x, min(x[x > 0]) / 2)))

test_that("a plain call logs a skewed view, with its zeros as low values, and says so", {
  messages <- capture_messages(fit <- combi(raw))
  expect_match(
    messages,
    paste0("logarithms of `b`.*skewed. Its zeros .", sum(raw$b == 0), ". count"),
    all = FALSE
  )
  expect_equal(fit$data$b, floored)
  expect_output(print(fit), "b: 40 features, Gaussian, logged")
  expect_equal(predict(fit, raw), fit$latentVars, tolerance = 1e-3)
  expect_equal(
    predict(fit, lapply(raw, \(x) x[3, rev(colnames(x)), drop = FALSE])),
    predict(fit, raw)[3, , drop = FALSE],
    tolerance = 1e-5
  )

  raw$b[, 5] <- 1000 * raw$b[, 5]
  expect_equal(scaled(raw)$latentVars, fit$latentVars, tolerance = 1e-6)
  gaps <- scaled(with_gaps(raw, 0.1), allowMissingness = TRUE)
  expect_identical(is.na(gaps$data$b), is.na(with_gaps(raw, 0.1)$b))
})

test_that("views that are already normalised stay as they are", {
  censored <- replace(views$b + 12, views$b < -0.3, 0)
  for (b in list(views$b, views$b + 20, exp(views$b) - 1, censored)) {
    expect_identical(scaled(list(a = views$a, b = b))$data$b, b)
  }
  expect_identical(scaled(raw, logTransformGaussian = FALSE)$data$b, raw$b)
  expect_identical(ordinate(raw)$data$b, raw$b)
})

test_that("logs that are asked for take zeros, and refuse negative values", {
  expect_equal(scaled(raw, logTransformGaussian = TRUE)$data$b, floored)
  expect_equal(
    scaled(list(a = views$a, b = views$b + 20), logTransformGaussian = TRUE)$data$b,
    log(views$b + 20)
  )
  expect_error(scaled(views, logTransformGaussian = TRUE), "negative values.*Features: \"b01\"")
  expect_error(predict(scaled(raw), views), "negative values")
})
