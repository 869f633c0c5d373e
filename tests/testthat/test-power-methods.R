power <- estimate_power(
  n = c(20, 40),
  fold.change = c(1, 3),
  community = 30,
  n.causal = 3,
  n.sim = 3,
  n.perm.max = 200,
  seed = 1,
  verbose = FALSE
)

test_that("print() gives the fixed settings once, and a row for each test", {
  lines <- capture.output(print(power))
  last <- power$results[12, ]
  expect_match(lines[2], "Overlap: complete; Depth: 10,000 + 100,000", fixed = TRUE)
  expect_match(lines[5], "n fold.change +tables +power +sensitivity +fdr")
  figure <- sprintf("%.2f (%.2f)", last$sensitivity, last$sensitivity.se)
  expect_match(lines[17], figure, fixed = TRUE)
  expect_false(any(grepl("NA", lines)))
})

test_that("the results are a plain data frame", {
  expect_identical(class(as.data.frame(power)), "data.frame")
  expect_equal(dim(as.data.frame(power)), c(12, 11))
})

test_that("plot() draws each figure, in a row of panels for each other setting", {
  built <- expect_silent(ggplot2::ggplot_build(plot(power)))
  points <- built$data[[length(built$data)]]
  figures <- unlist(power$results[c("power", "sensitivity", "fdr")], use.names = FALSE)
  expect_equal(sort(points$y), sort(figures))
  expect_setequal(as.character(built$layout$layout$panel), c("Fold change: 1", "Fold change: 3"))

  turned <- ggplot2::ggplot_build(plot(power, along = "fold.change"))
  expect_setequal(as.character(turned$layout$layout$panel), c("Samples: 20", "Samples: 40"))
  expect_silent(ggplot2::ggplot_build(plot(power, along = "overlap")))
  expect_error(plot(power, along = "tau"), "along", class = "combiseq_error")
})
