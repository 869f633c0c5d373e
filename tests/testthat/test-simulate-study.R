# Without overdispersion and at this depth, a table shows the model's expected shares.
exact_study <- function(..., depth = c(a = 1e9, b = 1e9), theta = 0) {
  simulate_study(community = 30, causal = 2:4, depth = depth, theta = theta, tau = 0, seed = 1, ...)
}

log_ratios <- function(table) log(table / table[, 1])

test_that("a study has named tables, a sample sheet and the truth", {
  study <- simulate_study(seed = 1)
  expect_named(study$tables, c("amplicon", "shotgun"))
  for (table in study$tables) {
    expect_identical(dimnames(table), list(rownames(study$samples), study$truth$taxon))
    expect_true(all(table >= 0, table == round(table), rowSums(table) >= 2000))
  }
  expect_identical(study$samples$trait, rep(0:1, each = 50))
  expect_identical(study$format.version, 1L)
  expect_output(print(study), "100 samples and 856 taxa, 20 of them causal (seed 1)", fixed = TRUE)
})

test_that("a seed fixes the study on any number of threads, and leaves R's stream alone", {
  withr::local_seed(1)
  stream <- .Random.seed
  study <- simulate_study(seed = 5, n.cores = 1)
  expect_identical(simulate_study(seed = 5, n.cores = 2), study)
  expect_identical(.Random.seed, stream)
  expect_false(identical(simulate_study(seed = -5)$tables, study$tables))
})

test_that("without a seed, R's stream gives one, which the study reports", {
  study <- withr::with_seed(1, simulate_study(10))
  expect_identical(withr::with_seed(1, simulate_study(10)), study)
  expect_identical(simulate_study(10, seed = study$seed), study)
  expect_false(withr::with_seed(2, simulate_study(10))$seed == study$seed)
})

test_that("shares follow the model's equation, with the reported truth", {
  study <- exact_study(confounder = TRUE, fold.change = c(3, 0.5))
  truth <- study$truth
  expect_equal(truth$effect[1:5], log(c(1, 3, 0.5, 3, 1)))
  expect_equal(truth$confounder.effect[truth$confounder.effect != 0], rep(log(1.5), 5))
  expect_true(all(abs(study$samples$confounder - study$samples$trait) <= 1))
  shift <- as.matrix(study$samples) %*% rbind(truth$effect, truth$confounder.effect)
  for (name in names(study$tables)) {
    expected <- exp(sweep(shift, 2, log(truth$abundance) + truth[[paste0("bias.", name)]], "+"))
    expect_lt(max(abs(log_ratios(study$tables[[name]]) - log_ratios(expected))), 0.05)
  }
})

test_that("a given trait or confounder acts for each unit, and levels are evenly spaced", {
  dose <- rep(c(50, 51, 53), 4)
  ratios <- log_ratios(exact_study(trait = dose, missing = 0)$tables$a)
  expect_equal(coef(lm(ratios[, 2] ~ dose))[["dose"]], log(2), tolerance = 0.01)

  level <- factor(rep(c("low", "mid", "high"), 4), c("low", "mid", "high"))
  study <- exact_study(trait = level, fold.change = 4, missing = 0)
  ratios <- log_ratios(study$tables$a)
  expect_equal(unname(diff(ratios[1:3, 2])), log(c(2, 2)), tolerance = 0.01)
  expect_identical(study$samples$trait, level)

  study <- exact_study(12, fold.change = 1, confounder = dose, confounder.fold = 2, missing = 0)
  slopes <- coef(lm(log_ratios(study$tables$a) ~ dose))["dose", ]
  effects <- study$truth$confounder.effect
  expect_equal(unname(slopes), effects - effects[1], tolerance = 0.01)
  expect_identical(study$samples$confounder, dose)
  expect_false(any(study$truth$causal))
})

test_that("tables share the variation of theta, and each has its own of tau", {
  shares <- function(theta, tau) {
    study <- simulate_study(
      4000,
      community = c(1, 1),
      causal = NULL,
      depth = c(1e6, 1e6),
      theta = theta,
      tau = tau,
      bias.sd = 0,
      missing = 0,
      relative = TRUE,
      seed = 1
    )
    sapply(study$tables, function(table) table[, 1])
  }
  # Taking out the first taxon's bias of 1 gives back a baseline with mean 1/2.
  baseline <- plogis(qlogis(shares(0.05, 0)) - 1)
  expect_equal(unname(var(baseline)) / 0.25 / 0.05, matrix(1, 2, 2), tolerance = 0.07)
  counts <- shares(0, c(0.01, 0.001))
  expect_equal(unname(diag(var(counts))) / dlogis(1) / c(0.01, 0.001), c(1, 1), tolerance = 0.07)
  expect_lt(abs(cor(counts)[1, 2]), 0.05)
})

test_that("a subject's samples share a baseline", {
  distances <- function(within) {
    study <- exact_study(
      40,
      subject = rep(1:20, 2),
      theta = 0.01,
      theta.within = within,
      fold.change = 1
    )
    shares <- proportions(study$tables$a, 1)
    c(same = mean((shares[1:20, ] - shares[21:40, ])^2), other = mean(diff(shares)^2))
  }
  expect_lt(distances(0)[["same"]], 1e-8)
  apart <- distances(0.002)
  expect_equal(apart[["same"]] / apart[["other"]] * 6, 1, tolerance = 0.4)
})

test_that("a batch shifts its samples alike in every table", {
  study <- exact_study(4, batch = c("x", "y", "x", "y"), batch.sd = 1, fold.change = 1, missing = 0)
  shifts <- lapply(study$tables, function(table) unname(diff(log_ratios(table))))
  expect_equal(shifts$a[1, ], shifts$b[3, ], tolerance = 0.01)
  expect_equal(sd(shifts$a[1, ]), sqrt(2), tolerance = 0.3)
})

test_that("bad settings are refused by name", {
  bad <- list(
    tau = c(0.1, 0.1, 0.1),
    theta = 1,
    missing = 2,
    relative = "yes",
    seed = 1.5,
    bias.sd = -1,
    fold.change = 0,
    depth = 0,
    depth.ratio = NA,
    subject = 1:3,
    confounder = "age"
  )
  for (arg in names(bad)) {
    expect_error(do.call(simulate_study, bad[arg]), paste0("`", arg, "`"), class = "combiseq_error")
  }
})

test_that("settings for each table follow their names", {
  draw <- function(...) simulate_study(n = 10, community = 60, n.causal = 2, seed = 1, ...)
  turned <- function(amplicon, shotgun) c(shotgun = shotgun, amplicon = amplicon)
  expect_identical(
    draw(relative = turned(FALSE, TRUE), tau = turned(0, 0.1), depth.ratio = turned(1, 3)),
    draw(relative = c(FALSE, TRUE), tau = c(0, 0.1), depth.ratio = c(1, 3))
  )
  expect_refused(draw(depth.ratio = c(shotgun = 3)), "must be \"amplicon\", \"shotgun\"")
})
