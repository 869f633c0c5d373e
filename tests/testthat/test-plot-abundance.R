test_that("the effects plot draws the detected taxa's estimates and intervals", {
  x <- example_result()
  rows <- subset(tidy(x), detected)
  ranges <- drawn_layer(plot(x), "GeomLinerange")
  expect_equal(ranges$xmin, rows$conf.low)
  expect_equal(as.vector(ranges$y), rank(rows$estimate))
  few <- plot(x, n = 3)
  expect_identical(nrow(few$data), 3L)
  expect_match(few$labels$caption, paste("of", nrow(rows), "detected"))
  expect_setequal(as.character(plot(x, taxa = "g__blautia")$data$taxon), "Blautia")
})

test_that("the volcano has every taxon, and the tables plot every table", {
  x <- example_result()
  points <- drawn_layer(plot(x, "volcano"), "GeomPoint")
  expect_equal(sort(points$y), sort(-log10(tidy(x)$p.value)))
  ranges <- drawn_layer(plot(x, "tables", taxa = "Roseburia"), "GeomPoint")
  expect_equal(sort(ranges$x), sort(subset(effects_by_table(x), taxon == "Roseburia")$estimate))
})

test_that("each type copes with no detection, several terms and missing errors", {
  none <- example_result(fdr.nominal = 1e-6)
  none$analysis$covariance[] <- none$analysis$df[] <- NA
  none <- new_abundance_result(list(none$analysis))
  pairs <- pairwise_contrasts(example_result(Y = ~diet), verbose = FALSE)
  for (type in c("effects", "tables", "volcano")) {
    expect_gte(nrow(drawn_layer(plot(none, type), "GeomVline")), 1)
    expect_identical(nlevels(drawn_layer(plot(pairs, type, n = 3), "GeomVline")$PANEL), 3L)
  }
  expect_match(plot(none)$labels$caption, "No taxon was detected")
})

test_that("unknown types and taxa are refused", {
  x <- amplicon_result()
  expect_error(plot(x, "pie"), "volcano", class = "combiseq_error")
  expect_error(plot(x, taxa = "Nessie"), "Nessie", class = "combiseq_error")
  expect_error(plot(x, taxa = 1:3), "names", class = "combiseq_error")
})

test_that("the axis is marked in fold changes, and the caption says against what", {
  expect_equal(exp(fold_breaks(log(c(0.3, 7)))), 2^(-2:3))
  expect_equal(exp(fold_breaks(log(c(0.2, 500)))), 10^(-1:3))
  expect_equal(exp(fold_breaks(c(-0.019, 0.019))), 98:102 / 100)
  drawn <- plot(score_example(~ group * age, against = "total"))
  expect_says(
    drawn$labels$caption,
    "as shares of all reads",
    "faster with age in case than control"
  )
})
