ages <- tiny_sheet()$age[1:8]
age_from <- function(Y, x = tiny_counts(), ...) one_table(x, Y, ...)$trait[[1]]

test_that("names match in any order, and may be more than the samples", {
  sheet <- tiny_sheet()[10:1, "age", drop = FALSE]
  expect_identical(age_from(sheet), ages)
  expect_identical(age_from(as.matrix(sheet)), ages)
  expect_identical(age_from(as.matrix(sheet)[, 1]), ages)
})

test_that("sample names may stand in any column", {
  sheet <- data.frame(age = tiny_sheet()$age, who = rownames(tiny_sheet()))[10:1, ]
  expect_identical(one_table(Y = sheet)$trait, data.frame(age = ages, row.names = paste0("S", 1:8)))
  expect_identical(age_from(~age, data = sheet), ages)
  expect_refused(age_from(sheet[c(1:10, 5), ]), "`Y` has repeated sample names: \"S6\"")
  numbered <- data.frame(sample_id = 8:1, age = rev(ages))
  expect_identical(age_from(numbered, tiny_counts(1:8)), ages)
})

test_that("row numbers pair by position, but never for `data`", {
  sheet <- data.frame(age = c(0, ages[1:4], 0, ages[5:8]))[-c(1, 6), , drop = FALSE]
  expect_identical(age_from(sheet), ages)
  expect_identical(age_from(model.matrix(~age, sheet)[, -1]), ages)
  expect_refused(age_from(~age, data = sheet), "`data` names none of the samples")
  expect_refused(
    age_from(~age, unname(tiny_counts()), data = tiny_sheet()),
    "`x` has no sample names"
  )
  expect_refused(age_from(ages[-1]), "`Y` has 7 values, but `x` has 8 samples")
  expect_refused(age_from("age"), "use a formula")
})

test_that("numbers are names where they are the samples, and refused where they could be either", {
  expect_identical(age_from(rev(setNames(ages, 101:108)), tiny_counts(101:108)), ages)
  expect_identical(
    age_from(~age, tiny_counts(1:8), data = data.frame(age = ages)[8:1, , drop = FALSE]),
    ages
  )
  expect_refused(age_from(setNames(ages, 1:8), tiny_counts(8:1)), "or only row numbers")
  expect_refused(
    age_from(setNames(ages, 108:101), tiny_counts(paste0("S", 101:108))),
    "row numbers"
  )
})

test_that("foreign names are refused, with both sets", {
  expect_refused(age_from(setNames(ages, paste0("P", 1:8))), "\"P1\".*\"S1\".*unname")
  expect_refused(age_from(data.frame(sample = paste0("P", 1:8), age = ages)), "\"P1\".*\"S1\"")
  expect_refused(age_from(sum), "`Y` must be a vector")
})

test_that("samples that the names do not cover are dropped with a warning", {
  trait <- setNames(ages, paste0("S", 1:8))[-c(2, 5)]
  expect_match(
    said(study <- one_table(Y = trait)),
    "2 samples with no entry in `Y`.*\"S2\", \"S5\""
  )
  expect_identical(study$samples, names(trait))
})
