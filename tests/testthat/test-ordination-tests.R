study <- planted()
fit <- ordinate(study$views, covariates = study$sheet)

test_that("anova() finds the covariate that matters, whatever the units and threads", {
  table <- anova(fit, permutations = 99, seed = 1, n.cores = 1)
  expect_identical(table$Df, c(1, 2, 1))
  expect_identical(table[[3]] == 0.01, c(TRUE, FALSE, FALSE))
  expect_identical(anova(fit, permutations = 99, seed = 1, n.cores = 2), table)
  rescaled <- ordinate(list(a = study$views$a, b = 1e6 * study$views$b), 1, study$sheet)
  expect_equal(anova(rescaled, permutations = 99, seed = 1), table, tolerance = 1e-4)
  expect_output(print(table), "99 permutations")
})

test_that("a covariate that only follows another is not credited with its effect", {
  sheet <- transform(study$sheet[c(1, 3)], noise = first + 0.3 * noise)
  p_value <- function(sheet) {
    anova(ordinate(study$views, 1, sheet), permutations = 99, seed = 1)["noise", 3]
  }
  expect_identical(p_value(sheet[2]), 0.01)
  expect_gt(p_value(sheet), 0.05)
})

test_that("samples are shuffled within strata only", {
  half <- study$sheet$first > 0
  sheet <- data.frame(near = half + 0.01 * study$sheet$noise, half)
  near <- ordinate(study$views, 1, sheet[1])
  expect_identical(anova(near, permutations = 99, seed = 1)[[3]], 0.01)
  expect_gt(anova(near, permutations = 99, strata = half, seed = 1)[[3]], 0.05)
  expect_warning(table <- anova(fit, permutations = 9, strata = ~site), "no test of \"site\"")
  expect_identical(is.na(table[[3]]), c(FALSE, TRUE, FALSE))
  expect_error(anova(fit, strata = replace(half, 2, NA)), "no value for \"sample02\"")
})

test_that("anova() refuses what it cannot test", {
  expect_error(anova(ordinate(study$views)), "no `covariates`")
  expect_error(anova(fit, fit), "one fit")
  twice <- ordinate(study$views, 1, transform(study$sheet[1], again = -first))
  expect_warning(anova(twice, permutations = 9), "\"first\", \"again\"")
})

test_that("the RV coefficient is that of the views' own ordinations", {
  views <- c(study$views, list(c = planted(2)$views$b[-(1:5), ]))
  three <- ordinate(views, distributions = quasi_gaussian[c(1, 2, 2)], allowMissingness = TRUE)
  result <- testSharedStructure(three, permutations = 199, seed = 1)
  expect_identical(result$samples, c(40L, 35L, 35L))
  expect_identical(result$p.value == 0.005, c(TRUE, FALSE, FALSE))
  a <- tcrossprod(ordinate(views[1])$latentVars)
  b <- tcrossprod(ordinate(views[2], distributions = "gaussian")$latentVars)
  expect_equal(result$RV[1], sum(a * b) / sqrt(sum(a^2) * sum(b^2)))
  expect_error(testSharedStructure(three, "a"), "two views")
})
