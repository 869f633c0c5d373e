study <- linked_study()
links <- links_of(study)

test_that("planted links are found, with their signs, and no others", {
  expect_identical(clear_links(links), planted_links)
  rows <- tidy(links)[1:3, ]
  expect_identical(sign(rows$estimate[order(rows$taxon)]), c(1, -1, 1))
})

test_that("null p-values are uniform, also for features that are mostly zero", {
  null <- linked_study(n = 60, taxa = 40, features = 300, effect = 0)
  null$features[, 1:150] <- pmax(null$features[, 1:150] - 2, 0)
  p <- tidy(links_of(null))$p.value
  expect_gt(mean(p < 0.05), 0.03)
  expect_lt(mean(p < 0.05), 0.06)
  expect_lt(mean(p < 0.002), 0.003)
})

test_that("only the ranks of a feature count, and no other feature does", {
  expect_identical(links_of(study, features = log(study$features))$pairs, links$pairs)
  alone <- links_of(study, features = study$features[, 2, drop = FALSE])
  expect_identical(alone$pairs$p.value[, 1, "f2"], links$pairs$p.value[, 1, "f2"])
})

test_that("a missing value leaves its sample out for that feature alone", {
  study$features[1:30, 1] <- NA
  gappy <- links_of(study)
  expect_identical(as.vector(gappy$units), c(90L, rep(120L, 7)))
  expect_identical(gappy$pairs$p.value[, 1, -1], links$pairs$p.value[, 1, -1])
  fewer <- links_of(study, tables = study$counts[-(1:30), ])
  expect_equal(gappy$pairs$estimate[, 1, 1], fewer$pairs$estimate[, 1, 1], tolerance = 0.15)
})

test_that("a confounder that bends both sides makes no links once adjusted for", {
  push <- log(study$data$age + 0.1)
  study$logs[, 4:10] <- study$logs[, 4:10] + push
  study$counts <- reads_of(study$logs)
  study$features[, 4:8] <- study$features[, 4:8] * exp(2 * push)
  expect_gt(length(clear_links(links_of(study))), 20)
  expect_identical(clear_links(links_of(study, adjust = ~age)), planted_links)
})

test_that("depth makes no links", {
  depth <- 150 * study$features[, 4]
  deep <- links_of(study, tables = reads_of(study$logs, depth))
  expect_identical(clear_links(deep), planted_links)
})

test_that("a bloom is linked, and the taxa that it crowds out are not", {
  study$logs[, 4] <- study$logs[, 4] + 2 * log(study$features[, 4]) + 3
  bloom <- links_of(study, tables = reads_of(study$logs))
  expect_identical(clear_links(bloom), c(planted_links, "t4 f4"))
})

test_that("a taxon that takes over some samples is linked, and those that it leaves are not", {
  is_hit <- study$features[, 4] > stats::quantile(study$features[, 4], 0.8)
  study$logs[, 9] <- study$logs[, 9] + 8 * is_hit
  expect_identical(
    clear_links(links_of(study, tables = reads_of(study$logs))),
    c(planted_links, "t9 f4")
  )
})

test_that("strata, a baseline and a load are those of test_abundance()", {
  study$data$set <- gl(30, 4)
  study$data$qpcr <- study$features[, 4]
  withr::local_seed(2)
  study$features[, 5] <- exp(study$logs[4 * as.integer(study$data$set), 8] * 3 + rnorm(120))
  study$logs[, 5] <- study$logs[, 5] + study$logs[4 * as.integer(study$data$set), 8]
  run <- \(...) clear_links(links_of(study, ..., tables = reads_of(study$logs)), 0.001)
  expect_true("t5 f5" %in% run())
  expect_identical(run(strata = ~set), planted_links)
  expect_gt(sum(endsWith(run(load = ~qpcr), "f4")), 20)
  expect_false(any(startsWith(run(against = c("t1", "t7")), "t1 ")))
  expect_match(printed(links_of(study, against = "total")), "shares of all reads")
  expect_error(links_of(study, load = ~qpcr, against = "total"), "not both")
  expect_error(links_of(study, strata = ~1), "strata")
})

test_that("links within and between clusters are told apart", {
  study <- linked_study(n = 240, effect = 0)
  subject <- study$data$subject
  level <- log(study$features[as.integer(subject), 8])
  change <- log(study$features[, 2]) - ave(log(study$features[, 2]), subject)
  study$features[, 1] <- level
  study$logs[, 1:2] <- study$logs[, 1:2] + cbind(level, change)
  rows <- tidy(links_of(study, cluster = ~subject, tables = reads_of(study$logs)))
  found <- rows[rows$q.value < 0.01, ]
  expect_setequal(
    paste(found$taxon, found$feature, found$comparison, found$n),
    c("t1 f1 between 60", "t2 f2 within 240")
  )
  expect_false(any(rows$feature == "f1" & rows$comparison == "within"))
})

test_that("subjects' own levels and trends make no links", {
  null <- linked_study(n = 240, features = 120, effect = 0)
  subject <- as.integer(null$data$subject)
  own <- \(x) x / 4 + 2 * x[subject, ] + x[subject + 60, ] * (1:4 - 2.5)
  null$counts <- reads_of(own(null$logs))
  null$features[] <- own(log(null$features))
  expect_gt(mean(tidy(links_of(null))$p.value < 0.05), 0.15)
  rows <- tidy(links_of(null, cluster = ~subject))
  expect_lt(max(tapply(rows$p.value < 0.05, rows$comparison, mean)), 0.065)
})

test_that("tables of partly the same samples are joined", {
  split_up <- \(x) list(a = x$counts[1:80, ], b = reads_of(x$logs, 9000)[120:50, -2])
  tables <- split_up(study)
  joint <- links_of(study, tables = tables)
  expect_identical(clear_links(joint), planted_links)
  alone <- links_of(study, tables = tables$a)
  expect_lt(joint$pairs$p.value["t1", , "f1"], alone$pairs$p.value["t1", , "f1"])
  # Only 20 subjects have t2, so it takes a stronger link to be detected within them.
  strong <- linked_study(effect = 1.5)
  clustered <- links_of(strong, tables = split_up(strong), cluster = ~subject)
  clustered <- tidy(clustered, detected.only = TRUE)
  expect_setequal(unique(paste(clustered$taxon, clustered$feature))[1:3], planted_links)
})

test_that("shares and sparse tables give the links of the counts", {
  shares <- study$counts / rowSums(study$counts)
  expect_identical(clear_links(links_of(study, tables = shares)), planted_links)
  skip_if_not_installed("Matrix")
  sparse <- Matrix::Matrix(study$counts, sparse = TRUE)
  expect_identical(links_of(study, tables = sparse), links)
})

test_that("neither threads nor a future plan change the result", {
  study$features[1:9, 5] <- NA
  run <- \(...) test_links(study$counts, study$features, study$data, ~age, ~subject, ...)
  plain <- run(n.cores = 1)
  expect_identical(run(n.cores = 2), plain)
  skip_if_not_installed("future.apply")
  skip_if_not(future::supportsMulticore())
  old <- future::plan(future::multicore, workers = 2)
  withr::defer(future::plan(old))
  expect_identical(run(), plain)
})

test_that("what cannot be tested is named", {
  study$features[, 4] <- 1
  study$features[-(1:4), 5] <- NA
  study$features[, 6] <- study$data$batch <- rep(0:1, 60)
  expect_warning(rest <- links_of(study, adjust = ~batch), '3 features.*"f4", "f5", "f6"')
  expect_identical(glance(rest)$n.features, 5L)
  expect_error(
    links_of(study, features = study$features[, 4:5]),
    "No feature can be tested",
    class = "combiseq_error_untestable"
  )
  study$data$site <- gl(3, 40)
  by_site <- \() test_links(study$counts, study$features[, 1:3], study$data, cluster = ~site)
  expect_warning(expect_message(by_site(), "Nothing was compared between"), "With 3 clusters")
})
