test_that("an argument that can have no effect is refused", {
  expect_refused(score_example(against = "typical", load = ~age), "not both")
  expect_refused(score_example(method = "locom", against = "typical"), "`against` needs")
  expect_refused(score_example(method = "locom", load = ~age), "`load` needs")
  expect_refused(score_example(cluster = ~1), "`cluster` holds no variable")
  expect_refused(score_example(strata = ~1), "`strata` holds no variable")
  expect_refused(score_example(load = ~age, reference = c(age = 49)), "is a load")
  expect_refused(score_example(~ Surv(age, sex), reference = c(sex = "male")), "survival term")
})

test_that("a published test refuses the settings that it would ignore", {
  run <- \(method, ..., tables = "amplicon") {
    score_example(method = method, tables = tables, control = list(...))
  }
  expect_refused(run("locom", filter = FALSE), "has no \"filter\"")
  expect_refused(run("locom2", filter.thresh = 0.5), "has no \"filter.thresh\"")
  expect_refused(run("locom", permute = FALSE, n.perm.max = 10), "`n.perm.max` has no effect")
  expect_refused(run("locom2", permute = FALSE, n.rej.stop = 10), "`n.rej.stop` has no effect")
  expect_refused(run("locom", permute = FALSE, jackknife = FALSE), "leave no test")
  expect_refused(run("locom2", n.rej.stop = 10), "before 1,000 permutations")
  both <- c("amplicon", "shotgun")
  expect_refused(run("locom", n.rej.stop = 1, n.perm.max = 5000, tables = both), "before 10,000")
  early <- run("locom", n.rej.stop = 1, n.perm.max = 5000)
  expect_equal(early$n.perm.completed, permutation_round)
})

test_that("a seed is refused only where nothing is drawn", {
  run <- \(..., tables = "amplicon") {
    score_example(method = "locom", seed = 2, control = list(permute = FALSE, ...), tables = tables)
  }
  expect_no_error(run())
  expect_refused(run(tables = c("amplicon", "shotgun")), "needs one table")
  expect_refused(run(safeguards = FALSE), "`seed` has no effect")
})

test_that("the originals' calls take what they would ignore", {
  Y <- example_study$samples[rownames(example_study$amplicon), "group"]
  expect_no_error(said(locom(example_study$amplicon, Y, permute = FALSE, n.perm.max = 10)))
})
