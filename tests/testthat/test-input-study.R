test_that("a study keeps the order of rows and columns, and lists samples as they appear", {
  b <- tiny_counts(paste0("S", 10:5), c("Rothia", "Slackia", "Dorea"))
  study <- two_tables(b = b, C1 = ~age)
  expect_identical(study$tables, list(a = tiny_counts(), b = b))
  expect_identical(study$samples, paste0("S", c(1:8, 10, 9)))
  expect_identical(study$confounders$age, tiny_sheet()[study$samples, "age"])
  expect_identical(nrow(study$dropped), 0L)
})

test_that("an empty sample leaves its own table only, with a warning", {
  a <- tiny_counts()
  a[c("S1", "S5"), ] <- 0
  expect_match(said(study <- two_tables(a)), "2 samples with no reads from `a`: \"S1\", \"S5\"")
  expect_identical(
    study$dropped,
    data.frame(table = "a", sample = c("S1", "S5"), reason = "no reads")
  )
  expect_identical(study$samples, paste0("S", c(2:4, 6:8, 5, 9:10)))
  expect_identical(as.character(study$trait$group), tiny_sheet()[study$samples, "group"])
})

test_that("dropping samples keeps the study consistent", {
  study <- two_tables(Y1 = ~site, cluster = ~group, strata = rep(1:2, 5))
  kept <- drop_samples(study, c("S1", "S2", "S6", "S7"), "another level", warn = FALSE)
  expect_identical(levels(kept$trait$site), c("b", "c"))
  expect_identical(kept$strata, factor(c(1, 2, 1, 2, 1, 2)))
  expect_identical(kept$dropped$table, rep(c("a", "b"), c(4, 2)))
  expect_identical(drop_samples(study, "S1", "none", table = 2), study)
  expect_refused(drop_samples(study, paste0("S", 5:10), "no reads"), "No sample of `b` is left")
})

test_that("a trait, or confounders, for one table only are refused", {
  expect_refused(two_tables(C1 = 1:8), "`C1` is given, but nothing like it for `b`")
  expect_refused(two_tables(C2 = ~age), "`C2` is given, but nothing like it for `a`")
  expect_refused(two_tables(Y1 = NULL, Y2 = 1:6), "`Y1` is missing")
  expect_refused(two_tables(Y1 = ~1), "`Y1` holds no variable")
})

test_that("several variables make one set of strata", {
  expect_identical(nlevels(two_tables(strata = ~ group + site)$strata), 6L)
})

test_that("the analyses pass on what the input path says", {
  x <- tiny_counts()
  expect_refused(locom(x, rep(1, 8)), "constant")
  expect_refused(Com2seq(x, x, 1:8, 8:1), "differs between the tables")
  x <- cbind(x, rare = 0)
  x["S1", ] <- c(0, 0, 0, 5)
  expect_match(said(locom(x, rep(0:1, 4), n.perm.max = 100, seed = 1)), "Dropped 1 sample.*\"S1\"")
})

test_that("a study has the name of its clusters' variable", {
  expect_identical(two_tables(cluster = ~site)$clustered.by, "site")
  expect_length(two_tables(cluster = rep(1:5, 2))$clustered.by, 0)
  model <- parse_model(~ group + (1 | site), NULL, NULL)
  expect_identical(two_tables(cluster = model$cluster)$clustered.by, "site")
})
