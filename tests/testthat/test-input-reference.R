test_that("a reference gives the result of a factor with that level first, for every method", {
  samples <- example_study$samples
  releveled <- transform(samples, group = relevel(group, "case"), sex = relevel(sex, "male"))
  for (method in c("score", "locom", "locom2")) {
    control <- if (method == "score") list() else list(permute = FALSE)
    rows <- \(...) {
      tidy(score_example(
        ~ group * sex,
        tables = "amplicon",
        method = method,
        control = control,
        ...
      ))
    }
    chosen <- rows(reference = c(sex = "male", group = "case"))
    expect_identical(chosen, rows(data = releveled))
    expect_match(chosen$term, "control vs case|female vs male")
  }
})

test_that("any variable of groups takes a reference", {
  sheet <- transform(tiny_sheet(), old = age > 40, dose = c(10, 1e5), stage = ordered(group))
  first <- \(Y, ...) levels(one_table(Y = Y, data = sheet, reference = list(...))$trait[[1]])
  expect_identical(first(~site, site = "b"), c("b", "a", "c"))
  expect_identical(first(~old, old = TRUE), c("TRUE", "FALSE"))
  expect_identical(first(~dose, dose = 100000L), c("1e+05", "10"))
  expect_identical(first(~stage, stage = "control"), c("control", "case"))
  expect_identical(first(~ factor(age), age = 45)[1:2], c("45", "28"))
  expect_identical(first(~ I(age > 40), `I(age > 40)` = "TRUE"), c("TRUE", "FALSE"))
  sheet$site[1] <- NA
  expect_identical(first(~ addNA(site), site = NA), c("(missing)", "a", "b", "c"))
})

test_that("a reference that cannot serve is refused", {
  refuses <- function(reference, pattern, Y = ~ group + age) {
    expect_refused(one_table(Y = Y, C = ~site, data = tiny_sheet(), reference = reference), pattern)
  }
  refuses("control", "must name each variable")
  refuses(list(group = c("case", "control")), "must name each variable")
  refuses(c(group = "case", group = "control"), "more than one level")
  refuses(c(arm = "a"), "\"arm\".*The formula has \"group\", \"age\"")
  refuses(c(group = "Control"), "\"Control\".*Its levels are \"case\", \"control\"")
  refuses(c(site = "a"), "only adjusted for")
  refuses(c(age = 31), "is a measurement")
  refuses(c(age = 31), "trend", ~ ordered(age))
})
