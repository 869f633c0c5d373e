test_that("a stored analysis repeats itself, also after saving", {
  file <- withr::local_tempfile()
  for (x in list(example_result(C = ~age), example_result(com_p), amplicon_result(test = locom2))) {
    saveRDS(x, file)
    analysis <- readRDS(file)$analysis
    expect_identical(tidy_analysis(retest(analysis, analysis$settings)), tidy(x))
  }
})

test_that("only our own errors become warnings", {
  expect_warning(
    expect_null(unless_untestable(abort_combiseq("Too few."), "Left {out}.")),
    "Left \\{out\\}.*Too few"
  )
  expect_error(unless_untestable(stop("A fault."), "Left out."), "A fault")
})
