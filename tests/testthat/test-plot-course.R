test_that("a course has each group's mean at each time, with clusters counted once", {
  withr::local_seed(1)
  counts <- planted_counts(120)
  subject <- rep(1:30, each = 4)
  samples <- sheet_for(counts, subject, arm = subject > 15, week = rep(c(0, 0, 2, 6), 30))
  result <- score_example(~ week + arm, tables = counts, data = samples, cluster = ~subject)
  drawn <- plot_taxa(result, "t1", variable = "week", by = "arm")
  band <- drawn_layer(drawn, "GeomRibbon")
  roots <- sqrt(proportions(counts, 1)[, 1])
  expect_equal(
    (band$ymin + band$ymax) / 2,
    as.vector(tapply(roots, samples[c("week", "arm")], mean))
  )
  first <- tapply(roots, samples[c("subject", "week")], mean)[1:15, 1]
  expect_equal(band$ymax[1], stats::t.test(first)$conf.int[2])
  expect_error(plot_taxa(score_example(~ group + age), by = "age"), "is a measurement")
})
