study <- linked_study()
links <- links_of(study, fdr = 0.01)
none <- links_of(study, fdr = 1e-6, features = study$features[, 5:8])

test_that("the heat map has the detected links' taxa and features, and marks those links", {
  expect_identical(nrow(drawn_layer(plot(links), "GeomTile")), 9L)
  expect_identical(nrow(drawn_layer(plot(links), "GeomPoint")), 3L)
  expect_identical(nrow(plot(links, n.taxa = 2)$data), 4L)
  chosen <- plot(links, taxa = c("t9", "t1"), features = "f7")
  expect_setequal(paste(chosen$data$taxon, chosen$data$feature), c("t9 f7", "t1 f7"))
  expect_error(plot(links, taxa = "t99"), "t99")
})

test_that("similar taxa are neighbours", {
  estimates <- array(c(1, -1, 0.9, -0.8), c(4, 1, 2), list(letters[1:4], "samples", c("x", "y")))
  place <- as.integer(clustered_factor(letters[1:4], estimates, 1))
  expect_identical(abs(place[1:2] - place[3:4]), c(1L, 1L))
})

test_that("the heat map has a panel for each comparison, and does without detections", {
  tiles <- drawn_layer(plot(links_of(study, cluster = ~subject)), "GeomTile")
  expect_identical(nlevels(tiles$PANEL), 2L)
  expect_gt(nrow(drawn_layer(plot(none), "GeomTile")), 20)
})

test_that("links join their ends on an ordination", {
  views <- list(taxa = study$counts, features = log(study$features))
  fit <- combi(views, distributions = c("quasi", "gaussian"))
  half <- combi(views[1], distributions = "quasi")
  segments <- drawn_layer(plot_links(links, fit), "GeomSegment")
  views <- plot(fit, featNum = Inf, returnCoords = TRUE)$featureData
  rows <- tidy(links, detected.only = TRUE)
  stretches <- function(drawn, view, names) {
    unlist(drawn / view[match(names, view$featNames), 1:2], use.names = FALSE)
  }
  for (stretch in list(
    stretches(segments[c("x", "y")], views$taxa, rows$taxon),
    stretches(segments[c("xend", "yend")], views$features, rows$feature)
  )) {
    expect_equal(stretch, rep(abs(stretch[1]), 6))
  }
  expect_identical(nrow(drawn_layer(plot_links(links, fit, n = 1), "GeomSegment")), 1L)

  expect_error(plot_links(none, fit), "No link was detected")
  expect_error(plot_links(fit, links), "test_links")
  expect_error(plot_links(links, fit, featNum = 3), "featNum")
  expect_error(plot_links(links, half), "both ends of no link")
})
