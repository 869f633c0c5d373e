# Twenty taxa in two tables, of which the first is the usual reference.
small_study <- function(n, causal, ...) {
  simulate_study(
    n,
    community = c(30, 20:2),
    causal = causal,
    missing = 0,
    bias.sd = 0,
    seed = 1,
    theta = 0.002,
    tau = 0.002,
    ...
  )
}

joint <- function(study, ..., verbose = FALSE) {
  com_seq(
    study$tables,
    ~trait,
    data = study$samples,
    seed = 1,
    n.perm.max = 500,
    ...,
    verbose = verbose
  )
}

test_that("a small study's reference is replaced if it goes with the trait", {
  study <- small_study(20, causal = 1:3, fold.change = 3)
  messages <- capture_messages(result <- joint(study, verbose = TRUE))
  expect_match(messages, "may go with", all = FALSE)
  expect_false(names(result$ref.taxon) %in% study$truth$taxon[1:3])
  named <- joint(study, ref.taxon = names(result$ref.taxon))
  expect_identical(result$p.taxa.omni, named$p.taxa.omni)
  expect_named(joint(study, ref.taxon = "taxon01")$ref.taxon, "taxon01")
})

test_that("the usual reference stays if it is steady, or the study is large, or has one table", {
  expect_named(joint(small_study(20, causal = 19:20, fold.change = 3))$ref.taxon, "taxon01")
  expect_named(joint(small_study(60, causal = 1, fold.change = 3))$ref.taxon, "taxon01")
  alone <- small_study(20, causal = 1, fold.change = 3, depth = 1e4)
  expect_named(joint(alone)$ref.taxon, "taxon01")
})

test_that("a taxon that many samples lack does not become the reference", {
  study <- simulate_study(
    trait = rep(1:34, each = 3) %% 2,
    subject = rep(1:34, each = 3),
    community = 150,
    seed = 1
  )
  analysis <- joint(study, cluster = ~subject)$analysis
  presence <- \(taxon) min(sapply(study$tables, \(x) mean(x[, taxon] > 0)))
  expect_lt(min(sapply(analysis$references[1:6], presence)), 0.5)
  expect_false(analysis$reference == analysis$references[1])
  expect_gte(presence(analysis$reference), 0.9)
})

test_that("a small difference in depth is balanced only if the shallow group is the smaller", {
  thinned <- function(n, ratio) {
    study <- simulate_study(
      n,
      community = 20,
      n.causal = 0,
      depth = 1e4,
      depth.ratio = ratio,
      seed = 1
    )
    result <- locom(study$tables[[1]], study$samples$trait, permute = FALSE, verbose = FALSE)
    length(result$analysis$depth) > 0
  }
  expect_true(thinned(c(50, 150), 1.5))
  expect_false(thinned(c(150, 50), 1.5))
  expect_false(thinned(c(100, 100), 1.5))
  expect_true(thinned(c(150, 50), 2.5))
})

test_that("depths are balanced in a table that lacks a level, and within pairs", {
  group <- setNames(gl(3, 1, 60), paste0("s", 1:60))
  deep <- at_depths(ifelse(group == 2, 1e5, 1000))[group != 3, ]
  tables <- list(a = at_depths(rep(1000, 60)), b = deep)
  result <- example_result(tables = tables, Y = group, data = NULL)
  expect_equal(result$analysis$depth, c(b = 100))

  subject <- rep(1:12, each = 2)
  paired <- at_depths(round(exp(6 + subject / 2)) * c(1, 3))
  result <- amplicon_result(table = paired, Y = rep(0:1, 12), cluster = subject, data = NULL)
  expect_equal(unname(result$analysis$depth), 3)
})

test_that("a shallow level costs the other pairs nothing, and prevalences are as measured", {
  group <- factor(rep(c("a", "b", "blank"), c(20, 20, 12)))
  counts <- at_depths(ifelse(group == "blank", 100, 50000))
  result <- amplicon_result(table = counts, Y = group, data = NULL)
  rows <- tidy(result)
  expect_lt(length(unique(rows$taxon)), 20)
  expect_equal(rows$prevalence, unname(colMeans(counts > 0)[rows$taxon]))

  pair <- pairwise_contrasts(result, n.cores = 1, verbose = FALSE)$contrasts[[1]]
  alone <- amplicon_result(
    table = counts[1:40, ],
    Y = group[1:40],
    ref.taxon = pair$reference,
    data = NULL
  )
  expect_equal(pair$effect, alone$analysis$effect)
})

test_that("the choice of reference does not depend on the seed", {
  tables <- lapply(on_shared_samples(), \(x) x[c(1:10, 51:60), ])
  effects <- function(seed) {
    sheet <- example_study$samples
    com_seq(tables, ~group, data = sheet, seed = seed, n.perm.max = 1, verbose = FALSE)
  }
  effects <- lapply(1:6, \(seed) effects(seed)$effect.size.we)
  expect_length(unique(effects), 1)
})
