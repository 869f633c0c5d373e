# Three quarters of the taxa rise, and the load with them.
overgrown <- function() {
  withr::local_seed(1)
  group <- rep(0:1, 50)
  cells <- planted_counts(100, depth = 1e6)
  cells[, 11:40] <- cells[, 11:40] * exp(1.5 * group)
  counts <- replace(cells, TRUE, stats::rpois(4000, 2e4 * proportions(cells, 1)))
  list(counts = counts, samples = sheet_for(counts, group, qpcr = rowSums(cells)))
}

test_that("a load or constant taxa give absolute changes, and the total gives shares", {
  study <- overgrown()
  means <- function(...) {
    rows <- score_rows(study$counts, ~group, study$samples, ...)
    as.vector(tapply(rows$estimate, rows$taxon %in% paste0("t", 11:40), mean))
  }
  growth <- diff(tapply(log(study$samples$qpcr), study$samples$group, mean))[[1]]
  expect_equal(means(against = "typical"), c(-1.5, 0), tolerance = 0.15)
  expect_equal(means(load = ~qpcr), c(0, 1.5), tolerance = 0.15)
  expect_equal(means(against = paste0("t", 1:5)), c(0, 1.5), tolerance = 0.15)
  expect_equal(means(against = "total"), c(0, 1.5) - growth, tolerance = 0.15)
  expect_false("t1" %in% score_rows(study$counts, ~group, study$samples, against = "t1")$taxon)
})

test_that("print() says in one line what effects are measured against, and why", {
  study <- overgrown()
  run <- \(...) score_example(tables = study$counts, data = study$samples, ...)
  expect_says(printed(run(load = ~qpcr)), "Measured: in absolute abundance")
  expect_says(printed(run(against = "t1")), "Measured: against t1, which you gave")
  expect_says(printed(run(against = "typical")), "Measured: against the typical taxon, assuming")
  x <- run()
  with_range <- \(...) `[[<-`(x, c("analysis", "baseline"), c(...))
  expect_says(printed(with_range(1, 1)), "Measured: against the typical taxon, since most")
  expect_says(printed(with_range(0.3, 1)), "Measured: against the typical taxon, with a safety")
  expect_says(printed(with_range(0, 0.7)), "Measured: as shares of all reads, with a safety")
  expect_says(printed(with_range(0, 0)), "Measured: as shares of all reads, since too many")
})

test_that("a term's contrasts, pairs, cohorts and other intervals share its baselines", {
  withr::local_seed(1)
  group <- gl(3, 1, 120)
  counts <- planted_counts(120, outer(group == 3, stats::rnorm(40)))
  samples <- sheet_for(counts, group, site = gl(2, 60))
  asked <- list()
  request <- scoring_request
  local_stand_in("scoring_request", \(...) {
    own <- request(...)
    asked <<- c(asked, list(own$range))
    own
  })
  x <- score_example(tables = counts, data = samples, strata = ~site)
  effects_by_table(pairwise_contrasts(x, n.cores = 1), conf.level = 0.9, n.cores = 1)
  effects_by_table(x, n.cores = 1)
  expect_lt(x$analysis$baseline[1], 1)
  expect_null(asked[[1]])
  expect_identical(unique(asked[-1]), list(x$analysis$baseline))
})

test_that("a bad baseline is refused", {
  study <- overgrown()
  study$counts[3, 1] <- 0
  run <- \(...) score_example(tables = study$counts, data = study$samples, ...)
  expect_error(run(against = "t1"), "1 sample has no reads.*s3")
  expect_error(run(against = "spike"), "spike")
  expect_error(run(against = 3), "names of taxa")
  expect_error(run(load = ~ qpcr - 2e6), "positive")
  expect_error(run(load = ~qpcr, against = "total"), "not both")
})

test_that("constant taxa at several ranks are refused, with a way that gives the same effects", {
  study <- overgrown()
  counts <- study$counts
  colnames(counts) <- sprintf("k__Bacteria;f__f%d;g__t%d", c(0, 2:40 %/% 2), 1:40)
  samples <- cbind(study$samples, reads = rowSums(counts), spike = counts[, 1])
  run <- \(...) score_rows(counts, ~group, samples, ...)
  ranks <- c("family", "genus")
  expect_error(run(rank = ranks, against = "t1"), "several ranks.*reads / spike")
  both <- run(rank = ranks, load = ~ reads / spike)
  genera <- run(rank = "genus", against = "t1")
  expect_equal(both$estimate[match(genera$taxon, both$taxon)], genera$estimate, tolerance = 0.01)
})

test_that("detections go the way of the absolute abundances in a real study", {
  read <- \(file) utils::read.delim(shared_path("studies", "load", file), row.names = 1)
  counts <- as.matrix(read("counts.tsv.xz"))
  samples <- read("samples.tsv.xz")
  rows <- score_rows(counts, ~group, samples, load = ~load)
  ranks <- apply(proportions(counts, 1) * samples$load, 2, rank)
  trend <- stats::cor(ranks, samples$group == "control")[rows$taxon, ]
  expect_gt(sum(rows$detected), 50)
  expect_identical(sign(rows$estimate[rows$detected]), unname(sign(trend[rows$detected])))
})

test_that("the typical taxon of only a few leaves no other standing out by chance", {
  withr::local_seed(1)
  p <- replicate(300, {
    counts <- planted_counts(60, taxa = 4)
    samples <- sheet_for(counts, group = rep(0:1, 30))
    score_rows(counts, ~group, samples, against = "typical")$p.value
  })
  expect_lt(mean(p < 0.02), 0.02)
})
