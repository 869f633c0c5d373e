test_that("the headline is each method's reported test", {
  expect_headline <- function(result, name, p, detected, global) {
    test <- headline(result$analysis)
    expect_identical(test$name, name)
    expect_identical(test$p, as.vector(p))
    expect_identical(result$analysis$taxa[test$detected], detected)
    expect_identical(test$global, global)
  }
  x <- example_result()
  expect_headline(x, "omnibus", x$p.taxa.omni, x$detected.taxa.omni, x$p.global.omni)
  x <- example_result(tables = lapply(example_tables(), \(x) x / rowSums(x)))
  expect_headline(x, "equal", x$p.taxa.we, x$detected.taxa.we, x$p.global.we)
  x <- amplicon_result()
  expect_headline(x, "count", x$p.otu, x$detected.otu, x$p.global)
  x <- amplicon_result(test = locom2)
  expect_headline(x, "wald", x$p.otu.Wald, x$detected.otu.Wald, x$p.global)
  x <- amplicon_result(permute = FALSE)
  expect_headline(x, "jackknife", x$p.otu.asymptotic, x$detected.otu.asymptotic, NA_real_)
})

test_that("an estimate comes from the weighting with the smaller p-value", {
  x <- example_result(Y = ~diet)
  estimates <- best_estimates(x$analysis)
  equal <- as.vector(x$p.taxa.we < x$p.taxa.wc)
  expect_setequal(equal, c(TRUE, FALSE))
  expect_identical(estimates$source, ifelse(equal, "equal", "count"))
  expect_equal(estimates$estimate[, equal], x$effect.size.we[, equal], ignore_attr = TRUE)
  expect_equal(estimates$estimate[, !equal], x$effect.size.wc[, !equal], ignore_attr = TRUE)
  expect_identical(estimates$discordant, as.vector(x$effect.size.wc * x$effect.size.we < 0))
  j <- which(equal)[1]
  variance <- diag(x$analysis$covariance[, TRUE, "equal", j])
  expect_equal(estimates$std.error[, j], sqrt(variance), ignore_attr = TRUE)
})
