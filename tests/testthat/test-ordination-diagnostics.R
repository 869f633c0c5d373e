study <- planted()
fit <- ordinate(study$views, tol = 1e-7)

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
  trend <- scaled(study$views)$meanVarTrends[[1]]$a
  expect_identical(checkMeanVarTrend(study$views$a, returnTrend = TRUE), trend)
  expect_drawn(checkMeanVarTrend(study$views["a"], "cubic"))
  expect_error(checkMeanVarTrend(study$views), "one view")
})

test_that("contribPlot() shows both shares", {
  plot <- contribPlot(fit)
  expect_drawn(plot)
  expect_equal(plot$data$share / 100, unlist(fit$contributions[3:4]), ignore_attr = TRUE)
})
