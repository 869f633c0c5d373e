test_that("a call repeats itself, on any threads, and leaves R's random stream alone", {
  withr::local_seed(1)
  before <- .Random.seed
  result <- score_example()
  expect_identical(.Random.seed, before)
  tables <- example_study[c("amplicon", "shotgun")]
  again <- test_abundance(tables, ~group, example_study$samples, n.cores = 3, verbose = FALSE)
  expect_identical(tidy(again), tidy(result))
  expect_identical(result$detected, with(tidy(result), taxon[detected]))
  expect_gt(length(result$detected), 3)
})

test_that("orders and units change nothing but the permutations", {
  withr::local_seed(2)
  expect_alike <- function(result, other, sign = 1, exact = FALSE) {
    rows <- tidy(result)
    others <- tidy(other)[match(rows$taxon, tidy(other)$taxon), ]
    gap <- abs(stats::qnorm(rows$p.value / 2) - stats::qnorm(others$p.value / 2))
    expect_lt(max(gap), if (exact) 0.02 else 0.6)
    same <- rows$source == others$source & is.finite(rows$estimate)
    expect_gt(mean(same), 0.75)
    expect_equal(rows$estimate[same], sign * others$estimate[same], tolerance = 0.01)
  }
  tables <- example_study[c("amplicon", "shotgun")]
  result <- score_example()
  by_taxa <- lapply(tables, \(x) x[, sample(ncol(x))])
  expect_alike(result, score_example(tables = by_taxa), exact = TRUE)
  expect_alike(result, score_example(tables = rev(lapply(tables, \(x) x[sample(nrow(x)), ]))))
  expect_alike(result, score_example(~ factor(group, rev(sort(unique(group))))), -1)
  expect_alike(score_example(~age), score_example(~ I(1e3 - age * 1e6)), -1e6)
  shares <- \(total) score_example(tables = total * proportions(tables$amplicon, 1))
  expect_alike(shares(1), shares(100), exact = TRUE)
  expect_alike(shares(1), shares(1e6), exact = TRUE)
  skip_if_not_installed("Matrix")
  sparse <- lapply(tables, Matrix::Matrix, sparse = TRUE)
  expect_equal(tidy(score_example(tables = sparse)), tidy(result))
})

test_that("the published tests are behind the same door", {
  tables <- example_study[c("amplicon", "shotgun")]
  direct <- \(test, tables) {
    test(
      tables,
      ~group,
      data = example_study$samples,
      fdr.nominal = 0.1,
      seed = 1,
      n.perm.max = 1000
    )
  }
  through <- \(...) score_example(..., control = list(n.perm.max = 1000))
  joint <- suppressMessages(direct(com_seq, tables))
  expect_identical(original_fields(through(method = "locom")), original_fields(joint))
  expect_identical(
    original_fields(through(method = "locom2", tables = "shotgun")),
    original_fields(suppressMessages(direct(locom2, tables$shotgun)))
  )
  expect_identical(nrow(glance(through(~ group + age, method = "locom", tables = "amplicon"))), 2L)
  expect_error(score_example(method = "locom2"), "LOCOM2 tests one table")
  expect_error(score_example(method = "locom", against = "total"), "needs.*score")
})

test_that("bad input names its cause", {
  refuses <- \(pattern, ...) expect_error(score_example(...), pattern, class = "combiseq_error")
  refuses("`fdr` must be", fdr = 2)
  refuses("`method` must be", method = "linda")
  refuses("no \"permutations\"", control = list(permutations = 10))
  refuses("named settings", control = list(10))
  refuses("one-sided", group ~ age)
  refuses("lacks", ~colour)
  refuses("holds no variable", ~1)
  refuses("determined by", ~group, adjust = ~group)
  refuses("offset", ~ group + offset(age))
  refuses("negative", tables = -example_study$amplicon)
  refuses("logarithms", tables = log1p(example_study$amplicon))
  expect_error(test_abundance(example_study$amplicon), "`formula` is missing")
})

test_that("a term that cannot be tested is named", {
  samples <- transform(example_study$samples, months = 12 * age)
  expect_error(score_example(~ group + age + months, data = samples), "term \"age\" cannot be")
})

test_that("several ranks share one false discovery rate", {
  withr::local_seed(3)
  group <- rep(0:1, 30)
  counts <- planted_counts(60, cbind(group, group))
  colnames(counts) <- sprintf("k__Bacteria;f__F%d;g__G%d", rep(1:20, each = 2), 1:40)
  run <- \(rank) score_example(tables = counts, data = sheet_for(counts, group), rank = rank)
  both <- run(c("family", "genus"))
  rows <- tidy(both)
  expect_identical(c(table(rows$rank)), c(family = 20L, genus = 40L))
  expect_identical(rows$p.value[rows$rank == "genus"], tidy(run("genus"))$p.value)
  weighted <- unlist(lapply(analyses_of(both), \(x) x$tests$score$weighted), use.names = FALSE)
  expect_equal(rows$q.value, pmax(stats::p.adjust(weighted, "BH"), rows$p.value))
  expect_true(all(rows$detected[grepl("F1$|G[12]$", rows$taxon)]))
  expect_match(printed(both), "over all ranks")
  expect_identical(nlevels(plot_taxa(both, n = 3)$data$taxon), 3L)
})

test_that("terms give the same result on the workers of a plan", {
  skip_if_not_installed("future.apply")
  skip_on_os("windows")
  alone <- tidy(score_example(~ group + age))
  before <- future::plan(future::multicore, workers = 2)
  withr::defer(future::plan(before))
  expect_identical(tidy(score_example(~ group + age)), alone)
})

test_that("the known markers of colorectal cancer are found in five cohorts", {
  read <- \(file) utils::read.delim(shared_path("studies", "crc", file), row.names = 1)
  samples <- read("samples.tsv.xz")
  rows <- score_rows(
    as.matrix(read("counts.tsv.xz")),
    ~ I(group == "CRC"),
    samples,
    strata = ~cohort
  )
  for (marker in c("nucleatum.s..animalis", "Parvimonas.micra", "stomatis", "morbillorum")) {
    best <- by_evidence(rows[grepl(marker, rows$taxon), ])[1, ]
    expect_gt(best$conf.low, 1)
    expect_lt(best$p.replicated, 0.01)
  }
})
