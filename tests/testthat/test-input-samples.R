test_that("a name matches what make.names() made of it, unless another does too", {
  expect_identical(
    match_samples(c("X11808.3069", "a.1", "b-1"), c("b.1", "a-1", "11808.3069")),
    3:1
  )
  expect_identical(match_samples("a.1", c("a-1", "a 1")), NA_integer_)
  expect_identical(match_samples("a-1", "a 1"), NA_integer_)
  expect_identical(match_samples(c("a.1", "a-1"), c("a-1", "a.1")), 2:1)
})

test_that("joined samples keep their original spelling", {
  names <- paste0(1:8, "-x")
  tables <- join_samples(list(a = tiny_counts(make.names(names)), b = tiny_counts(rev(names))))
  expect_identical(lapply(tables, rownames), list(a = names, b = rev(names)))
})

joined <- function(a, b) join_samples(list(a = tiny_counts(a), b = tiny_counts(b)))

test_that("names that differ by a prefix, a suffix or their spelling stop the join", {
  plain <- paste0("S", 1:4)
  others <- list(
    paste0(plain, "_L001"),
    paste0("run7.", plain),
    paste0("r_", plain, "_R1"),
    tolower(plain),
    paste0("S0", 1:4),
    paste0("S_", 1:4),
    c(plain[-1], "S1b")
  )
  for (names in others) {
    expect_refused(joined(plain, names), "would match `b`.*\"S1\" / .*sample.names")
    expect_refused(joined(names, plain), " / \"S1\"")
  }
  expect_refused(joined(paste0(plain, "_16S"), paste0(plain, "_WGS")), "\"S1_16S\" / \"S1_WGS\"")
})

test_that("different samples with similar names do not", {
  expect_silent(joined(paste0("S", 1:9), paste0("S", 9:120)))
  expect_silent(joined(paste0("S", 1:4, "_T1"), paste0("S", 5:8, "_T1")))
  expect_silent(joined(paste0("A", 1:4), paste0("B", 1:4)))
  expect_warning(joined(paste0("A_", 1:4), paste0("B_", 1:4)), class = "combiseq_warning")
})
