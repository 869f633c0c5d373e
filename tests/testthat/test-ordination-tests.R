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

test_that("with cluster, what only tells subjects apart is not significant", {
  p <- sapply(1:30, \(seed) {
    study <- repeated(seed)
    sheet <- study$sheet
    sheet$coin <- withr::with_seed(seed + 100, sample(rep_len(0:1, 15)))[sheet$subject]
    views <- list(a = study$views$a, b = repeated(seed + 100)$views$b)
    own <- scaled(views, 2, sheet["coin"])
    sapply(list(NULL, sheet$subject), \(cluster) {
      c(
        anova(own, permutations = 99, cluster = cluster, seed = seed)[[3]],
        testSharedStructure(own, permutations = 99, cluster = cluster, seed = seed)$p.value
      )
    })
  })
  expect_true(all(rowSums(p[1:2, ] <= 0.05) >= 8))
  expect_true(all(rowSums(p[3:4, ] <= 0.05) <= 4))
})

test_that("with cluster, effects between and within subjects are found", {
  study <- repeated()
  study$views$b[, 1:8] <- study$views$b[, 1:8] +
    outer(study$sheet$visit, apply(study$views$b[, 1:8], 2, sd)) / 2
  own <- scaled(study$views, 2, study$sheet[c("first", "visit")])
  table <- anova(own, permutations = 199, cluster = ~subject, sampleData = study$sheet, seed = 1)
  expect_true(all(table[[3]] <= 0.01))
  expect_output(
    print(table),
    "between the 15 clusters: first\nCompared within the 15 clusters: visit"
  )
  shared <- testSharedStructure(own, cluster = study$sheet$subject, permutations = 199, seed = 1)
  expect_lte(shared$p.value, 0.02)
  expect_error(anova(own, cluster = study$sheet$subject, strata = ~visit), "more than one stratum")
  expect_error(anova(own, cluster = rep(1, 60)), "all samples in one cluster")
  expect_error(anova(own, cluster = c(NA, 2:60)), "`cluster` has no value for \"sample01\"")
})

test_that("the statistic of anova() is the evidence in the standard values", {
  own <- scaled(study$views, 1, study$sheet["site"])
  z <- qr.Q(qr(model.matrix(~site, study$sheet)))[, -1]
  evidence <- sapply(c("a", "b"), \(view) {
    y <- plain_standard(own, view)
    y <- y * pmin(1, 2 * median(rowMeans(y^2)) / rowMeans(y^2))
    r <- sum(crossprod(y, z)^2) / sum(z^2 * rowSums(y^2))
    bounded <- max(r, 1 / 0.99)
    (ncol(y) - 1) * (bounded - 1 - log(bounded) + (1 - 1 / bounded) * (r - bounded))
  })
  expect_equal(anova(own, permutations = 1)$Statistic, sum(evidence), tolerance = 1e-4)
})

test_that("a covariate is compared within clusters if the confounders leave it nothing else", {
  study <- repeated()
  weight <- data.frame(weight = study$sheet$subject + study$sheet$visit / 4)
  subject <- data.frame(subject = factor(study$sheet$subject))
  test <- \(...) anova(scaled(study$views, 1, weight, ...), cluster = subject, permutations = 19)
  expect_output(print(test()), "between the 15 clusters")
  expect_output(print(test(confounders = subject)), "within the 15 clusters")
})

test_that("with cluster, one exposed sample in ten is not significant by itself", {
  set <- gl(8, 10)
  sheet <- data.frame(case = rep(c(1, numeric(9)), 8), row.names = paste0("s", 1:80))
  p <- sapply(1:40, \(seed) {
    withr::local_seed(seed)
    values <- outer(rbinom(80, 1, 0.15), c(a = 1, b = -1, c = 1, d = -1, e = 1))
    values <- `rownames<-`(values + rnorm(400, sd = 0.01), rownames(sheet))
    own <- scaled(list(a = values), 1, sheet, distributions = "gaussian")
    anova(own, permutations = 99, cluster = set, seed = seed)[[3]]
  })
  expect_lte(sum(p <= 0.05), 3)
})

test_that("with cluster, views share no structure just because both are skewed", {
  p <- sapply(1:40, \(seed) {
    withr::local_seed(seed)
    # A few samples stand apart in every feature.
    view <- \() {
      means <- 100 * exp(outer(1:100 %in% sample(100, 8), rep(c(-2, 2), 5)))
      matrix(rpois(1000, means), 100, dimnames = list(paste0("s", 1:100), letters[1:10]))
    }
    own <- scaled(list(a = view(), b = view()), 1)
    testSharedStructure(own, permutations = 99, cluster = gl(20, 5), seed = seed)$p.value
  })
  expect_lte(sum(p <= 0.05), 4)
})
