test_that("a stored analysis repeats itself, also after saving", {
  file <- withr::local_tempfile()
  for (x in list(example_result(C = ~age), example_result(com_p), amplicon_result(test = locom2))) {
    saveRDS(x, file)
    analysis <- readRDS(file)$analysis
    again <- new_abundance_result(list(retest(analysis, analysis$settings)))
    expect_identical(tidy(again), tidy(x))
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

# Each bound is about three standard errors above the nominal rate. validation/ has the exact ones.
for (name in setdiff(names(test_methods()), "Com2seq")) {
  test_that(paste(name, "holds its level and its false discovery rate, and has power"), {
    method <- test_method(name)
    outcome <- function(seed, fold.change) {
      simulated <- simulate_study(
        60,
        community = 60,
        causal = "M1",
        n.causal = 8,
        fold.change = fold.change,
        depth = c(a = 2000, b = 10000)[seq_len(1 + method$several.tables)],
        depth.ratio = 3,
        seed = seed,
        n.cores = 1
      )
      settings <- method$settings(
        fdr.nominal = 0.1,
        seed = seed,
        n.perm.max = 1000,
        n.cores = 1,
        verbose = FALSE
      )
      analysis <- run_method(name, prepare_simulated(simulated), settings)
      test <- headline(analysis)
      is_causal <- analysis$taxa %in% simulated$truth$taxon[simulated$truth$causal]
      c(
        rejects = test$global <= 0.05,
        small = mean(test$p <= 0.05),
        found = sum(test$detected & is_causal),
        fdr = sum(test$detected & !is_causal) / max(sum(test$detected), 1)
      )
    }
    null <- rowMeans(sapply(1:60, outcome, 1))
    expect_lt(null[["rejects"]], 0.14)
    expect_lt(null[["small"]], 0.07)
    effect <- rowMeans(sapply(1:40, outcome, 4))
    expect_lt(effect[["fdr"]], 0.17)
    expect_gt(effect[["found"]], 3)
  })
}
