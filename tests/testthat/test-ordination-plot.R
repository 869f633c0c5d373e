study <- planted()
colnames(study$views$a)[1] <- "a name with spaces"
names(study$sheet)[2] <- "body site"
fit <- ordinate(study$views, M = 3, covariates = study$sheet)

test_that("the multiplot shows the features that are best explained, within the samples' range", {
  drawn <- plot(
    fit,
    Dim = c(3, 1),
    featNum = c(4, 0),
    varNum = 2,
    samOwn = FALSE,
    returnCoords = TRUE
  )
  expect_drawn(drawn$Plot)
  loadings <- fit$paramEsts$a[c(3, 1), ]
  explained <- apply(plain_standard(fit, "a"), 2, \(y) {
    summary(lm(y ~ fit$latentVars[, c(3, 1)]))$r.squared
  })
  expect_identical(drawn$featureData$a$featNames, names(sort(-explained))[1:4])
  expect_identical(c(nrow(drawn$featureData$b), nrow(drawn$varData)), c(0L, 2L))
  stretch <- as.matrix(drawn$featureData$a[1:2]) / t(loadings[, drawn$featureData$a$featNames])
  expect_equal(min(stretch), max(stretch))
  reach <- sapply(rbind(0, drawn$featureData$a[1:2]), range) / sapply(drawn$latentData[1:2], range)
  expect_equal(max(reach), 0.975)
  expect_identical(drawn$Plot$coordinates$ratio, 1)
  expect_true("GeomTextRepel" %in% layer_geoms(drawn$Plot))
})

test_that("features are drawn at their correlations, and the axes say what they explain", {
  drawn <- plot(fit, featCoords = "correlation", returnCoords = TRUE)
  shown <- drawn$featureData$b
  stretch <- as.matrix(shown[1:2]) / t(feature_correlations(fit)$b[1:2, shown$featNames])
  expect_equal(min(stretch), max(stretch))
  expect_equal(ggplot2::layer_data(plot(fit), 5), ggplot2::layer_data(drawn$Plot, 5))
  expect_error(addLink(drawn, shown$featNames[1:2], "b", "sample01"), "only between loadings")
  share <- mean(subset(fit$contributions, dimension == 2)$deviance)
  expect_identical(drawn$Plot$scales$get_scales("y")$name, sprintf("Dim2 (%.1f%%)", 100 * share))
})

test_that("a constrained fit's samples scatter around their fitted points", {
  side <- data.frame(side = study$sheet$first > 0)
  for (scaleViews in c(FALSE, TRUE)) {
    drawn <- plot(ordinate(study$views, 1, side, scaleViews = scaleViews), returnCoords = TRUE)
    expect_equal(ave(drawn$ownData$Dim1, side$side), drawn$latentData$Dim1)
    expect_gt(abs(cor(drawn$ownData$Dim1, study$sheet$first)), 0.9)
    expect_identical(drawn$Plot$data$Dim1, drawn$ownData$Dim1)
  }
})

test_that("drawing leaves R's random stream alone", {
  withr::local_seed(1)
  withr::local_pdf(NULL)
  stream <- .Random.seed
  print(plot(fit, featNum = 2))
  expect_identical(.Random.seed, stream)
})

test_that("shares that turn round along a dimension are named", {
  expect_warning(plot(fit, featNum = 80, warnMonotonicity = TRUE), "not monotone")
  expect_no_warning(plot(fit, featNum = c(0, 5), warnMonotonicity = TRUE))
})

test_that("extractCoords() gives the estimates as they are", {
  coords <- extractCoords(fit, 2:3)
  expect_identical(as.matrix(coords$latentData), fit$latentVars[, 2:3])
  expect_identical(coords$featureData$a$featNames[1], "a name with spaces")
  expect_identical(coords$varData$Dim3, unname(fit$alphas[, 3]))
})

test_that("the calls in the documentation of the package 'combi' run", {
  skip_if_not_installed("phyloseq")
  skip_if_not_installed("SummarizedExperiment")
  zhang <- new.env()
  load(shared_path("data", "zhang", "Zhang.RData"), zhang)
  views <- list(microbiome = zhang$zhangMicrobio, metabolomics = zhang$zhangMetabo)
  sheet <- zhang$zhangMetavars
  fit_with <- function(...) {
    ordinate(views, compositional = c(TRUE, FALSE), logTransformGaussian = FALSE, ...)
  }
  fits <- list(
    fit_with(verbose = TRUE),
    fit_with(covariates = sheet),
    fit_with(covariates = sheet[, c("Sex", "ABX")]),
    fit_with(initPower = 1.5, minFraction = 0.25, prevCutOff = 0.8)
  )
  for (fit in fits) {
    expect_output(print(fit), "42 samples")
    expect_drawn(plot(fit, samDf = sheet, samCol = "ABX"))
    expect_drawn(inflPlot(fit))
  }
  fit <- fits[[1]]
  drawn <- plot(fit, samDf = sheet, samCol = "ABX", returnCoords = TRUE, featNum = 10)
  plots <- list(
    plot(fit),
    plot(fit, featurePlot = "points"),
    plot(fit, featurePlot = "density"),
    addLink(drawn, cbind("Staphylococcus_819c11", "OTU929ffc"), Views = 1, samples = c(0, 1)),
    addLink(drawn, cbind("OTU0565b3", "OTUa14fb5"), Views = 1, samples = c(1, 1)),
    convPlot(fit),
    convPlot(fit, Dim = 2),
    convPlot(fit, View = "microbiome"),
    inflPlot(fit, samples = 1:20, plotType = "boxplot")
  )
  withr::local_pdf(NULL)
  lapply(c(plots, suppressMessages(lapply(views, checkMeanVarTrend))), expect_drawn)
  expect_named(extractCoords(fit, Dim = c(1, 2)), c("latentData", "featureData", "varData"))
  expect_identical(nrow(extractData(views)$metabolomics), 42L)
})
