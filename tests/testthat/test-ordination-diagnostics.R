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

test_that("convPlot() follows the record", {
  plot <- convPlot(fit, View = "b", Dim = 2, nVars = 3)
  expect_drawn(plot)
  last <- plot$data$estimate[plot$data$iteration == fit$iter[2]]
  expect_equal(abs(last), unname(sort(abs(fit$paramEsts$b[2, ]), TRUE)[1:3]))
  expect_drawn(convPlot(ordinate(study$views, covariates = study$sheet)))
  expect_error(convPlot(ordinate(study$views, record = FALSE)), "record = TRUE")
})

test_that("checkMeanVarTrend() shows the trend that combi() uses", {
  withr::local_pdf(NULL)
  expect_identical(checkMeanVarTrend(study$views$a, returnTrend = TRUE), fit$meanVarTrends[[1]]$a)
  expect_drawn(checkMeanVarTrend(study$views["a"], "cubic"))
  expect_error(checkMeanVarTrend(study$views), "one view")
})

test_that("contribPlot() shows both shares", {
  plot <- contribPlot(fit)
  expect_drawn(plot)
  expect_equal(plot$data$share / 100, unlist(fit$contributions[3:4]), ignore_attr = TRUE)
})
