test_that("a spline is drawn against its variable, with a line that bends", {
  withr::local_seed(1)
  age <- stats::runif(80, 20, 70)
  counts <- planted_counts(80, -((age - 45) / 15)^2)
  samples <- sheet_for(counts, age = replace(age, 3, NA), arm = rep(c("a", "b"), 40))[80:1, ]
  run <- \(formula) {
    expect_warning(x <- score_example(formula, tables = counts, data = samples), "Dropped 1 sample")
    x
  }
  drawn <- plot_taxa(run(~ splines::ns(age, 3)), "t1")
  expect_equal(drawn_layer(drawn, "GeomPoint")$x, age[-3])
  line <- drawn_layer(drawn, "GeomSmooth")
  expect_equal(line$x[which.max(line$y)], 45, tolerance = 0.15)

  course <- plot_taxa(run(~ arm * splines::ns(age, 2)), "t1", variable = "age", by = "arm")
  expect_equal(course$data$time, age[-3])
  expect_match(levels(course$data$taxon), "for splines::ns(age, 2)", fixed = TRUE)
})

test_that("a term holds a variable only if it has the whole name", {
  samples <- transform(example_study$samples, agent = sex)
  terms <- score_example(~ group * age + agent, data = samples)$terms
  expect_identical(vapply(terms$variables, \(x) "age" %in% x, TRUE), c(FALSE, TRUE, FALSE, TRUE))
})

test_that("a column called C or Y keeps its name, and bare values get a word", {
  samples <- transform(example_study$samples, C = age, Y = sex)
  expect_identical(unique(tidy(score_example(~C, data = samples))$term), "C")
  expect_says(printed(amplicon_result(Y = ~Y, C = ~C, data = samples)), "Trait:    Y,", "for C\n")
  samples <- samples[rownames(example_study$amplicon), ]
  bare <- amplicon_result(Y = samples$age^2, C = samples["C"], data = NULL)
  expect_says(printed(bare), " trait, from", "for C\n")
})

test_that("print() and the report name a spline once", {
  result <- score_example(~ splines::ns(age, 2))
  expect_says(printed(result), "splines::ns(age, 2), a curve of 2 columns")
  adjusted <- score_example(adjust = ~ splines::ns(age, 3) + sex)
  expect_says(printed(adjusted), "for splines::ns(age, 3), sex\n")
  expect_says(sentences(abundance_methods(result)), "associated with splines::ns(age, 2) in 100")
  expect_says(sentences(abundance_methods(adjusted)), "adjusting for splines::ns(age, 3) and sex.")
})
