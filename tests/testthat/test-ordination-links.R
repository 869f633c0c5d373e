study <- planted()
fit <- ordinate(study$views, M = 3, covariates = study$sheet)
drawn <- plot(fit, Dim = 2:3, featNum = 5, returnCoords = TRUE)
projections <- function(plot) ggplot2::layer_data(plot, length(plot$layers))

test_that("a link's projection is in proportion to the change in its log ratio", {
  links <- rbind(c("a01", "a02"), c("a03", "a09"), c("a50", "a04"))
  plot <- addLink(drawn, links, "a", "sample07")
  expect_drawn(plot)
  z <- fit$latentVars["sample07", 2:3]
  along <- with(projections(plot), cbind(x - xend, y - yend) %*% z)
  ratios <- crossprod(fit$paramEsts$a[2:3, links[, 1]] - fit$paramEsts$a[2:3, links[, 2]], z)
  expect_equal(c(along / ratios), rep(along[1] / ratios[1], 3))
  expect_gt(along[1] / ratios[1], 0)
})

test_that("rough coordinates pick the nearest points, and a covariate can be the target", {
  shown <- drawn$featureData$b[1:2, ]
  rough <- rbind(c(t(shown[1:2]))) + 1e-3
  expect_equal(
    projections(addLink(drawn, rough, 2, unlist(drawn$latentData[3, 1:2]) + 1e-4)),
    projections(addLink(drawn, shown$featNames, "b", "sample03"))
  )
  expect_drawn(addLink(drawn, shown$featNames, 2, variable = "noise", addLabel = TRUE))
  expect_drawn(addLink(drawn, shown$featNames, 2, "sample03", addLabel = TRUE, labPos = c(1, 1)))
})

test_that("what is not in the plot is named", {
  expect_error(addLink(drawn$Plot), "returnCoords")
  expect_error(addLink(drawn, c("a01", "b01"), 1, "sample03"), "no feature called \"b01\"")
  expect_error(addLink(drawn, c("a01", "a02"), 1), "no sample")
  expect_error(addLink(drawn, c("a01", "a02"), 1, 1:3), "pair of numbers")
  expect_error(addLink(drawn, "a01", 1, "sample03"), "two columns")
  expect_error(addLink(drawn, c("a01", "a02"), 1, "sample03", Dims = 1:2), "Dim2 and Dim3")
})
