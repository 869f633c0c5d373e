test_that("a table's effects are its own, under the joint estimate's weighting", {
  x <- example_result(filter.thresh = 0)
  rows <- effects_by_table(x)
  joint <- tidy(x)
  expect_identical(rows$estimate[rows$table == "joint"], joint$estimate)

  # With two groups, each weighting has a closed form.
  table <- example_study$shotgun
  case <- example_study$samples[rownames(table), "group"] == "case"
  reference <- table[, names(x$ref.taxon)]
  log_odds <- list(
    count = \(i) log(colSums(table[i, ]) / sum(reference[i])),
    equal = \(i) qlogis(colMeans((table / (table + reference))[i, ]))
  )
  own <- rows[rows$table == "shotgun" & rows$prevalence == 1, ]
  own <- own[own$taxon %in% colnames(example_study$amplicon), ]
  source <- joint$source[match(own$taxon, joint$taxon)]
  for (weighting in names(log_odds)) {
    effect <- log_odds[[weighting]](case) - log_odds[[weighting]](!case)
    offset <- (own$estimate - effect[own$taxon])[source == weighting]
    expect_gt(length(offset), 5)
    expect_lt(diff(range(offset)), 1e-5)
  }
  expect_false("Prevotella" %in% rows$taxon[rows$table == "shotgun"])
})

test_that("a table that goes the other way is flagged", {
  tables <- example_tables()
  case <- example_study$samples[rownames(tables$amplicon), "group"] == "case"
  tables$amplicon[case, "Roseburia"] <- tables$amplicon[case, "Roseburia"] * 20L
  tables <- on_shared_samples(tables)
  for (test in list(com_seq, com_p, com_count)) {
    rows <- effects_by_table(example_result(test, tables))
    rows <- rows[rows$taxon == "Roseburia", ]
    expect_identical(rows$table, c("joint", "amplicon", "shotgun"))
    expect_identical(sign(rows$estimate[2:3]), c(1, -1))
    expect_identical(sum(rows$contradicts), 1L)
  }
})

test_that("a table of one group is left out, and a test of one table is refused", {
  tables <- example_tables()
  group <- example_study$samples[rownames(tables$shotgun), "group"]
  tables$shotgun <- tables$shotgun[group == "case", ]
  x <- suppressWarnings(example_result(tables = tables))
  expect_warning(rows <- effects_by_table(x), "shotgun.*no estimates")
  expect_setequal(rows$table, c("joint", "amplicon"))
  expect_error(effects_by_table(amplicon_result()), "one table", class = "combiseq_error")
})
