test_that("every result has one shape, and is shown without the core", {
  results <- list(
    score_example(),
    score_example(~ diet + age),
    pairwise_contrasts(score_example(~diet), n.cores = 1),
    amplicon_result(Y = ~diet),
    stored_result("terms")
  )
  local_stand_in("from_core", \(...) stop("The core was called."))
  for (x in results) {
    expect_says(printed(x), "Measured:")
    expect_says(printed(summary(x)), "Measured:")
    for (drawn in list(plot(x), plot(x, "volcano"), plot_taxa(x))) {
      expect_s3_class(drawn, "ggplot")
    }
    x <- upgraded(x)
    expect_identical(
      utils::tail(names(x), 6),
      c("analysis", "analyses", "is.pairwise", "terms", "findings", "format.version")
    )
    expect_identical(x$terms$term, unique(x$findings$term))
  }
})

test_that("a saved result holds its tables once", {
  size <- \(x) length(serialize(x, NULL))
  withr::local_seed(1)
  counts <- planted_counts(600, taxa = 60)
  samples <- sheet_for(counts, u = rnorm(600), v = rnorm(600))
  for (formula in c(~u, ~ u + v)) {
    expect_lt(size(score_example(formula, tables = counts, data = samples)), 1.9 * size(counts))
  }
})

test_that("each test says how many samples it used", {
  withr::local_seed(1)
  counts <- planted_counts(80)
  samples <- sheet_for(counts, site = gl(20, 4), group = c(rep(0:1, 30), rep(0, 20)))
  x <- score_example(tables = counts, data = samples, strata = ~site)
  expect_identical(glance(x)$n.samples, 60L)
  expect_says(printed(x), "20 samples that cannot show the effect", "leaves 60")
  expect_says(sentences(abundance_methods(x)), "in 60 samples", "20 samples took no part")
  diet <- score_example(~diet, tables = "amplicon")
  expect_says(printed(diet), "57 samples for diet: pescatarian vs omnivore")
})
