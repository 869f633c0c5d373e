test_that("`rank` sums lineages in names, and needs some taxonomy", {
  x <- tiny_counts(taxa = c("f__A;g__Blautia", "f__A;g__Dorea", "f__B;g__Rothia"))
  expect_identical(one_table(x, rank = "Family")$tables$x, cbind(A = x[, 1] + x[, 2], B = x[, 3]))
  expect_identical(two_tables(x, rank = "genus"), two_tables())
  expect_refused(one_table(rank = "genus"), "needs a taxonomy")
  expect_refused(one_table(rank = 6), "`rank` must be")
})
