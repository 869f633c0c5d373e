test_that("the views have the means and the effects that the truth states", {
  for (compensation in c(FALSE, TRUE)) {
    study <- simulate_views(4000, c(a = 100, b = 50), compensation = compensation, seed = 1)
    second <- study$truth$gradients[, 1] == 1
    loadings <- lapply(study$truth$loadings, drop)
    expect_identical(sapply(loadings, \(x) sum(x != 0)), c(a = 10L, b = 5L))
    shifted <- study$truth$means$a * exp(loadings$a)
    expect_identical(isTRUE(all.equal(sum(shifted), 1)), compensation)
    means <- lapply(study$data, \(x) colMeans(x[second, ]))
    expect_equal(proportions(means$a), proportions(shifted), tolerance = 0.04)
    expect_equal(means$b, study$truth$means$b + loadings$b, tolerance = 0.005)
  }
})

test_that("a template lends its features' means and spreads", {
  first <- simulate_views(3000, c(a = 30, b = 30), effect = c(1, 0), seed = 1)$data
  again <- simulate_views(3000, c(a = 30, b = 30), effect = c(1, 0), templates = first, seed = 2)
  drawn <- match(again$truth$means$b, colMeans(first$b))
  expect_equal(
    apply(again$data$b, 2, sd),
    apply(first$b, 2, sd)[drawn],
    tolerance = 0.03,
    ignore_attr = TRUE
  )
  dispersion <- function(x) median(template_features(x, TRUE)$spreads)
  expect_equal(dispersion(again$data$a), dispersion(first$a), tolerance = 0.3)
})

test_that("the seed alone decides, and bad settings are named", {
  expect_identical(simulate_views(seed = 3, n.cores = 1), simulate_views(seed = 3, n.cores = 2))
  expect_false(identical(simulate_views(seed = 3)$data, simulate_views(seed = 4)$data))
  expect_error(simulate_views(effect = 0), "fold change")
  expect_error(simulate_views(gradients = c(1, NA)), "`gradients` must be numbers")
  expect_error(simulate_views(gradients = diag(3), responding = 0.5), "`responding`")
  expect_error(simulate_views(templates = diag(3)), "must be a list")
  expect_error(simulate_views(templates = list(diag(2), NULL)), "three samples")
})

test_that("settings for each view follow their names", {
  draw <- function(...) simulate_views(features = c(a = 20, b = 30), seed = 1, ...)
  expect_identical(
    draw(effect = c(b = 2, a = 5), responding = c(b = 0.5, a = 0.2)),
    draw(effect = c(5, 2), responding = c(0.2, 0.5))
  )
  expect_refused(simulate_views(features = c(a = 20, a = 30)), "must be distinct")
})
