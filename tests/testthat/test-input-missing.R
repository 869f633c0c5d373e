test_that("an explicit NA level keeps its samples, however it is given", {
  sheet <- tiny_sheet()
  sheet$site[c(1, 6)] <- NA
  sheet$kept <- addNA(sheet$site)
  expected <- factor(replace(sheet$site, c(1, 6), "(missing)"), c("a", "b", "c", "(missing)"))
  for (formula in c(~kept, ~ addNA(site), ~ factor(site, exclude = NULL), ~ addNA(ordered(site)))) {
    expect_identical(two_tables(Y1 = formula, data = sheet)$trait[[1]], expected)
    expect_identical(two_tables(C1 = formula, data = sheet)$confounders[[1]], expected)
  }
  by_table <- two_tables(C1 = sheet$kept[1:8], C2 = sheet$kept[5:10])
  expect_identical(by_table$confounders[[1]], expected)
  crossed <- two_tables(C1 = ~ addNA(site) * age, data = sheet)
  expect_true("addNA(site)(missing):age" %in% names(crossed$confounders))
  expect_length(crossed$samples, 10)
  expect_length(one_table(C = addNA(c(1:7, NA)))$samples, 8)

  sheet$age[2] <- NA
  text <- said(study <- two_tables(C1 = ~ addNA(site) + poly(age, 2), data = sheet))
  expect_identical(study$dropped$sample, "S2")
  expect_match(text, "Missing: \"age\" in 1 sample[.]")
})

test_that("the NA level is tested like any other", {
  samples <- example_study$samples
  samples$diet[1:20] <- NA
  rows <- tidy(score_example(~ addNA(diet), data = samples, tables = "amplicon"))
  expect_true("addNA(diet): (missing) vs omnivore" %in% rows$term)
})

test_that("a warning names what is missing, and the loss in each group", {
  sheet <- tiny_sheet()
  sheet$age[c(1, 3, 5, 10)] <- NA
  for (text in c(
    said(two_tables(C1 = ~ site + age, data = sheet)),
    said(two_tables(C1 = ~ site + log(age), data = sheet)),
    said(two_tables(Y1 = ~ factor(group) + log(age), data = sheet))
  )) {
    expect_match(text, "Missing: \"age\" in 4 samples[.]")
    expect_match(text, "By \"group\", that is 3 of 5 \"case\" and 1 of 5 \"control\"")
  }
  text <- said(two_tables(C1 = ~ site + cut(age, c(30, 50, 70))))
  expect_match(text, "Missing: \"cut(age, c(30, 50, 70))\" in 1 sample.", fixed = TRUE)
  expect_no_match(said(two_tables(Y1 = ~age, data = sheet)), "By ")
  sheet$age <- NA
  expect_refused(two_tables(C1 = ~ site + age, data = sheet), "No sample.*Missing: \"age\"")
})

test_that("the warning stays short with many variables and groups", {
  x <- tiny_counts(paste0("S", 1:40))
  C <- as.data.frame(ifelse(diag(40)[, 1:9] == 1, NA, 1:40))
  text <- said(one_table(x, rep(paste0("{g", 0:9, "}"), 4), C))
  expect_match(text, "\"V4\" in 1 sample and 5 more[.]")
  expect_match(text, "1 of 4 \"{g3}\" and no larger share of 6 others.", fixed = TRUE)
})
