# Each taxon's effect by glm() or brglm2, centred on the median.
plain_effects <- function(counts, reference, trait, confounder = 0 * trait) {
  effect <- function(count) {
    method <- if (mean(count > 0) < 0.4) brglm2::brglmFit else stats::glm.fit
    fit <- glm(
      cbind(count, pmax(counts[, reference], 1)) ~ trait + confounder,
      binomial,
      method = method,
      control = list(epsilon = 1e-12, maxit = 1000)
    )
    coef(fit)[["trait"]]
  }
  effects <- apply(counts, 2, effect)
  effects[reference] <- 0
  effects - median(effects)
}

test_that("locom() and locom2() agree with the reference results", {
  cases <- c(
    "locom-throat",
    "locom-throat-common",
    "locom-throat-continuous",
    "locom2-throat",
    "locom2-origins-shotgun"
  )
  for (name in cases) {
    expect_reference_case(name)
  }
})

test_that("effects are those of glm(), and of brglm2 for rare taxa", {
  skip_if_not_installed("brglm2")
  args <- locom_args(permute = FALSE, safeguards = FALSE)
  result <- do.call(locom, args)
  kept <- args$otu.table[, colMeans(args$otu.table > 0) >= 0.2]
  expect_true(all(c(TRUE, FALSE) %in% (colMeans(kept > 0) < 0.4)))
  reference <- names(which.max(colMeans(kept / rowSums(kept))))
  expected <- plain_effects(kept, reference, args$Y, args$C)
  expect_equal(result$effect.size[1, ], expected, tolerance = 1e-6)
})

test_that("a taxon that is seen in cases only gets the penalised estimate", {
  args <- locom_args(permute = FALSE, C = NULL)
  args$otu.table <- cbind(args$otu.table[, 1:5] + 1, only = 3 * args$Y)
  result <- do.call(locom, c(args, ref.taxon = colnames(args$otu.table)[1]))
  sums <- rowsum(args$otu.table, args$Y) + 0.5
  expect_equal(
    result$effect.size[[1, "only"]] - result$effect.size[[1, 1]],
    diff(log(sums[, "only"] / sums[, 1]))[[1]]
  )
})

test_that("p-values count the permutations that sample.int() gives, ties in full", {
  counts <- locom_args(n = 8)$otu.table[, 1:7] + 1
  trait <- rep(0:1, 4)
  effects <- function(trait) {
    effect <- log(colSums(counts[trait == 1, ]) / colSums(counts[trait == 0, ]))
    effect - median(effect)
  }
  replicates <- withr::with_seed(7, replicate(1500, effects(trait[sample.int(8)])))
  gap <- replicates - effects(trait)
  count <- 2 * pmin(rowSums(gap <= 1e-8), rowSums(gap >= -1e-8)) + 1
  expect_warning(
    result <- locom(
      counts,
      trait,
      seed = 7,
      n.perm.max = 1500,
      n.rej.stop = 1e4,
      fdr.nominal = 0.01,
      balance.depth = FALSE
    ),
    "only 70 distinct permutations.*0.029"
  )
  expect_equal(result$p.otu[1, ], pmin(count / 1501, 1))
})

test_that("the large-sample test is the jackknife of the centred effect", {
  skip_if_not_installed("brglm2")
  args <- locom_args(n = 24, permute = FALSE)
  counts <- args$otu.table <- args$otu.table[, 1:8] + 1
  result <- do.call(locom, c(args, ref.taxon = colnames(counts)[1]))
  without <- sapply(1:24, \(i) plain_effects(counts[-i, ], 1, args$Y[-i], args$C[-i]))
  d <- without - rowMeans(without)
  t <- result$effect.size[1, ] / sqrt(23 / 24 * rowSums(d^2))
  leverage <- residuals(lm(args$Y ~ args$C))^2
  df <- pmin(24 - 3, sum(leverage)^2 / sum(leverage^2) - 1, 3 * rowSums(d^2)^2 / rowSums(d^4))
  expect_equal(result$p.otu.asymptotic[1, ], 2 * pt(-abs(t), df), tolerance = 1e-3)
  expect_null(result$p.otu)
})

test_that("proportions and percentages give the same result", {
  args <- locom_args()
  shares <- args$otu.table / rowSums(args$otu.table)
  run <- function(table) original_fields(do.call(locom, modifyList(args, list(otu.table = table))))
  expect_equal(run(shares), run(100 * shares))
})

test_that("locom2()'s Wald test follows a Yeo-Johnson transformation of the replicates", {
  skip_if_not_installed("car")
  args <- locom_args(n = 30)
  counts <- args$otu.table[, 1:7] + 1
  shares <- counts / rowSums(counts)
  effects <- function(trait) {
    effect <- log(colSums(shares[trait == 1, ]) / colSums(shares[trait == 0, ]))
    effect - median(effect)
  }
  replicates <- withr::with_seed(123, replicate(1000, effects(args$Y[sample.int(30)])))
  wald <- function(observed, values) {
    power <- car::powerTransform(values, family = "yjPower")$lambda
    normal <- car::yjPower(values, power)
    2 * pnorm(-abs(car::yjPower(observed, power) - mean(normal)) / sd(normal))
  }
  expected <- mapply(wald, effects(args$Y), asplit(replicates, 1))
  result <- locom2(counts, 50 * args$Y, safeguards = FALSE)
  expect_equal(unname(result$p.otu.Wald), unname(expected), tolerance = 1e-3)
  expect_equal(result$effect.size[1, ], effects(args$Y) / 50)
})

test_that("locom2() has the stated shapes for several columns, and without permutations", {
  args <- locom_args(Y = gl(3, 1, 40), n.perm.max = NULL, safeguards = FALSE)
  joint <- do.call(locom2, args)
  taxa <- length(joint$p.otu.Wald)
  expect_equal(dim(joint$beta), c(2, taxa))
  expect_equal(dim(joint$beta.var), c(2, 2, taxa))
  distance <- mahalanobis(joint$beta[, 2], 0, joint$beta.var[, TRUE, 2])
  expect_equal(joint$p.otu.Wald[[2]], pchisq(distance, 2, lower.tail = FALSE))
  invariant <- do.call(locom2, modifyList(args, list(safeguards = TRUE)))
  expect_equal(invariant$beta, invariant$effect.size)
  expect_equal(dim(invariant$beta.var), c(2, 2, ncol(invariant$beta)))

  args <- locom_args(permute = FALSE, filter = FALSE)
  plain <- do.call(locom2, args)
  expect_named(plain$beta, colnames(args$otu.table)[colSums(args$otu.table) > 0])
  expect_equal(plain$beta, plain$effect.size[1, ])
  expect_null(plain$p.otu.Wald)
})

test_that("the Wald test claims no more than the design or the replicates allow", {
  args <- locom_args(n = 6, C = NULL, balance.depth = FALSE)
  expect_warning(tiny <- do.call(locom2, args), "only 20 distinct")
  expect_equal(min(tiny$p.otu.Wald), 0.1)
  expect_equal(min(do.call(locom2, locom_args(n.perm.max = 3))$p.otu.Wald), 1 / 4)
})

test_that("in the tails, the Wald test goes by the replicates", {
  result <- do.call(locom2, locom_args(n = 100, C = NULL))
  reached <- result$p.otu.perm[1, ] > 1 / 1001
  tails <- pmin(result$p.otu.Wald, result$p.otu.perm[1, ]) < 0.1
  expect_gt(sum(reached & tails), 3)
  expect_equal(unname(result$p.otu.Wald[reached & tails]), result$p.otu.perm[1, reached & tails])
  expect_gt(sum(!reached), 0)
  expect_true(all(result$p.otu.Wald[!reached] <= 2 / 1001))
  expect_lt(min(result$p.otu.Wald), 1e-4)
})

test_that("locom2() does not call a taxon higher in a group that lacks it", {
  group <- rep(0:1, c(45, 15))
  counts <- at_depths(rep(1e7, 60))
  counts <- cbind(counts, rare = ifelse(group == 0 & 1:60 %% 3 == 0, 5, 0))
  effect <- \(...) locom2(counts, group, verbose = FALSE, ...)$effect.size[[1, "rare"]]
  expect_gt(effect(safeguards = FALSE), 0.5)
  expect_lt(effect(), -1)
})

test_that("the order of a factor's levels changes no test, and no difference between two levels", {
  args <- locom_args(n = 100)
  group <- factor(c("a", "b", "c")[1 + args$Y * (1 + 1:100 %% 2)])
  for (test in list(locom, locom2)) {
    run <- \(levels) do.call(test, modifyList(args, list(Y = factor(group, levels))))
    first <- run(c("a", "b", "c"))
    turned <- run(c("c", "a", "b"))
    expect_gt(sum(headline(first$analysis)$detected), 0)
    expect_equal(headline(turned$analysis), headline(first$analysis), tolerance = 0.005)
    expect_equal(turned$p.otu.asymptotic, first$p.otu.asymptotic, tolerance = 1e-3)
    expect_equal(turned$effect.size[1, ], -first$effect.size[2, ], tolerance = 1e-5)
  }
})

test_that("there is no effect between two levels that both lack a taxon", {
  group <- gl(3, 20)
  counts <- cbind(at_depths(rep(1000, 60)), third = 4 * (group == 3))
  result <- amplicon_result(table = counts, Y = group, data = NULL)
  rows <- tidy(result)[tidy(result)$taxon == "third", ]
  expect_identical(is.na(rows$estimate[!rows$joint]), c(TRUE, FALSE))
  expect_identical(is.na(rows$p.value), c(FALSE, TRUE, FALSE))
  expect_identical(sum(is.na(result$effect.size)), 1L)
  expect_match(printed(result), "third +differs with trait")
  expect_gt(nrow(drawn_layer(plot(result), "GeomPoint")), 0)
})
