confounders_of <- function(C, data = tiny_sheet()) one_table(C = C, data = data)$confounders

test_that("a formula gives the columns of model.matrix()", {
  sheet <- tiny_sheet()[1:8, ]
  for (formula in c(
    ~ site + log(age),
    ~ poly(age, 2),
    ~ group * age,
    ~ group:age,
    ~.,
    ~ . - site
  )) {
    columns <- expand_variables(confounders_of(formula), 8)$columns
    expect_equal(columns, model.matrix(formula, sheet)[, -1], ignore_attr = TRUE)
  }
  expect_null(confounders_of(~1))
})

test_that("a formula is evaluated once over all tables", {
  study <- two_tables(C1 = ~ scale(age))
  expect_equal(study$confounders[[1]], as.vector(scale(tiny_sheet()$age)))
  expect_identical(two_tables(Y2 = ~group, C1 = ~age, C2 = ~age), two_tables(C1 = ~age))
  renamed <- cbind(tiny_sheet(), arm = tiny_sheet()$group)
  expect_identical(two_tables(Y2 = ~arm, data = renamed), two_tables())
})

test_that("a formula takes settings from its surroundings, but no variables", {
  cutoff <- 40
  weight <- 1:10
  expect_identical(confounders_of(~ I(age > cutoff))[[1]], tiny_sheet()$age[1:8] > 40)
  expect_refused(confounders_of(~ age + weight), "uses \"weight\".*columns are \"group\"")
  expect_refused(confounders_of(~ body - site, cbind(tiny_sheet(), `body-site` = 1)), "backticks")
})

test_that("missing values do not upset a formula's functions", {
  sheet <- tiny_sheet()
  sheet$age[3] <- NA
  expect_match(said(frame <- confounders_of(~ poly(age, 2), sheet)), "missing value in `C`.*\"S3\"")
  expect_identical(dim(frame), c(7L, 2L))
})

test_that("a formula that cannot be used is refused", {
  expect_refused(confounders_of(age ~ site), "one-sided")
  expect_refused(confounders_of(~ age + (1 | site)), "cluster =")
  expect_refused(confounders_of(~age, NULL), "`x` has no sample data")
  expect_refused(confounders_of(~ log(site)), "`C` could not be evaluated")
  expect_refused(confounders_of(~age, cbind(tiny_sheet(), age = 1)), "more than one column")
  expect_refused(confounders_of(~age, "samples.tsv"), "read_samples")
})

test_that("offsets and survival times are refused", {
  sheet <- data.frame(group = rep(0:1, 4), days = 1:8, offset = 8:1, row.names = paste0("S", 1:8))
  study <- \(...) one_table(tiny_counts(rownames(sheet)), ..., data = sheet)
  expect_refused(study(Y = ~group, C = ~ offset(log(days))), "`C` cannot have an `offset")
  expect_named(study(Y = ~group, C = ~offset)$confounders, "offset")
  expect_refused(study(Y = ~ survival::Surv(days, group)), "survival times")
  expect_refused(study(Y = Surv(days, group) ~ 1), "survival times")
  times <- structure(cbind(time = sheet$days, status = sheet$group), class = "Surv")
  expect_refused(study(Y = times), "survival times")
  sheet$times <- times
  expect_refused(study(Y = ~times), "survival times")
})
