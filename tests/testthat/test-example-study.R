test_that("the example has the sizes that its help page gives", {
  expect_equal(
    sapply(example_study, dim),
    cbind(
      amplicon = c(85, 62),
      shotgun = c(75, 62),
      metabolome = c(85, 30),
      samples = c(100, 4),
      truth = c(70, 7)
    )
  )
  shared <- Map(intersect, dimnames(example_study$amplicon), dimnames(example_study$shotgun))
  expect_equal(lengths(shared), c(60, 55))
  expect_identical(rownames(example_study$metabolome), rownames(example_study$amplicon))
  expect_equal(sum(example_study$truth$causal), 12)
})

test_that("the example's counts show the effects that its truth lists", {
  for (counts in example_study[c("amplicon", "shotgun")]) {
    is_case <- example_study$samples[rownames(counts), "group"] == "case"
    change <- log(colMeans(counts[is_case, ]) / colMeans(counts[!is_case, ]))
    truth <- example_study$truth[match(colnames(counts), example_study$truth$taxon), ]
    expect_gt(cor(change[truth$causal], truth$effect[truth$causal]), 0.9)
  }
})
