test_that("the core sums features as rowsum() does, in each layout", {
  withr::local_seed(1)
  for (shape in list(c(1, 1), c(3, 200), c(70, 5000))) {
    x <- matrix(rpois(prod(shape), 2), shape[1])
    taxa <- replace(paste0("t", sample(40, ncol(x), TRUE)), sample(ncol(x), ncol(x) %/% 5), NA)
    kept <- !is.na(taxa)
    expected <- t(rowsum(t(x[, kept, drop = FALSE]) + 0, taxa[kept], reorder = FALSE))
    layouts <- list(
      list(columns = lapply(seq_len(nrow(x)), \(i) x[i, ]), samples_in_columns = TRUE),
      list(columns = lapply(seq_len(ncol(x)), \(j) x[, j] + 0), samples_in_columns = FALSE),
      list(sample = c(row(x)) - 1L, feature = c(col(x)) - 1L, value = c(x))
    )
    for (counts in layouts) {
      summed <- sum_features(list(samples = seq_len(nrow(x)), counts = counts), taxa, list())
      expect_identical(unname(summed$values), unname(expected))
      expect_identical(summed$totals, colSums(x))
    }
  }
})

test_that("a mark is inherited from any row above", {
  parent <- c(NA, 1:5, 1L, NA)
  expect_identical(which(inherit(1:8 == 2, parent)), 2:6)
  expect_identical(which(inherit(1:8 == 1, parent)), 1:7)
})

test_that("a clade loses the reads of an excluded one below it", {
  lines <- c(
    "d__Bacteria | 50",
    "d__Eukaryota | 100",
    "d__Eukaryota|k__Metazoa | 90",
    "d__Eukaryota|k__Metazoa|g__Homo | 80"
  )
  expect_identical(read_lines(lines, rank = "domain"), rbind(S1 = c(Bacteria = 50, Eukaryota = 10)))
})

test_that("tables are bound by name, with 0 for what one lacks", {
  tables <- list(
    rbind(a = c(x = 1, y = 2)),
    matrix(0, 1, 0, dimnames = list("b")),
    rbind(c = c(z = 3, x = 4))
  )
  expect_identical(bind_tables(tables), rbind(a = c(x = 1, y = 2, z = 0), b = 0, c = c(4, 0, 3)))
})
