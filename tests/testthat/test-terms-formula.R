test_that("a formula comes apart into variables, terms, a cluster and a load", {
  model <- parse_model(~ a * log(b) + Surv(t, e > 0) + (1 | id), NULL, ~ cells / 10)
  expect_identical(names(model$terms), c("a", "log(b)", "Surv(t, e > 0)", "a x log(b)"))
  expect_identical(deparse1(model$variables), "~a + log(b) + t + I(e > 0) + I(cells/10)")
  expect_identical(deparse1(model$cluster), "~id")
  expect_identical(model$survival[[1]], c(time = "t", event = "I(e > 0)"))
})

test_that("random effects and survival times that are not supported are refused", {
  expect_error(parse_model(~ a + (a | id), NULL, NULL), "one random effect")
  expect_error(parse_model(~ a + (1 | id) + (1 | cage), NULL, NULL), "one random effect")
  expect_error(parse_model(~ a + (1 | id), ~id, NULL), "not as both")
  expect_error(parse_model(~ Surv(start, stop, e), NULL, NULL), "on the right only")
  expect_error(parse_model(~ .^2, NULL, ~load), "name its variables")
})
