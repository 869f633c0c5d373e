quiet_pairs <- function(x, ...) pairwise_contrasts(x, ..., n.cores = 1, verbose = FALSE)

without_diets <- function(table, diets) {
  table[!combiseq::example_study$samples[rownames(table), "diet"] %in% diets, ]
}

test_that("a pair is the test of its own samples, and q-values are pooled", {
  x <- example_result(Y = ~diet, C = ~age, filter.thresh = 0)
  pairs <- quiet_pairs(x)
  rows <- tidy(pairs)
  expect_identical(rows$q.value, p.adjust(rows$p.value, "BH"))
  expect_identical(rows$detected, rows$q.value < 0.2)
  expect_false(any(rows$joint))

  term <- "diet: vegetarian vs pescatarian"
  direct <- example_result(
    tables = lapply(example_tables(), without_diets, "omnivore"),
    Y = ~diet,
    C = ~age,
    filter.thresh = 0,
    ref.taxon = names(x$ref.taxon),
    n.rej.stop = 1e6,
    n.perm.max = pairs$analyses[[term]]$permutations
  )
  expect_equal(rows[rows$term == term, 1:7], tidy(direct)[1:7], ignore_attr = TRUE)
  expect_identical(glance(pairs)$term, unique(rows$term))
  expect_match(printed(pairs), "over 3 contrasts")
  expect_match(printed(summary(pairs)), term)
})

test_that("there are enough permutations for one taxon in one pair", {
  x <- amplicon_result(Y = ~diet, fdr.nominal = 0.02, n.perm.max = 100, n.rej.stop = 1)
  pairs <- quiet_pairs(x)
  expect_lt(nrow(tidy(pairs)) / (min(glance(pairs)$n.perm) + 1), 0.02)
  expect_warning(quiet_pairs(x, n.perm.max = 1000), "cannot be detected")
})

test_that("a table that lacks a level takes no part in its pairs", {
  tables <- example_tables()
  tables$shotgun <- without_diets(tables$shotgun, "omnivore")
  for (test in list(com_seq, com_p)) {
    pairs <- quiet_pairs(suppressWarnings(example_result(test, tables, ~diet)))
    expect_identical(glance(pairs)$n.tables, c(1L, 1L, 2L))
    expect_identical(sum(grepl("shotgun", tidy(pairs)$tables[1:124])), 0L)
  }
  tables$amplicon <- without_diets(tables$amplicon, "vegetarian")
  x <- suppressWarnings(example_result(tables = tables, Y = ~diet))
  expect_warning(pairs <- quiet_pairs(x), "vegetarian vs omnivore.*No table")
  expect_length(pairs$analyses, 2)
})

test_that("a taxon seen in neither level is not tested in that pair", {
  table <- example_study$amplicon
  table[rownames(without_diets(table, "vegetarian")), "Blautia"] <- 0L
  rows <- tidy(quiet_pairs(amplicon_result(table = table, Y = ~diet)))
  expect_match(rows$term[rows$taxon == "Blautia"], "vegetarian vs")
  expect_identical(rows$one.group[rows$taxon == "Blautia"], c(TRUE, TRUE))
})

test_that("every method has contrasts", {
  results <- list(
    amplicon_result(Y = ~diet, permute = FALSE),
    amplicon_result(Y = ~diet, test = locom2),
    example_result(com_count, on_shared_samples(), ~diet)
  )
  for (x in results) {
    pairs <- quiet_pairs(x)
    expect_identical(glance(pairs)$test, rep(glance(x)$test, 3))
    rows <- tidy(pairs)
    expect_identical(rows$q.value, p.adjust(rows$p.value, "BH"))
    expect_true(all(rows$detected[rows$taxon == "Prevotella" & grepl("vegetarian", rows$term)]))
  }
})

test_that("other traits and objects are refused", {
  expect_error(quiet_pairs(amplicon_result()), "three or more", class = "combiseq_error")
  expect_error(quiet_pairs(amplicon_result(Y = ~ diet + age)), "one factor")
  expect_error(quiet_pairs(list()), "result of a test", class = "combiseq_error")
  expect_error(quiet_pairs(quiet_pairs(amplicon_result(Y = ~diet))), "test itself")
})
