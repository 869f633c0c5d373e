test_that("plots and the report say whether a finding rests on a table or on a cohort", {
  study <- cohort_example()
  tables <- lapply(split(seq_len(180), study$samples$cohort), \(rows) study$counts[rows, ])
  results <- list(
    table = score_example(tables = tables, data = study$samples),
    cohort = score_example(tables = study$counts, data = study$samples, strata = ~cohort)
  )
  for (word in names(results)) {
    result <- results[[word]]
    label <- paste("Rests on one", word)
    scales <- ggplot2::ggplot_build(plot(result, taxa = c("t1", "t2")))$plot$scales
    expect_equal(scales$get_scales("shape")$get_labels(), label, ignore_attr = TRUE)
    expect_says(plot(result, "tables")$labels$caption, sprintf("* %s.", label))
    table <- abundance_table(result, Inf)
    expect_says(visible_text(as_html(table)), paste0(label, ": without the strongest"))
  }
})

test_that("a level with no effect does not make a joint finding rest on one cohort", {
  withr::local_seed(3)
  group <- rep(c("a", "b", "c"), 60)
  cohort <- rep(c("x", "y", "z"), each = 60)
  counts <- planted_counts(180, cbind(1.5 * (group == "b"), 3 * (group == "b" & cohort == "x")))
  result <- score_example(
    tables = counts,
    data = sheet_for(counts, group, cohort),
    strata = ~cohort
  )
  rows <- tidy(result)[1:6, ]
  expect_identical(rows$detected, rep(c(TRUE, TRUE, FALSE), 2))
  expect_identical(caveat_rows(rows)$lone, 5L)
  expect_identical(lone_taxa(rows), "t2")
  expect_identical(grep("*", detection_table(rows, result)[-1], fixed = TRUE), 5L)
  expect_identical(lone_taxa(replace(rows, "taxon", "t1")), character())
})

test_that("a taxon that neither group has is not said to be in one of them", {
  rows <- list(one.group = c(TRUE, TRUE, FALSE), estimate = c(Inf, NA, 1))
  expect_equal(caveat_rows(rows)$one.group, 1)
})
