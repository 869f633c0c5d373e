test_that("text comes out in one form", {
  expect_identical(clean_text(c("Rene\u0301", "a\u00a0b", "c")), c("Ren\u00e9", "a b", "c"))

  expect_identical(as_names(c(100000, 1.5, NA)), c("100000", "1.5", NA))
})

test_that("names are found in any case, with spaces or underscores", {
  found <- in_names(c("HOMO_sapiens", "Homo", "Homoserinimonas"), c("Homo sapiens", "Mus"))
  expect_identical(found, c(TRUE, FALSE, FALSE))
})
