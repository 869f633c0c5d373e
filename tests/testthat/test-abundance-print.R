test_that("print() says what was compared, and what was found", {
  x <- example_result(C = ~ sex + age)
  text <- printed(x)
  expect_match(text, "group, case (n = 50) vs control (n = 50)", fixed = TRUE)
  expect_match(text, "for sex, age")
  expect_match(text, "100: 85 in amplicon, 75 in shotgun; 60 in both")
  expect_match(text, "1,000 permutations, seed 1")
  expect_match(text, paste(length(x$detected.taxa.omni), "taxa detected"))
  expect_match(text, "Escherichia +higher in case")
  expect_match(text, "Faecalibacterium +lower in case")
  expect_match(printed(x, n = 2), paste(length(x$detected.taxa.omni) - 2, "more rows"))
  expect_match(printed(example_result(fdr.nominal = 1e-6)), "No taxon detected")
})

test_that("print() counts what was left out or thinned", {
  table <- example_study$amplicon
  samples <- example_study$samples
  case <- samples[rownames(table), "group"] == "case"
  table[!case, ] <- table[!case, ] * 8L
  table[, 10] <- 0L
  table[case, "Blautia"] <- 0L
  samples[1:2, "group"] <- NA
  expect_warning(x <- amplicon_result(table = table, data = samples), "Dropped 2")
  text <- printed(x)
  expect_match(text, "Left out: 2 samples with a missing value")
  expect_match(text, "61 tested, 1 left out as too rare")
  expect_match(text, "Thinned: +otu.table, whose depth differed")
  expect_match(text, "Blautia +lower in case !")
  expect_identical(summary(x)$tables$left.out, 2L)
})

test_that("print() words each kind of trait and design", {
  samples <- example_study$samples[rownames(example_study$amplicon), ]
  text <- printed(amplicon_result(Y = as.integer(samples$group) - 1, C = samples$age, data = NULL))
  expect_match(text, "for confounder")
  expect_match(text, "Escherichia +higher at trait = 1")
  expect_match(printed(amplicon_result(Y = ~age)), "Dialister +rises with age")
  expect_match(
    printed(amplicon_result(Y = ~diet)),
    "differs with diet.*lower in vegetarian than omnivore"
  )
  text <- printed(amplicon_result(table = proportions(example_study$amplicon, 1), permute = FALSE))
  expect_match(text, "relative abundances.*large-sample")
  expect_false(grepl("Global|permutations", text))
  samples$cage <- paste(samples$group, seq_len(85) %/% 3)
  expect_match(
    printed(amplicon_result(cluster = ~cage, data = samples)),
    "compared (between clusters|from one cage to another)"
  )
  expect_match(printed(amplicon_result(strata = ~sex)), "for 2 strata")
})

test_that("users' names stay text, and a missing standard error leaves a gap", {
  table <- example_study$amplicon
  colnames(table)[colnames(table) == "Escherichia"] <- "50% {x} %s"
  x <- amplicon_result(table = table)
  x$analysis$covariance[] <- x$analysis$df[] <- NA
  x <- new_abundance_result(list(x$analysis))
  expect_match(printed(x), "50% \\{x\\} %s +higher in case +[0-9.]+ +[0-9.]+ +[0-9.]+\n")
})

test_that("summary() has every test and every detection", {
  x <- example_result()
  sums <- summary(x)
  expect_identical(sums$tests$p.global, c(x$p.global.wc, x$p.global.we, x$p.global.omni))
  expect_setequal(sums$detected$taxon, x$detected.taxa.omni)
  expect_equal(sums$tables$median.reads[1], median(rowSums(example_study$amplicon)))
  expect_match(printed(sums), "equal weights +0.0010")
  expect_match(printed(summary(example_result(com_p))), "shotgun alone")
  expect_match(printed(summary(amplicon_result(permute = FALSE))), "jackknife\\) +NA")
})
