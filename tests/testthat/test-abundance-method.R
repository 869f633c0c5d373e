test_that("a stored analysis repeats itself, also after saving", {
  file <- withr::local_tempfile()
  for (x in list(example_result(C = ~age), example_result(com_p), amplicon_result(test = locom2))) {
    saveRDS(x, file)
    analysis <- readRDS(file)$analysis
    expect_identical(tidy_analysis(retest(analysis, analysis$settings)), tidy(x))
  }
})

test_that("only data that cannot be tested become a warning", {
  expect_warning(
    expect_null(unless_untestable(abort_untestable("Too few."), "Left {out}.")),
    "Left \\{out\\}.*Too few"
  )
  expect_error(unless_untestable(stop("A fault."), "Left out."), "A fault")
  internal <- list(error = list(kind = "request", message = "Malformed."))
  expect_error(unless_untestable(from_core(internal), "Left."), class = "combiseq_error_internal")
  expect_error(unless_untestable(check_flag(2, "x"), "Left."), class = "combiseq_error_input")
  nested <- \() in_context(as_untestable(check_flag(2, "x")), "There.")
  expect_warning(unless_untestable(nested(), "Left out."), "There")
})
