study <- linked_study()
links <- links_of(study, adjust = ~age)

test_that("tidy() has a row for each pair, the strongest first", {
  rows <- tidy(links)
  expect_identical(nrow(unique(rows[c("taxon", "feature")])), 240L)
  expect_false(is.unsorted(rows$q.value))
  expect_identical(rows$p.value, links$pairs$p.value[cbind(rows$taxon, "samples", rows$feature)])
  expect_equal(tidy(links, detected.only = TRUE), rows[rows$q.value < 0.1, ])
  expect_identical(as.data.frame(links), rows)
  expect_identical(glance(links)$n.detected, sum(rows$detected))
})

test_that("there is one false discovery rate over all pairs", {
  rows <- tidy(links)
  expect_equal(rows$q.value, p.adjust(rows$p.value, "BH"))
})

test_that("print() says what was tested and found", {
  expect_match(printed(links), "for depth, age")
  expect_match(printed(links), "links detected in 240 tests")
  expect_match(printed(links), "t2 +f2 +-0[.][0-9]{2}")
  expect_match(printed(links, n = 1), "more links")
  expect_match(printed(links_of(study, fdr = 1e-12, features = study$features[, 5:8])), "No link")
  expect_match(printed(links_of(study, cluster = ~subject)), "30 clusters.?, compared within")
})

test_that("print(), the plot and the report say what taxa are measured against", {
  links <- test_links(example_study$amplicon, example_study$metabolome[, 1:4], verbose = FALSE)
  links$range <- c(1, 1, 1, 1, 0.4, 1, 1, 1)
  line <- "typical taxon, since most taxa keep in step with it (for 1 of 4 features, with a safety"
  expect_says(printed(links), line)
  expect_says(one_line(plot(links)$labels$caption), line)
  expect_says(visible_text(as_html(link_findings(links, tidy(links)))), line, "Safety margin")
  links$range[] <- 0
  expect_says(printed(links), "Measured: as shares of all reads, since too many")
})
