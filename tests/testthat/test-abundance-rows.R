test_that("for every method, a contrast has its own test and the joint test its own row", {
  withr::local_seed(12)
  diet <- factor(rep(c("a", "b", "c"), 30))
  counts <- planted_counts(90, cbind(2 * (diet == "c")))
  samples <- sheet_for(counts, diet)
  two <- list(x = counts, y = counts[1:60, ])
  results <- list(
    score_example(~diet, tables = counts, data = samples),
    amplicon_result(Y = ~diet, table = counts, data = samples),
    amplicon_result(Y = ~diet, table = counts, data = samples, test = locom2),
    example_result(com_seq, two, ~diet, data = samples),
    example_result(com_p, two, ~diet, data = samples)
  )
  for (x in results) {
    rows <- tidy(x)[1:3, ]
    expect_identical(rows$term, c("diet", "diet: b vs a", "diet: c vs a"))
    expect_identical(rows$joint, c(TRUE, FALSE, FALSE))
    expect_identical(rows$detected, c(TRUE, FALSE, TRUE))
    expect_identical(rows$p.value > 0.05, c(FALSE, TRUE, FALSE))
    expect_identical(c(rows$estimate[1], rows$direction[c(1, 3)]), c(NA, NA, 1))
    expect_identical(
      describe_direction(rows, x$terms),
      c("differs with diet", "", "higher in c than a")
    )
    expect_identical(glance(x)$n.detected, with(tidy(x), sum(detected & joint)))
  }
})

test_that("both effects are between the levels that the term names", {
  dose <- \(step) tidy(score_example(~ I(step * (group == "case"))))
  columns <- c(effect_columns, presence_columns)
  expect_equal(dose(20)[columns], dose(1)[columns], tolerance = 1e-4)
})

test_that("a factor's contrasts hold their rate over all ranks", {
  withr::local_seed(3)
  group <- gl(3, 20)
  counts <- planted_counts(60, cbind(group == 2))
  colnames(counts) <- sprintf("k__Bacteria;f__F%d;g__G%d", rep(1:20, each = 2), 1:40)
  x <- score_example(
    tables = counts,
    data = sheet_for(counts, group),
    rank = c("family", "genus"),
    control = list(fdr.method = "BH")
  )
  rows <- tidy(x, conf.level = 0.9)
  expect_equal(rows$q.value, ave(rows$p.value, rows$term, FUN = \(p) p.adjust(p, "BH")))
})
