run_com2seq <- function(...) original_fields(do.call(Com2seq, com2seq_args(...)))

test_that("no result depends on the number of threads", {
  expect_identical(run_com2seq(n.cores = 2), run_com2seq(n.cores = 1))
  expect_identical(run_com2seq(Y1 = ~diet, n.cores = 2), run_com2seq(Y1 = ~diet, n.cores = 1))
})

test_that("no result depends on the unit or origin of the trait or the confounders", {
  plain <- run_com2seq(Y1 = ~age, C1 = ~ group + as.numeric(diet))
  moved <- run_com2seq(Y1 = ~ I(1e6 * age + 1e8), C1 = ~ group + I(5 - as.numeric(diet) / 1e4))
  effects <- startsWith(names(plain), "effect")
  expect_identical(moved[!effects], plain[!effects])
  expect_equal(moved$effect.size.we * 1e6, plain$effect.size.we, tolerance = 1e-9)
})

test_that("no result depends on the order of taxa, or on sparse storage", {
  skip_if_not_installed("Matrix")
  plain <- run_com2seq()
  backwards <- function(x) x[, rev(seq_len(ncol(x)))]
  turned <- run_com2seq(
    table1 = backwards(example_study$amplicon),
    table2 = Matrix::Matrix(backwards(example_study$shotgun), sparse = TRUE)
  )
  for (field in c("effect.size.we", "p.taxa.wc", "p.taxa.omni")) {
    expect_identical(turned[[field]][, colnames(plain[[field]]), drop = FALSE], plain[[field]])
  }
  expect_identical(turned$p.global.omni, plain$p.global.omni)
})

test_that("lesser SIMD levels give the same p-values, up to a rare near tie", {
  best <- run_com2seq()
  for (level in c("avx2", "sse4.2", "sse2")) {
    lesser <- withr::with_envvar(c(COMBISEQ_SIMD = level), run_com2seq())
    expect_equal(lesser$effect.size.wc, best$effect.size.wc, tolerance = 1e-9)
    expect_lte(max(abs(lesser$p.taxa.omni - best$p.taxa.omni)), 0.005)
  }
})

test_that("a seed leaves R's random stream alone, and NULL draws one from it", {
  args <- locom_args()
  withr::local_seed(1)
  before <- .Random.seed
  do.call(locom, args)
  expect_identical(.Random.seed, before)
  drawn <- do.call(locom, modifyList(args, list(seed = NULL)))
  expect_equal(drawn$seed, withr::with_seed(1, sample.int(1e6, 1)))
  expect_identical(do.call(locom, modifyList(args, list(seed = drawn$seed)))$p.otu, drawn$p.otu)
})

test_that("any number of permutations works, and two tables get at least 10,000", {
  for (n in c(1, 7, 1001)) {
    result <- do.call(locom, locom_args(n.perm.max = n, n.rej.stop = 1e4, fdr.nominal = 1e-6))
    expect_equal(result$n.perm.completed, n)
    expect_true(all(result$p.otu >= 1 / (n + 1) & result$p.otu <= 1))
  }
  expect_equal(run_com2seq(n.perm.max = NULL, n.rej.stop = 40)$n.perm.completed, 10000)
})

test_that("the filter also keeps a taxon that is common only in the union of the tables", {
  args <- com2seq_args()
  add <- function(x, rows) cbind(x, Rare = replace(numeric(nrow(x)), rownames(x) %in% rows, 5))
  both <- intersect(rownames(args$table1), rownames(args$table2))
  is_kept <- function(first, second) {
    result <- run_com2seq(table1 = add(args$table1, first), table2 = add(args$table2, second))
    "Rare" %in% colnames(result$p.taxa.omni)
  }
  expect_true(is_kept(both[1:10], both[11:20]))
  expect_false(is_kept(both[1:10], both[1:10]))
})

test_that("a sample that the filter empties is dropped, as if it had never been there", {
  args <- locom_args()
  args$otu.table <- cbind(args$otu.table, rare = 0)
  args$otu.table[1, ] <- c(numeric(ncol(args$otu.table) - 1), 3000)
  expect_warning(result <- do.call(locom, args), "no reads in the taxa that pass the filter")
  clean <- modifyList(args, list(otu.table = args$otu.table[-1, ], Y = args$Y[-1], C = args$C[-1]))
  expect_identical(original_fields(result), original_fields(do.call(locom, clean)))
})

test_that("taxa of a table in which the trait is constant are left out, with a warning", {
  args <- com2seq_args()
  cases <- args$table2[args$data[rownames(args$table2), "group"] == args$data$group[1], ]
  expect_warning(result <- run_com2seq(table2 = cases), "Left out .* cannot show")
  expect_true(all(colnames(result$p.taxa.omni) %in% colnames(args$table1)))
})

test_that("bad settings name their argument", {
  bad <- list(
    fdr.nominal = 2,
    n.perm.max = 0,
    n.rej.stop = NA,
    n.cores = 0.5,
    filter.thresh = 20,
    permute = "yes",
    seed = "a",
    ref.taxon = "nothing",
    ref.taxon = 3
  )
  for (k in seq_along(bad)) {
    args <- do.call(locom_args, bad[k])
    expect_error(do.call(locom, args), names(bad)[k], class = "combiseq_error")
  }
  expect_error(locom(diag(20), rep(0:1, 10)), "Fewer than two taxa", class = "combiseq_error")
})

test_that("copies of a sample in one cluster count as that one sample", {
  args <- locom_args(n = 10, C = NULL)
  copies <- rep(1:10, 4)
  counts <- unname(args$otu.table[copies, 1:9] + 1)
  run <- \(...) locom(..., seed = 1, n.perm.max = 1000, verbose = FALSE)
  expect_warning(clustered <- run(counts, args$Y[copies], cluster = copies), "only 252 distinct")
  once <- suppressWarnings(run(counts[1:10, ], args$Y))
  expect_equal(original_fields(clustered), original_fields(once), tolerance = 1e-6)
})

test_that("designs that cannot be permuted are refused with the reason", {
  args <- locom_args(C = NULL)
  run <- function(...) do.call(locom, modifyList(args, list(...)))
  subject <- rep(1:20, each = 2)
  expect_error(run(Y = subject %% 2, cluster = subject, strata = rep(1:2, 20)), "Clusters at fault")
  expect_error(
    run(Y = cbind(subject %% 2, 1:40 %% 2), cluster = subject),
    "Part of the trait varies"
  )
  visit <- ifelse(subject <= 10, "healthy", c("pre", "post"))
  expect_error(run(Y = visit, cluster = subject), "Part of the trait varies")
  treated <- as.numeric(subject <= 4 & 1:40 %% 2 == 0)
  expect_warning(run(Y = treated, cluster = subject), "only 16 distinct.*4\\sof\\s20")

  both <- intersect(rownames(example_study$amplicon), rownames(example_study$shotgun))
  sheet <- data.frame(shared = rownames(example_study$samples) %in% both)
  rownames(sheet) <- rownames(example_study$samples)
  expect_error(run_com2seq(Y1 = ~shared, C1 = NULL, data = sheet), "No permutation changes")
})

test_that("depth is balanced only where it goes with the trait, and the result says so", {
  deep <- simulate_study(community = 60, depth = c(a = 3000), depth.ratio = 10, seed = 1)
  run <- function(table, verbose = FALSE, ...) {
    locom(table, deep$samples$trait, seed = 1, n.perm.max = 1000, verbose = verbose, ...)
  }
  expect_match(said(result <- run(deep$tables$a, verbose = TRUE)), "thinned")
  expect_equal(unname(result$analysis$depth), 10, tolerance = 0.25)
  depths <- tapply(rowSums(result$analysis$study$tables[[1]]), deep$samples$trait, mean)
  expect_equal(depths[[1]], depths[[2]], tolerance = 0.2)
  expect_length(run(deep$tables$a, balance.depth = FALSE)$analysis$depth, 0)
  expect_length(do.call(locom, locom_args())$analysis$depth, 0)

  skip_if_not_installed("Matrix")
  sparse <- run(Matrix::Matrix(deep$tables$a[, 60:1], sparse = TRUE), verbose = FALSE)
  expect_identical(sparse$p.otu[, colnames(result$p.otu)], result$p.otu[1, ])
})

test_that("a trait that switches within subjects allows for samples that drift in time", {
  withr::local_seed(1)
  subject <- rep(1:20, each = 12)
  exposed <- as.numeric(xor(rep(1:12, 20) > 6, subject %% 2))
  drift <- replicate(40, unlist(replicate(20, cumsum(rnorm(12, sd = 0.3)), simplify = FALSE)))
  counts <- matrix(rpois(length(drift), 200 * exp(drift)), 240)
  counts[, 40] <- rbinom(240, counts[, 40], ifelse(exposed == 1, 1, 0.2))
  p <- amplicon_result(table = counts, Y = exposed, cluster = subject, data = NULL)$p.otu[1, ]
  expect_lt(p[[40]], 0.002)
  expect_lt(sum(p[-40] < 0.05), 6)
})

# Sets of one case and four controls, with skewed counts that have nothing to do with either.
matched_sets <- function(sets = 30) {
  withr::local_seed(1)
  n <- 5 * sets
  counts <- \() {
    means <- cbind(500, matrix(20 * exp(rnorm(n * 59, sd = 2.5)), n))
    matrix(rpois(n * 60, means), n, dimnames = list(paste0("s", 1:n), paste0("t", 1:60)))
  }
  list(a = counts(), b = counts(), case = rep(c(1, 0, 0, 0, 0), sets), set = gl(sets, 5))
}

test_that("one case among four controls in each cluster makes no false discoveries", {
  s <- matched_sets()
  run <- \(f, ...) {
    f(..., cluster = s$set, seed = 1, n.perm.max = 1000, n.cores = 1, verbose = FALSE)
  }
  expect_level <- \(p, global) {
    expect_lt(mean(p < 0.05), 0.12)
    expect_gt(global, 0.02)
  }
  for (safeguards in c(TRUE, FALSE)) {
    one <- run(locom, s$a, s$case, safeguards = safeguards)
    expect_level(one$p.otu, one$p.global)
    two <- run(locom2, s$a, s$case, safeguards = safeguards)
    expect_level(two$p.otu.Wald, two$p.global)
    both <- run(Com2seq, s$a, s$b, s$case, safeguards = safeguards)
    expect_level(both$p.taxa.omni, both$p.global.omni)
  }
  expect_equal(one$analysis$shuffles, 5^30)

  s$a[, 2] <- rpois(150, 50 + 100 * s$case)
  s$a[, 3:60] <- rpois(150 * 58, 50)
  expect_lt(run(locom, s$a, s$case)$p.otu[1, "t2"], 0.002)
})

test_that("a trait that is symmetric in every cluster needs no shuffles", {
  s <- matched_sets(12)
  shuffles <- \(y) {
    amplicon_result(table = s$a, Y = y, cluster = s$set, data = NULL)$analysis$shuffles
  }
  expect_null(shuffles(rep(1:5, 12)))
  expect_equal(shuffles(rep(c(1, 2, 3, 4, 9), 12)), 120^12)
})

test_that("a warning says when tables leave few samples to shuffle within clusters", {
  s <- matched_sets(12)
  in_both <- s$case == 1 | s$set %in% 1:2
  sheet <- data.frame(s[c("case", "set")], row.names = rownames(s$a))
  tables <- list(table1 = s$a, table2 = s$b[in_both, ])
  expect_warning(
    do.call(run_com2seq, c(tables, Y1 = ~case, C1 = ~1, cluster = ~set, list(data = sheet))),
    "only 25 distinct.*same\\stables"
  )
})
