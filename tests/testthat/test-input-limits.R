test_that("a table past the limit is refused", {
  expect_silent(check_dense_size(2L^16L, 2L^15L, "x"))
  expect_refused(check_dense_size(50000L, 50000L, "x"), "50,000 x 50,000.*2\\^31 cells")
})

test_that("a missing package is named, with how to install it", {
  expect_refused(check_suggested("not.there", "for this"), "install\\(\"not.there\"\\)")
})
