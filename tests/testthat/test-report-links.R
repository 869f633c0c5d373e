test_that("a report of links has their directions, what was left out, and all of tidy()", {
  study <- linked_study()
  study$features[, "f8"] <- 1
  links <- suppressWarnings(links_of(study, adjust = ~age, fdr = 1e-4))
  html <- report_html(links)
  expect_says(
    visible_text(html),
    "3 links detected in 210 tests",
    "Rise together (2 links)",
    "One falls as the other rises (1 link): t2 with f2 (r = -0.",
    "too often missing (1) f8",
    "30 taxa against 7 features in 120 samples, adjusting for sequencing depth and age.",
    "has not yet been peer-reviewed"
  )
  expect_equal(downloads(html)[[1]], tidy(links), tolerance = 1e-15)
})

test_that("too many links are cut to the strongest, and counted", {
  links <- stored_result("links")
  html <- report_html(links, max.rows = 4)
  expect_equal(downloads(html)[[1]], tidy(links)[1:4, ], tolerance = 1e-15)
  expect_says(html, "first 4 of 60 rows", "leaves out 56, with 7 detected rows")
})

test_that("links in clusters, of which none is detected, are reported", {
  links <- links_of(linked_study(effect = 0), cluster = ~subject, fdr = 1e-4)
  text <- visible_text(report_html(links))
  expect_says(text, "No link detected in 480 tests", "30 clusters", "and compared samples within")
  expect_no_match(text, "Rise together")
})
