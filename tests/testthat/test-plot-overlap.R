test_that("tables give the samples and taxa of each combination", {
  plot <- plot_overlap(example_tables())
  expect_identical(drawn_layer(plot, "GeomText")$label, c("60", "25", "15", "55", "7", "7"))
  expect_identical(plot$data$members[1:3], c("11", "10", "01"))
  expect_match(plot_overlap(example_result(), n = 2)$labels$caption, "3 smaller combinations")
})

test_that("results give their detections, however they spell the taxa", {
  shotgun <- example_study$shotgun
  a <- amplicon_result()
  b <- amplicon_result(table = shotgun)
  colnames(shotgun) <- paste0("g__", colnames(shotgun))
  plot <- plot_overlap(list(a, shotgun = amplicon_result(table = shotgun)))
  sizes <- setNames(plot$data$size, plot$data$members)
  expect_identical(sizes[["11"]], length(intersect(a$detected.otu, b$detected.otu)))
  expect_identical(sizes[["10"]], length(setdiff(a$detected.otu, b$detected.otu)))
  expect_error(plot_overlap(list(a, shotgun)), "two or more results", class = "combiseq_error")
})

test_that("results with no detection can be drawn", {
  none <- amplicon_result(fdr.nominal = 1e-6)
  expect_identical(drawn_layer(plot_overlap(list(none, none)), "GeomText")$label, "0")
  expect_identical(plot_overlap(list(none, amplicon_result()))$data$members, "01")
})
