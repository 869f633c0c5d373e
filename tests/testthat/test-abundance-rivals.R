test_that("Com-p is the Cauchy combination of LOCOM on each table", {
  x <- example_result(com_p, C = ~age)
  alone <- lapply(example_tables(), \(table) amplicon_result(table = table, C = ~age))
  combine <- function(p) 0.5 - atan(mean(tan((0.5 - pmin(p, 0.99)) * pi))) / pi
  expected <- vapply(
    colnames(x$p.taxa),
    \(taxon) {
      p <- unlist(lapply(alone, \(result) result$p.otu[colnames(result$p.otu) == taxon]))
      if (length(p) == 1) p else combine(p)
    },
    0
  )
  expect_equal(x$p.taxa[1, ], expected)
  expect_equal(x$q.taxa[1, ], p.adjust(expected, "BH"))
  expect_equal(x$p.global, combine(expected))
  expect_identical(x$detected.taxa, names(which(p.adjust(expected, "BH") < 0.2)))
  best <- names(which(x$p.by.table["shotgun", ] < x$p.by.table["amplicon", ]))
  expect_identical(x$effect.size[, best], alone$shotgun$effect.size[, best])
})

test_that("a p-value of 1 does not drown the others", {
  expect_lt(cauchy_combination(matrix(c(1e-4, 1))), 3e-4)
})

test_that("Com-p names a table that it cannot test", {
  tables <- example_tables()
  group <- example_study$samples[rownames(tables$shotgun), "group"]
  tables$shotgun <- tables$shotgun[group == "case", ]
  expect_error(example_result(com_p, tables), "shotgun.*cannot be tested", class = "combiseq_error")
})

test_that("Com-count is LOCOM on the sum, whatever the tables' order and storage", {
  tables <- on_shared_samples()
  taxa <- union(colnames(tables$amplicon), colnames(tables$shotgun))
  total <- matrix(
    0,
    nrow(tables$amplicon),
    length(taxa),
    dimnames = list(rownames(tables$amplicon), taxa)
  )
  for (x in tables) {
    total[, colnames(x)] <- total[, colnames(x)] + x
  }
  expected <- amplicon_result(table = total)
  tables$shotgun <- tables$shotgun[rev(rownames(total)), ]
  x <- example_result(com_count, tables)
  expect_identical(x$p.taxa, expected$p.otu)
  expect_identical(x$effect.size, expected$effect.size)
  expect_identical(x$p.global, expected$p.global)
  skip_if_not_installed("Matrix")
  tables$shotgun <- Matrix::Matrix(tables$shotgun, sparse = TRUE)
  expect_identical(example_result(com_count, tables)$p.taxa, expected$p.otu)
})

test_that("Com-count refuses a partial overlap, but drops a sample that failed in one table", {
  expect_error(example_result(com_count), "com_seq", class = "combiseq_error")
  tables <- on_shared_samples()
  tables$shotgun[1, ] <- 0
  expect_warning(expect_warning(x <- example_result(com_count, tables), "no reads"), "another")
  expect_identical(glance(x)$n.samples, nrow(tables$shotgun) - 1L)
})

test_that("Com-count gives the same for proportions and percentages", {
  tables <- on_shared_samples()
  at <- function(total) replace(tables, 2, list(total * tables[[2]] / rowSums(tables[[2]])))
  x <- example_result(com_count, at(1))
  expect_equal(example_result(com_count, at(100))$effect.size, x$effect.size, tolerance = 1e-6)
  expect_equal(rowSums(x$analysis$study$tables$pooled), rep(1, 60), ignore_attr = TRUE)
})

test_that("both guard the depth of each table, though the sum's looks even", {
  tables <- on_shared_samples()
  case <- example_study$samples[rownames(tables$amplicon), "group"] == "case"
  tables$amplicon[case, ] <- tables$amplicon[case, ] %/% 8L
  for (test in list(com_p, com_count)) {
    expect_named(example_result(test, tables)$analysis$depth, "amplicon")
    expect_length(example_result(test, tables, balance.depth = FALSE)$analysis$depth, 0)
  }
})
