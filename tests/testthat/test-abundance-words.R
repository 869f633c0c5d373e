test_that("an interaction says what changes faster where", {
  withr::local_seed(2)
  arm <- gl(2, 1, 200, c("placebo", "drug"))
  visit <- gl(2, 2, 200, c("before", "after"))
  age <- stats::rnorm(200)
  dose <- stats::rnorm(200)
  treated <- arm == "drug"
  counts <- planted_counts(
    200,
    cbind(age * treated, -2 * treated * (visit == "after"), 0.6 * age * dose)
  )
  samples <- sheet_for(counts, arm, visit, age, dose)
  said <- \(formula) {
    gsub(" +", " ", printed(score_example(formula, tables = counts, data = samples)))
  }
  expect_says(said(~ arm:age), "t1 rises faster with age in drug than placebo")
  expect_says(said(~ age:arm), "t1 rises faster with age in drug than placebo")
  expect_says(said(~ arm:visit), "t2 falls more from before to after in drug than placebo")
  expect_says(said(~ dose:age), "t3 rises faster with age at higher dose")
})

test_that("each column of a product knows its own levels", {
  terms <- score_example(~ diet:group)$terms
  expect_identical(terms$term[1], "diet x group")
  expect_identical(terms$crossed[[3]]$level, c("vegetarian", "case"))
})

test_that("fold changes and points have the digits that they need", {
  expect_identical(
    format_folds(log(c(24.3, 2.44, 1.254, 0.0312, 1234, 0))),
    c("24", "2.4", "1.25", "0.031", "1,200", "0")
  )
  expect_identical(format_folds(c(0.0023, -0.001)), c("1.0023", "0.9990"))
  rows <- list(
    estimate = c(log(24), Inf, NA),
    conf.low = c(log(c(11, 3)), NA),
    conf.high = c(log(62), Inf, NA)
  )
  expect_identical(
    fold_text(rows),
    list(estimate = c("24 times", "size unknown", ""), interval = c("11 to 62", "3.0 or more", ""))
  )
  expect_identical(format_points(c(0.34, -0.001, NA)), c("+34", "0", ""))
})

test_that("a cluster is called by its variable's name", {
  samples <- transform(example_study$samples, mouse = rep(1:25, 4))
  samples$age <- samples$age + samples$mouse
  x <- score_example(~age, tables = "amplicon", data = samples, cluster = ~mouse)
  expect_says(printed(x), "for mouse (25 clusters), with the trait compared within each mouse")
  expect_says(sentences(abundance_methods(x)), "from one mouse to another")
  expect_setequal(
    levels(plot(x)$data$term),
    c("age (within each mouse)", "age (from one mouse to another)")
  )
})
