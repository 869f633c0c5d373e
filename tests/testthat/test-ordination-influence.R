study <- planted()
fit <- ordinate(study$views, tol = 1e-7)

test_that("influence agrees with a refit after a small change to one observation", {
  for (own in list(fit, ordinate(study$views, covariates = study$sheet, tol = 1e-7))) {
    for (view in c("a", "b")) {
      j <- which.max(abs(own$paramEsts[[view]][2, ]) * (own$data[[view]][3, ] > 5))
      residual <- residuals(own, "response")[[view]][3, j]
      changed <- own$data
      changed[[view]][3, j] <- changed[[view]][3, j] + 0.01 * residual
      refitted <- (rescore(own, changed) - rescore(own, own$data)) / 0.01
      found <- influence(own, Dim = 2)[[view]]
      if (is.null(own$alphas)) {
        expect_equal(found[3, j] / refitted[[3]], 1, tolerance = 0.01)
      } else {
        expect_equal(found[3, j, ] / max(refitted), refitted / max(refitted), tolerance = 0.01)
      }
    }
  }
})

test_that("influence foretells what fitting everything again does", {
  large <- planted(n = 300, features = c(a = 200, b = 100))$views
  for (scaleViews in c(FALSE, TRUE)) {
    before <- ordinate(large, M = 1, tol = 1e-7, scaleViews = scaleViews)
    found <- influence(before)$b
    j <- which.max(abs(found[3, ]))
    changed <- large
    changed$b[3, j] <- large$b[3, j] + 0.01 * residuals(before, "response")$b[3, j]
    after <- ordinate(changed, M = 1, tol = 1e-7, scaleViews = scaleViews)
    moved <- (after$latentVars[3] - before$latentVars[3]) / 0.01
    expect_equal(moved / found[3, j], 1, tolerance = 0.15)
  }
})

test_that("every kind of influence plot is drawn, also with gaps and covariates", {
  gaps <- list(a = study$views$a, b = with_gaps(study$views, 0.1)$b[-2, ])
  others <- list(
    ordinate(gaps, allowMissingness = TRUE),
    ordinate(gaps, 2, study$sheet, allowMissingness = TRUE)
  )
  for (kind in c("pointplot", "boxplot", "boxplotSingle", "lineplot")) {
    lapply(lapply(others, inflPlot, kind, Dim = 2, samples = 1:4), expect_drawn)
  }
  shown <- inflPlot(fit, pointFun = max, samples = c("sample09", "sample02"))$data
  expect_equal(shown$influence[1:2], unname(apply(influence(fit)$a[c(9, 2), ], 1, max)))
})
