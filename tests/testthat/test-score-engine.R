test_that("an effect is measured against the typical taxon, through a bloom and a depth gap", {
  withr::local_seed(1)
  group <- rep(0:1, 60)
  counts <- planted_counts(120, cbind(3 * group, -group), depth = ifelse(group == 1, 2000, 20000))
  result <- score_example(tables = counts, data = sheet_for(counts, group))
  rows <- tidy(result)
  expect_covers(rows[1:2, ], c(3, -1))
  expect_lt(sum(rows$detected), 5)
  others <- tapply(rowSums(counts[, -(1:2)]) / rowSums(counts), group, \(x) mean(log(x)))
  expect_lt(abs(result$analysis$typical - diff(others)[[1]]), 0.15)
  expect_lt(rows$p.value[1], 1e-12)
  expect_lt(result$p.global, 1e-6)
})

test_that("a factor's joint test has no coding, and each level has its own test", {
  withr::local_seed(12)
  diet <- factor(rep(c("a", "b", "c"), 30))
  counts <- planted_counts(90, cbind(1.2 * (diet == "c")))
  counts[diet != "c", 40] <- 0
  run <- \(diet) score_rows(counts, ~diet, sheet_for(counts, diet))
  rows <- run(diet)
  expect_equal(
    subset(run(factor(diet, c("c", "a", "b"))), joint)$p.value,
    rows$p.value[rows$joint],
    tolerance = 1e-3
  )
  own <- rows[rows$taxon == "t1" & !rows$joint, ]
  expect_true(all(own$conf.low < c(0, 1.2) & c(0, 1.2) < own$conf.high))
  expect_identical(own$detected, c(FALSE, TRUE))
  expect_identical(utils::tail(rows$estimate, 2), c(NA, Inf))
  pairs <- tidy(pairwise_contrasts(score_example(
    ~diet,
    tables = counts,
    data = sheet_for(counts, diet)
  )))
  expect_covers(pairs[pairs$taxon == "t1", ][2:3, ], 1.2)
})

test_that("a rare taxon's p-value is about the chance of where its carriers lie", {
  withr::local_seed(3)
  group <- rep(0:1, c(10, 90))
  counts <- planted_counts(100, cbind(3 * group))
  counts[, 40] <- replace(numeric(100), 96:100, 30)
  expect_gt(score_rows(counts, ~group, sheet_for(counts, group))$p.value[40], 0.4)
})

test_that("a tiny design says how little it can show", {
  withr::local_seed(4)
  group <- rep(0:1, 3)
  counts <- planted_counts(6, cbind(5 * group))
  expect_warning(rows <- score_rows(counts, ~group, sheet_for(counts, group)), "20 distinct")
  expect_gte(min(rows$q.value), 0.1)
  expect_false(anyNA(rows$conf.low))
})

test_that("clusters hold the level when their samples are alike and drift in time", {
  withr::local_seed(5)
  subject <- rep(1:24, each = 6)
  time <- rep(1:6 / 6, 24)
  small <- replicate(12, {
    own <- \() matrix(stats::rnorm(24 * 40), 24)[subject, ]
    counts <- planted_counts(144, own() + own() * time)
    samples <- sheet_for(counts, subject, time, arm = subject %% 2)
    rows <- score_rows(counts, ~ arm * time + (1 | subject), samples)
    tapply(rows$p.value < 0.05, rows$term, mean)
  })
  expect_identical(nrow(small), 3L)
  expect_true(all(rowMeans(small) > 0.01 & rowMeans(small) < 0.08))
})

test_that("clusters with more samples in one group do not seem to have more taxa", {
  withr::local_seed(6)
  subject <- rep(1:60, rep(c(1, 5), each = 30))
  counts <- planted_counts(180)
  counts[, 31:40] <- counts[, 31:40] * stats::rbinom(1800, 1, 0.3)
  samples <- sheet_for(counts, subject, group = subject > 30)
  expect_message(
    result <- test_abundance(counts, ~group, samples, cluster = ~subject, n.cores = 1),
    "120 samples take no part"
  )
  expect_gt(stats::median(result$p.value[31:40]), 0.1)
  expect_match(printed(result), "Unused: +120 samples")
})

test_that("degenerate tables give results or our errors", {
  withr::local_seed(7)
  for (trial in 1:60) {
    n <- sample(5:14, 1)
    counts <- planted_counts(n, taxa = sample(2:6, 1), depth = 10^stats::runif(1, 0.3, 9))
    counts[, 1] <- sample(list(counts[, 1], 7, 0, counts[, 2]), 1)[[1]]
    samples <- sheet_for(counts, x = sample(sample(2:n, 1), n, TRUE), z = sample(3, n, TRUE))
    extra <- sample(list(NULL, list(cluster = ~z), list(strata = ~z), list(adjust = ~z)), 1)[[1]]
    formula <- sample(c(~x, ~ factor(x)), 1)[[1]]
    rows <- tryCatch(
      suppressWarnings(
        do.call(score_rows, c(list(counts, formula, samples), extra)),
        "combiseq_warning"
      ),
      combiseq_error_untestable = \(error) NULL,
      combiseq_error_input = \(error) NULL
    )
    expect_false(anyNA(rows$p.value[rows$joint | !is.na(rows$estimate)]))
    expect_true(all(
      rows$p.value > 0 & rows$q.value >= rows$p.value & rows$q.value <= 1,
      na.rm = TRUE
    ))
    expect_true(all(rows$conf.low <= rows$conf.high, !is.nan(rows$estimate), na.rm = TRUE))
  }
})

test_that("the global p-value is no smaller than a few pairs allow", {
  withr::local_seed(1)
  visit <- rep(0:1, 4)
  counts <- planted_counts(8, matrix(3 * visit, 8, 6))
  samples <- sheet_for(counts, visit, subject = rep(1:4, each = 2))
  expect_warning(
    result <- score_example(~visit, tables = counts, data = samples, cluster = ~subject),
    "only 16 distinct"
  )
  expect_gte(result$p.global, 2 / 16)
})

test_that("one strong finding within clusters shows in the global p-value", {
  withr::local_seed(1)
  dose <- stats::rnorm(100)
  counts <- planted_counts(100, 0.7 * dose, taxa = 60)
  samples <- sheet_for(counts, dose, subject = rep(1:25, 4))
  result <- score_example(~dose, tables = counts, data = samples, cluster = ~subject)
  within <- glance(result)[1, ]
  rows <- tidy(result)
  expect_lt(min(rows$q.value), 0.003)
  expect_lt(within$p.global, 0.05)
})

test_that("no taxon's p-value depends on the seed, and none at all on the order of the input", {
  withr::local_seed(8)
  counts <- planted_counts(60, taxa = 150, depth = 800)
  samples <- sheet_for(counts, x = rep(0:1, 30), age = runif(60), subject = rep(1:20, 3))
  for (formula in c(~x, ~ age + (1 | subject))) {
    run <- \(counts, ...) score_example(formula, ..., tables = counts, data = samples)
    result <- run(counts)
    expect_identical(run(counts, seed = 2)$q.value, result$q.value)
    shuffled <- run(counts[sample(60), sample(150)])
    expect_equal(shuffled$p.value[names(result$p.value)], result$p.value, tolerance = 1e-6)
    expect_equal(shuffled$p.global, result$p.global, tolerance = 1e-6)
  }
})

test_that("matched sets hold the level, however many there are", {
  withr::local_seed(9)
  set <- gl(250, 5)
  case <- rep(c(1, 0, 0, 0, 0), 250)
  counts <- planted_counts(1250, cbind(0.5 * case), taxa = 100, depth = 300)
  samples <- sheet_for(counts, case, set)
  for (role in c("strata", "cluster")) {
    rows <- do.call(score_rows, c(list(counts, ~case, samples), stats::setNames(list(~set), role)))
    expect_covers(rows[1, ], 0.5)
    expect_gt(min(rows$p.value[-1]), 1e-4)
  }
})

test_that("samples whose trait is certain take no part", {
  withr::local_seed(10)
  is_ill <- rep(c(TRUE, FALSE), c(60, 90))
  drug <- is_ill & 1:150 %% 2 == 0
  counts <- planted_counts(150, cbind(1.2 * drug, 3 * is_ill))
  samples <- sheet_for(counts, drug, is_ill)
  run <- \(counts, ...) score_example(~drug, ..., tables = counts, data = samples)
  result <- run(counts, adjust = ~is_ill, control = list(filter.thresh = 0.01))
  expect_identical(glance(result)$n.samples, 60L)
  expect_equal(result$p.value, run(counts[is_ill, ])$p.value, tolerance = 1e-4)
})

test_that("a product that the user made keeps the samples in which it is constant", {
  withr::local_seed(11)
  time <- rep(0:3, 40)
  treated <- time * rep(0:1, each = 80)
  counts <- planted_counts(160, cbind(0.6 * treated))
  samples <- sheet_for(counts, treated, time, subject = gl(40, 4))
  result <- score_example(
    ~ treated + (1 | subject),
    adjust = ~time,
    tables = counts,
    data = samples
  )
  rows <- tidy(result)
  expect_covers(rows[rows$taxon == "t1" & !grepl("between", rows$term), ], 0.6)
})

test_that("one wild value of a trait decides neither a test nor an effect", {
  withr::local_seed(12)
  dose <- rnorm(100)
  counts <- planted_counts(100, cbind(0.5 * dose))
  rows <- score_rows(counts, ~dose, sheet_for(counts, dose = replace(dose, which.max(dose), 999)))
  expect_covers(rows[1, ], 0.5)
})

test_that("five mice against five can show a large change", {
  withr::local_seed(13)
  group <- rep(0:1, 5)
  counts <- planted_counts(10, matrix(4 * group, 10, 2), depth = 5e4)
  expect_no_warning(rows <- score_rows(counts, ~group, sheet_for(counts, group)))
  expect_identical(which(rows$detected), 1:2)
})

test_that("a floor does not turn a gap in depth into changes, also after a sum to a rank", {
  withr::local_seed(14)
  group <- rep(0:1, 200)
  counts <- planted_counts(400, taxa = 60, depth = ifelse(group == 1, 700, 2100))
  counts[counts < 10] <- 0
  colnames(counts) <- sprintf("k__Bacteria;g__G%d;s__G%1$d s%d", rep(1:20, each = 3), 1:60)
  for (rank in c("species", "genus")) {
    rows <- score_rows(counts, ~group, sheet_for(counts, group), rank = rank)
    expect_gt(min(rows$p.value), 0.002)
  }
})

test_that("the baseline is the typical taxon through a bloom, and the total if most taxa fall", {
  withr::local_seed(15)
  group <- rep(0:1, 60)
  run <- \(effects) {
    counts <- planted_counts(120, outer(group, effects))
    score_example(tables = counts, data = sheet_for(counts, group))
  }
  bloom <- run(3)
  expect_identical(bloom$analysis$baseline, c(1, 1))
  expect_identical(bloom$detected[1], "t1")
  loss <- run(c(0, 0, 0, seq(-0.5, -5, length.out = 37)))
  expect_identical(loss$analysis$baseline, c(0, 0))
  expect_true(all(tidy(loss)$direction[20:40] == -1))
})

test_that("a cohort with only one group is no obstacle", {
  study <- cohort_example()
  study$samples$group[study$samples$cohort == "z"] <- 0
  rows <- score_rows(study$counts, ~group, study$samples, strata = ~cohort)
  expect_covers(rows[1, ], 1)
  expect_lt(rows$p.replicated[1], 0.01)
})
