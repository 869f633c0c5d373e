test_that("the palette has distinct colours for any number of groups", {
  expect_identical(plot_palette(2, "green"), unname(plot_colours[c("green", "blue")]))
  expect_length(unique(plot_palette(30)), 30)
})

test_that("a column's name is never parsed", {
  data <- data.frame(`a + b` = 3:4, check.names = FALSE)
  plot <- ggplot2::ggplot(data, aes_columns(x = "a + b", y = "a + b", colour = NULL))
  expect_equal(ggplot2::layer_data(plot + ggplot2::geom_point() + plot_theme())$x, 3:4)
})
