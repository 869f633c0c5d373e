test_that("a factor is compared with its first level in use, and terms name both", {
  trait <- data.frame(
    dose = factor(rep(c("low", "high", "none", "low"), 3), c("unused", "none", "low", "high")),
    age = (1:12)^2,
    smoker = rep(c(TRUE, FALSE, FALSE), 4),
    arm = rep(c(5, 2), each = 6)
  )
  design <- build_design(one_table(tiny_counts(paste0("S", 1:12)), trait))
  expect_identical(
    design$terms$term,
    c("dose: low vs none", "dose: high vs none", "age", "smoker: TRUE vs FALSE", "arm: 5 vs 2")
  )
  expect_equal(design$trait, model.matrix(~., droplevels(trait))[, -1], ignore_attr = TRUE)
  expect_identical(dim(design$confounders), c(12L, 0L))
})

test_that("a trait that is constant or determined is refused, with the cause", {
  y <- rep(0:1, 4)
  expect_refused(build_design(one_table(Y = rep("a", 8))), "\"Y\" is constant")
  expect_refused(build_design(one_table(Y = rep(c(0.3, 0.1 + 0.2), 4))), "is constant")
  expect_refused(build_design(one_table(Y = y, C = 3 - 2 * y)), "determined by the confounders")
  expect_refused(build_design(one_table(Y = cbind(y, 1 - y))), "the trait's other columns")
  apart <- two_tables(b = tiny_counts(c("S9", "S10")), Y1 = rep(0, 8), Y2 = c(1, 1))
  expect_refused(build_design(apart), "the table that a sample is in")
})

test_that("constant and redundant confounders are dropped with a message", {
  age <- tiny_sheet()$age[1:8]
  study <- one_table(C = data.frame(one = 1, age, months = 12 * age + 3, site = "a"))
  expect_match(
    said(design <- build_design(study)),
    "3 confounder columns.*\"site\", \"one\", \"months\""
  )
  expect_identical(design$confounders, cbind(age))
})

test_that("no check depends on a unit or an origin", {
  age <- tiny_sheet()$age[1:8]
  for (moved in list(age * 1e-200, age * 1e200, age + 1e12)) {
    expect_identical(ncol(build_design(one_table(C = moved))$confounders), 1L)
    expect_refused(build_design(one_table(Y = age, C = moved)), "determined")
  }
})

test_that("a design with no residual, or too many columns, points to `cluster`", {
  expect_refused(build_design(one_table(C = diag(8)[, 1:6])), "no residual.*cluster =")
  many <- one_table(tiny_counts(paste0("S", 1:600)), 1:600, paste0("P", 1:600 %% 300))
  expect_refused(build_design(many), "301 columns, over the limit of 200.*cluster =")
})

test_that("strata are confounders, unless centring within clusters takes them out", {
  pairs <- rep(1:4, each = 2)
  halves <- rep(1:2, each = 4)
  width <- function(...) ncol(build_design(one_table(...))$confounders)
  expect_identical(width(strata = halves), 1L)
  expect_identical(width(strata = halves, cluster = pairs), 0L)
  expect_identical(width(Y = pairs %% 2, strata = halves, cluster = pairs), 1L)
  expect_silent(width(C = halves, strata = halves))
})

test_that("effective units count clusters, and follow the smaller group", {
  units <- \(trait, cluster = NULL) {
    x <- tiny_counts(paste0("S", seq_along(trait)))
    study <- one_table(x, trait, cluster = cluster)
    effective_units(study, build_design(study))
  }
  expect_equal(units(rep(0:1, 30)), 60)
  expect_equal(units(rep(0:1, each = 30), cluster = gl(20, 3)), 20)
  expect_equal(units(rep(0:1, c(10, 90))), 9^2 / (10 * 0.9^4 + 90 * 0.1^4))
})

test_that("text with nearly as many values as samples is refused", {
  dates <- paste0("2020-01-0", c(1:7, 7))
  expect_refused(build_design(one_table(Y = dates)), "7 different values in 8 samples.*dates")
  expect_refused(build_design(one_table(C = dates)), "7 different values in 8 samples")
})

test_that("the part of a trait that holds most of its variance is tested, and named", {
  subject <- rep(1:4, each = 2)
  visit <- rep(0:1, 4)
  design <- \(...) build_design(one_table(..., cluster = subject))
  bmi <- c(20, 24, 31, 27)[subject] + visit / 10
  expect_match(said(between <- design(Y = bmi)), "tested between them, where 99%")
  expect_false(between$within)
  expect_equal(between$trait[, 1], ave(bmi, subject))
  expect_match(said(within <- design(Y = visit + subject / 10)), "tested within them")
  expect_true(within$within)

  # Once its main effect is a confounder, nothing of an interaction lies between subjects.
  arm <- as.numeric(subject > 2)
  expect_false(suppressMessages(design(Y = arm * (visit + 2)))$within)
  expect_true(expect_silent(design(Y = arm * (visit + 2), C = arm))$within)
  expect_identical(expect_silent(design(Y = arm / 3))$trait[, 1], arm / 3)
})
