test_that("tidy() has a row for each taxon and term, with t intervals", {
  x <- amplicon_result(Y = ~diet)
  rows <- tidy(x, conf.level = 0.9)
  expect_identical(rows$taxon, rep(colnames(x$p.otu), each = 3))
  expect_identical(
    rows$term[1:3],
    c("diet", paste("diet:", c("pescatarian", "vegetarian"), "vs omnivore"))
  )
  joint <- rows[rows$joint, ]
  expect_identical(joint$q.value, as.vector(x$q.otu))
  expect_identical(unique(rows$taxon[rows$detected]), x$detected.otu)
  rows <- rows[!rows$joint, ]
  expect_identical(rows$estimate, as.vector(x$effect.size))
  expect_equal(rows$conf.high - rows$estimate, rows$std.error * qt(0.95, as.vector(x$analysis$df)))
  expect_identical(as.data.frame(x), tidy(x))
  expect_error(tidy(x, conf.level = 95), "conf.level", class = "combiseq_error")
})

test_that("an interval excludes zero just when the large-sample test rejects", {
  rows <- tidy(amplicon_result(permute = FALSE))
  expect_identical(rows$conf.low > 0 | rows$conf.high < 0, rows$p.value < 0.05)
})

test_that("an estimate is between the levels that its term names, however they are coded", {
  case <- example_study$samples[rownames(example_study$amplicon), "group"] == "case"
  coded <- \(Y) tidy(amplicon_result(Y = Y, data = NULL, permute = FALSE))
  doses <- coded(ifelse(case, 30, 10))
  expect_identical(doses$term[1], "trait: 30 vs 10")
  expect_equal(doses[3:6], coded(case)[3:6], tolerance = 1e-4)
})

test_that("tidy() says where a taxon was found, and if in one group only", {
  tables <- example_tables()
  group <- \(x) example_study$samples[rownames(x), "group"]
  tables <- lapply(tables, \(x) replace(x, cbind(which(group(x) == "control"), 3), 0L))
  tables$shotgun[, "Bifidobacterium"] <- 0L
  rows <- tidy(example_result(tables = tables))
  rownames(rows) <- rows$taxon
  expect_identical(rows$taxon[rows$one.group], "Blautia")
  expect_identical(rows["Blautia", "prevalence"], 0.5)
  expect_identical(
    rows[c("Blautia", "Bifidobacterium", "Prevotella"), "tables"],
    c("amplicon, shotgun", "amplicon", "amplicon")
  )
  expect_identical(rows["Prevotella", "prevalence"], mean(tables$amplicon[, "Prevotella"] > 0))
  expect_true(all(is.na(tidy(amplicon_result(Y = ~age))$one.group)))
})

test_that("glance() sums up each method in one row", {
  x <- example_result()
  expect_equal(
    glance(x),
    data.frame(
      method = "com_seq",
      test = "omnibus",
      n.tables = 2,
      n.samples = 100,
      n.taxa = ncol(x$p.taxa.omni),
      n.detected = length(x$detected.taxa.omni),
      fdr.nominal = 0.2,
      p.global = x$p.global.omni,
      n.perm = 1000,
      ref.taxon = names(x$ref.taxon),
      seed = 1
    )
  )
  others <- list(
    example_result(com_p),
    example_result(com_count, on_shared_samples()),
    amplicon_result(test = locom2, permute = FALSE)
  )
  rows <- do.call(rbind, lapply(others, glance))
  expect_identical(rows$test, c("cauchy", "count", "jackknife"))
  expect_identical(rows$n.tables, c(2L, 2L, 1L))
  expect_identical(rows$n.detected, vapply(others, \(x) sum(tidy(x)$detected), 0L))
})

test_that("tidy() gives fold changes on request", {
  x <- amplicon_result()
  folds <- c("estimate", "conf.low", "conf.high")
  expect_equal(tidy(x, exponentiate = TRUE), replace(tidy(x), folds, exp(tidy(x)[folds])))
  expect_error(tidy(x, exponentiate = "yes"), "exponentiate", class = "combiseq_error")
})
