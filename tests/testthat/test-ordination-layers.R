study <- planted()
colnames(study$views$a)[1] <- "a name with spaces"
names(study$sheet)[2] <- "body site"
fit <- ordinate(study$views, M = 3, covariates = study$sheet)

test_that("sample variables are matched by name, and colour and shape the dots", {
  drawn <- plot(fit, samDf = study$sheet[40:1, ], samCol = "first", samShape = "body site")
  expect_drawn(drawn)
  expect_identical(drawn$data$first, study$sheet$first)
  expect_drawn(plot(fit, samCol = "body site", samColValues = 1:3, featCols = c(b = 2, a = 4)))
  expect_error(plot(fit, samCol = "sex"), "no column \"sex\"")
  expect_error(plot(fit, samShape = "noise"), "more than there are shapes")
})

test_that("features can be points or densities, and one dimension is drawn in rows", {
  expect_drawn(plot(fit, featurePlot = "points", xInd = 1, yInd = c(0, 2), squarePlot = FALSE))
  expect_drawn(plot(fit, featurePlot = "density"))
  expect_drawn(plot(fit, checkOverlap = TRUE, featNum = Inf))
  single <- ordinate(study$views, covariates = study$sheet[2], M = 1)
  expect_drawn(plot(single, samCol = "body site"))
  expect_error(plot(single, featurePlot = "density"), "needs two dimensions")
})

test_that("ellipses hold their groups, and paths follow each subject in order", {
  study <- repeated()
  sheet <- transform(study$sheet, arm = subject %% 2 == 0, day = -visit)
  own <- scaled(study$views)
  drawn <- plot(
    own,
    samDf = sheet,
    samCol = "arm",
    samEllipse = TRUE,
    samPath = "subject",
    samOrder = "day"
  )
  expect_drawn(drawn)
  layer <- function(geom) drawn$layers[[match(geom, layer_geoms(drawn))]]$data
  outline <- subset(layer("GeomPolygon"), group)[c("x", "y")]
  scores <- own$latentVars[sheet$arm, ]
  expect_equal(
    unname(mahalanobis(outline, colMeans(scores), cov(scores))),
    rep(qchisq(0.95, 2), 100)
  )
  expect_identical(subset(layer("GeomPath"), path == 2)$x, unname(own$latentVars[8:5, 1]))

  expect_drawn(plot(own, samDf = sheet, samCol = "first", samEllipse = "arm", samPath = "subject"))
  expect_drawn(plot(own, samDf = transform(sheet, id = 1:60), samPath = "id"))
  expect_error(plot(own, samEllipse = TRUE), "needs `samCol`")
  expect_error(plot(own, samDf = transform(sheet, id = 1:60), samEllipse = "id"), "three samples")
  expect_error(plot(own, Dim = 1, samDf = sheet, samEllipse = "arm"), "two dimensions")
})
