methods_of <- function(x) sentences(abundance_methods(x))

test_that("a score test's methods are those of its call", {
  data <- example_study$samples
  data$age[1:2] <- NA
  data$site <- rep(c("x", "y"), 50)
  x <- suppressWarnings(score_example(
    ~ group + diet,
    adjust = ~age,
    strata = ~site,
    fdr = 0.05,
    seed = 7,
    against = "total",
    control = list(filter.thresh = 0.3),
    tables = "amplicon",
    data = data
  ))
  text <- methods_of(x)
  expect_says(
    text,
    "associated with group and diet in 83 samples, adjusting for age.",
    "Each term was adjusted for the other",
    "levels were tested jointly",
    "We left out 2 samples with a missing value.",
    sprintf("at least 25 of the samples (30%%), and %d were tested", glance(x)$n.taxa[1]),
    "has not yet been peer-reviewed",
    "as shares of all reads",
    "held the scores fixed and drew the trait again",
    "each of 2 strata",
    "rate of 5% for each term"
  )
  expect_no_match(text, "cluster|Com-2seq|LOCOM|typical|ranks")
  expect_says(methods_of(stored_result("score")), "2 tables (amplicon, shotgun)", "as in Com-2seq")
})

test_that("clusters, loads and ranks are described", {
  withr::local_seed(1)
  counts <- planted_counts(60, taxa = 20)
  colnames(counts) <- paste0("k__B;p__P;c__C;o__O;f__F", 1:5, ";g__", colnames(counts))
  sheet <- sheet_for(
    counts,
    subject = gl(20, 3),
    time = 1:3,
    arm = gl(2, 30),
    qpcr = runif(60, 1, 2)
  )
  of <- \(...) methods_of(score_example(..., tables = counts, data = sheet))
  within <- of(~ time + (1 | subject), load = ~qpcr)
  expect_says(
    within,
    "20 clusters",
    "shuffling within them, taking the larger",
    "total load",
    "its values and its ranks"
  )
  expect_no_match(within, "reads added up")
  expect_says(of(~arm, cluster = ~subject), "each cluster's reads added up")
  ranks <- of(~arm, rank = c("family", "genus"))
  expect_says(ranks, "5 (family) and 20 (genus) were tested", "10% over all ranks")
  expect_no_match(ranks, "each term", ignore.case = TRUE)
})

test_that("samples that one term alone lacks are put down to that term", {
  x <- upgraded(stored_result("terms"))
  x$analyses$age$study$dropped <- data.frame(table = "shotgun", sample = "s", reason = "no reads")
  expect_equal(dropped_sentences(x), "For age, we left out 1 sample with no reads (from shotgun).")
})

test_that("every published test is named and cited", {
  results <- c(
    lapply(c("locom", "locom2", "com_seq", "com_p"), stored_result),
    list(example_result(com_count, on_shared_samples(), n.perm.max = 100))
  )
  used <- vapply(results, \(x) x$analysis$method, "")
  expect_setequal(c(used, "score", "Com2seq"), names(test_methods()))
  for (x in results) {
    expect_says(methods_of(x), paste0("We used ", method_of(x$analysis)$title, " ("), "Bacteroides")
    expect_no_match(methods_of(x), "peer-reviewed|score test|Safeguards")
  }
  expect_says(methods_of(stored_result("pairwise")), "3 pairs", "10,000 perm", "over all pairs")
})

test_that("a published test's methods follow its settings", {
  plain <- methods_of(amplicon_result(permute = FALSE, safeguards = FALSE))
  expect_says(plain, "large-sample test", "safeguards were turned off")
  expect_no_match(plain, "seed")
  expect_says(methods_of(amplicon_result(test = locom2)), "Wald test", "penalty for a rare taxon")
  tables <- example_tables()
  tables$amplicon <- proportions(tables$amplicon, 1)
  shares <- methods_of(example_result(tables = tables, n.perm.max = 100))
  expect_says(shares, "weighted equally, since")
  expect_no_match(shares, "omnibus")
  deep <- at_depths(rep(c(500, 20000), each = 20))
  thinned <- amplicon_result(table = deep, data = sheet_for(deep, group = gl(2, 20)))
  expect_says(methods_of(thinned), "were thinned (seed 1)")
})
