study <- planted(effect = c(5, 2), n = 60)
fit <- scaled(study$views, M = 3)
result <- bootstrapLoadings(fit, 60, seed = 1, n.cores = 1)

test_that("a planted dimension is stable, and one of noise is not", {
  expect_gt(result$stability$stability[1], 0.98)
  expect_lt(result$stability$stability[3], 0.8)
  expect_identical(tidy(result)[1:5], tidy(fit, "loadings"))
  expect_identical(bootstrapLoadings(fit, 60, seed = 1, n.cores = 2), result)
  expect_identical(glance(result)$least.stability, result$stability$stability[3])
  expect_output(print(result), "60 samples, in 60 replicates.*Dim2")
  expect_drawn(plot(result))
})

test_that("standard errors are the spread between studies", {
  many <- planted(effect = c(5, 2), n = 1800)
  part <- function(k) lapply(many$views, \(x) x[60 * k - 0:59, ])
  estimates <- sapply(1:30, \(k) {
    own <- scaled(part(k), M = 1, prevCutOff = 1, minFraction = 0)
    sign(cor(own$latentVars[, 1], many$gradients[60 * k - 0:59, 1])) * unlist(own$paramEsts)
  })
  found <- tidy(bootstrapLoadings(
    scaled(part(1), M = 1, prevCutOff = 1, minFraction = 0),
    60,
    seed = 1
  ))
  ratios <- tapply(found$std.error / apply(estimates, 1, sd), found$view, median)
  expect_equal(c(ratios), c(a = 1, b = 1), tolerance = 0.15)
  expect_equal(found$conf.high - found$loading, qt(0.975, 59) * found$std.error)
})

test_that("copies of a sample add nothing if they are one cluster", {
  copies <- lapply(study$views, \(x) `rownames<-`(x[rep(1:60, 4), ], 1:240))
  error <- function(...) {
    found <- tidy(bootstrapLoadings(scaled(copies, M = 1), 40, seed = 1, ...))
    median(found$std.error / subset(tidy(result), dimension == 1)$std.error)
  }
  expect_equal(error(cluster = rep(1:60, 4)), 1, tolerance = 0.15)
  expect_lt(error(), 0.6)
})

test_that("constrained, adjusted, incomplete and published fits are repeated", {
  views <- with_gaps(list(a = study$views$a, b = study$views$b[-(1:9), ]), 0.1)
  for (scaleViews in c(FALSE, TRUE)) {
    own <- ordinate(
      views,
      2,
      study$sheet[1:2],
      confounders = study$sheet[3],
      allowMissingness = TRUE,
      scaleViews = scaleViews
    )
    found <- bootstrapLoadings(own, 10, seed = 1)
    expect_gt(found$stability$stability[1], 0.9)
    expect_true(all(is.finite(as.matrix(tidy(found)[-(1:2)]))))
  }
})

test_that("too few units, and a fit that cannot be repeated, are refused", {
  expect_error(bootstrapLoadings(fit, cluster = rep(1:6, 10)), "at least 10 clusters")
  stored <- readRDS(test_path("stored", "format-1", "ordination.rds"))
  expect_error(bootstrapLoadings(stored), "Call `combi\\(\\)` again")
})
