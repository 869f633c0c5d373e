test_that("each term is adjusted for the others, and its tables are stored once", {
  withr::local_seed(1)
  x <- stats::rnorm(150)
  z <- x + stats::rnorm(150)
  counts <- planted_counts(150, cbind(0.8 * x))
  samples <- sheet_for(counts, x, z)
  result <- score_example(~ x + z, tables = counts, data = samples)
  rows <- tidy(result)
  expect_identical(
    as.list(rows[rows$term == "z", ]),
    as.list(score_rows(counts, ~z, samples, adjust = ~x))
  )
  expect_covers(rows[1, ], 0.8)
  expect_false(any(rows$detected[rows$term == "z"]))
  expect_identical(glance(result)$term, c("x", "z"))
  expect_identical(result$analyses$z$study$tables, NA)
  expect_identical(tidy(score_example(~., tables = counts, data = samples)), rows)
  expect_identical(nrow(summary(result)$tests), 2L)
  expect_identical(nlevels(drawn_layer(plot(result), "GeomPoint")$PANEL), 2L)
})

test_that("interactions, trends and splines are tested, whatever their coding", {
  withr::local_seed(2)
  arm <- rep(c("a", "b"), 100)
  sex <- rep(c("f", "f", "m", "m"), 50)
  stage <- ordered(sample(4, 200, TRUE))
  age <- stats::runif(200, 20, 80)
  effects <- cbind(1.5 * (arm == "b" & sex == "m"), 0.5 * as.integer(stage), ((age - 50) / 22)^2)
  counts <- planted_counts(200, effects)
  samples <- sheet_for(counts, arm, sex, stage, age)
  formula <- ~ arm * sex + stage + splines::ns(age, 2)
  rows <- score_rows(counts, formula, samples)
  row <- \(taxon, term) rows[rows$taxon == taxon & rows$term == term, ]
  expect_covers(row("t1", "arm: b vs a x sex: m vs f"), 1.5)
  expect_covers(row("t1", "arm: b vs a"), 0.75)
  expect_covers(row("t2", "stage (trend)"), 0.5)
  expect_identical(with(row("t3", "splines::ns(age, 2)"), c(detected, joint)), c(TRUE, TRUE))
  samples$sex <- factor(sex, c("m", "f"))
  expect_equal(
    abs(score_rows(counts, formula, samples)$estimate),
    abs(rows$estimate),
    tolerance = 0.02
  )
  two <- list(a = counts, b = counts[1:150, ])
  expect_true("stage (trend)" %in% score_rows(two, ~stage, samples)$term)
})

test_that("a term that varies both within and between clusters has two parts", {
  withr::local_seed(3)
  subject <- rep(1:50, each = 4)
  usual <- stats::rnorm(50)[subject]
  change <- stats::rnorm(200, sd = 0.6)
  change <- change - stats::ave(change, subject)
  counts <- planted_counts(200, cbind(0.6 * usual, -change))
  samples <- sheet_for(counts, subject, bmi = usual + change)
  rows <- score_rows(counts, ~ bmi + (1 | subject), samples)
  expect_identical(unique(rows$term), c("bmi (between clusters)", "bmi (within clusters)"))
  expect_covers(rows[c(1, 42), ], c(0.6, -1))
  expect_true(all(rows$p.value[c(2, 41)] > 0.01))
  expect_identical(score_rows(counts, ~bmi, samples, cluster = ~subject), rows)
})

test_that("a taxon that goes with survival is found, and one that goes with a covariate is not", {
  skip_if_not_installed("survival")
  withr::local_seed(4)
  frailty <- stats::rnorm(200)
  age <- stats::rnorm(200)
  counts <- planted_counts(200, cbind(frailty, age))
  death <- stats::rexp(200, exp(frailty + age))
  end <- stats::rexp(200, 0.4 * exp(age))
  status <- ifelse(death < end, "dead", "alive")
  samples <- sheet_for(counts, age, days = pmin(death, end), status)
  rows <- score_rows(counts, ~ Surv(days, status == "dead"), samples, adjust = ~age)
  expect_true(rows$conf.low[1] > 0 && rows$p.value[1] < 1e-5)
  expect_gt(rows$p.value[2], 0.01)
  expect_error(score_rows(counts, ~ Surv(days, status), samples), "status in words")
})

test_that("pairwise contrasts take the factor among several terms", {
  result <- score_example(~ age + diet)
  alone <- score_example(~diet, adjust = ~age)
  expect_identical(tidy(pairwise_contrasts(result)), tidy(pairwise_contrasts(alone)))
  expect_error(pairwise_contrasts(result, term = "age"), "`term` must be \"diet\"")
})

test_that("strong main effects are no interaction, and no effect of a correlated term", {
  withr::local_seed(5)
  u <- rep(0:1, 100)
  v <- rep(0:1, each = 100)
  small <- replicate(6, {
    z <- stats::rnorm(200)
    w <- z + stats::rnorm(200, sd = 0.7) > 1
    counts <- planted_counts(
      200,
      cbind(matrix(2 * (u + v - 2), 200, 5), matrix(1.5 * z - 2, 200, 5))
    )
    samples <- sheet_for(counts, u, v, z, w)
    c(
      mean(score_rows(counts, ~ u:v, samples)$p.value[1:5] < 0.05),
      mean(score_rows(counts, ~w, samples, adjust = ~z)$p.value[6:10] < 0.05)
    )
  })
  expect_lt(max(rowMeans(small)), 0.2)
})

test_that("an arm that has less of a taxon all along is no arm by time", {
  withr::local_seed(6)
  arm <- rep(0:1, each = 120)
  time <- rep(0:3 / 3, 60)
  subject <- rep(1:60, each = 4)
  p <- replicate(5, {
    own <- matrix(stats::rnorm(60 * 10, sd = 2), 60)[subject, ]
    effects <- own + 2.5 * arm + 3.5 * time - 9
    effects[, 10] <- 5 * (arm - 0.5) * (time - 0.5)
    counts <- planted_counts(240, effects)
    rows <- score_rows(counts, ~ arm:time + (1 | subject), sheet_for(counts, arm, time, subject))
    rows$p.value[match(paste0("t", 1:10), rows$taxon)]
  })
  expect_lt(mean(p[1:9, ] < 0.05), 0.12)
  expect_lt(max(p[10, ]), 0.001)
})

test_that("a variable's columns are its own, whatever the others are called", {
  samples <- example_study$samples
  samples$PC <- cbind(samples$age, samples$age^2)
  samples$PCR <- seq_len(nrow(samples))
  terms <- \(...) unique(tidy(score_example(..., data = samples))$term)
  expect_identical(terms(~PC, load = ~PCR), c("PC", "PC.1", "PC.2"))
  expect_identical(terms(~ PC + PCR), c("PC", "PC.1", "PC.2", "PCR"))
})

test_that("controls who never change leave the patients' change to be tested", {
  withr::local_seed(6)
  subject <- rep(1:40, each = 2)
  phase <- factor(c(rep("healthy", 30), rep(c("pre", "post"), 25)), c("healthy", "pre", "post"))
  counts <- planted_counts(80, cbind(1.5 * (phase == "post")))
  samples <- sheet_for(counts, subject, phase)
  expect_warning(rows <- score_rows(counts, ~ phase + (1 | subject), samples), "Left out the term")
  expect_identical(rows$term[1], "phase: post vs pre (within clusters)")
  expect_covers(rows[1, ], 1.5)
})

test_that("a plot of shares has the q-values of the term that it shows", {
  result <- score_example(~ age + group)
  expect_match(levels(plot_taxa(result, n = 2)$data$taxon), "for age$")
  expect_match(levels(plot_taxa(result, n = 2, variable = "group")$data$taxon), "for group$")
})

test_that("drop-outs add no test between subjects", {
  withr::local_seed(7)
  visits <- sample(4, 60, replace = TRUE)
  subject <- rep(1:60, visits)
  counts <- planted_counts(length(subject))
  samples <- sheet_for(counts, subject, arm = subject %% 2, time = sequence(visits))
  result <- score_example(~ arm * time + (1 | subject), tables = counts, data = samples)
  within <- vapply(analyses_of(result), \(analysis) analysis$design$within, TRUE)
  expect_identical(within, c(arm = FALSE, time = TRUE, `arm x time` = TRUE))
})
