tiny_study <- function(sizes) {
  withr::local_seed(1)
  group <- factor(rep(letters[seq_along(sizes)], sizes))
  counts <- planted_counts(sum(sizes), cbind(4 * (group == "b")), taxa = 15)
  list(counts = counts, samples = sheet_for(counts, group))
}

test_that("a design that can detect nothing says so once, and in print() and the report", {
  study <- tiny_study(c(3, 3))
  told <- capture_warnings(x <- score_example(tables = study$counts, data = study$samples))
  expect_length(told, 1)
  for (text in list(told, printed(x), visible_text(as_html(abundance_findings(x))))) {
    expect_says(
      one_line(text),
      "only 20 distinct permutations, which are too few to detect anything"
    )
  }
  study <- tiny_study(c(5, 5))
  expect_no_warning(score_example(tables = study$counts, data = study$samples))
})

test_that("a contrast that can detect nothing is named, though the joint test can", {
  study <- tiny_study(c(3, 12, 3))
  expect_warning(x <- score_example(tables = study$counts, data = study$samples), "c vs a\" has")
  expect_true("t1" %in% x$detected)
  expect_says(printed(x), "\"group: c vs a\" has only 20 distinct")
})

test_that("pairwise contrasts say it once for every method", {
  study <- tiny_study(c(3, 3, 3))
  two <- list(a = study$counts, b = study$counts)
  results <- suppressWarnings(list(
    score_example(tables = study$counts, data = study$samples),
    amplicon_result(table = study$counts, data = study$samples),
    amplicon_result(table = study$counts, data = study$samples, test = locom2),
    example_result(com_p, two, data = study$samples)
  ))
  for (x in results) {
    told <- capture_warnings(pairs <- pairwise_contrasts(x, n.cores = 1, verbose = FALSE))
    expect_length(told, 1)
    expect_says(one_line(told), "have at most 20 distinct")
    expect_says(printed(pairs), "have at most 20 distinct")
  }
})

test_that("a plan for too few samples says so", {
  plan <- \() {
    estimate_power(
      n = c(6, 30),
      depth = c(a = 2000),
      community = 30,
      n.causal = 3,
      n.sim = 2,
      method = "score",
      seed = 1,
      n.cores = 1,
      verbose = FALSE
    )
  }
  expect_warning(power <- plan(), "With 6 samples")
  expect_identical(power$out.of.reach, c(TRUE, FALSE))
  expect_says(printed(power), "With 6 samples (a), there are too few distinct permutations")
})
