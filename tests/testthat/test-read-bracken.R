single <- c(
  paste(
    "name | taxonomy_id | taxonomy_lvl | kraken_assigned_reads | added_reads | new_est_reads |",
    "fraction_total_reads"
  ),
  "[Clostridium] innocuum | 1522 | S | 30 | 10 | 40 | 0.4",
  "Homo sapiens | 9606 | S | 60 | 0 | 60 | 0.6"
)

test_that("one sample gives its re-estimated reads, at its own rank only", {
  expect_identical(
    read_lines(single, rank = "species"),
    rbind(S1 = c(`[Clostridium] innocuum` = 40))
  )
  expect_refused(read_lines(single), "no names at the rank \"genus\".*holds \"species\"")
})

test_that("a combined table gives the counts, not the fractions", {
  lines <- c(
    "name | taxonomy_id | taxonomy_lvl | a_num | a_frac | b.bracken_num | b.bracken_frac",
    "Dorea | 189330 | G | 5 | 1.0 | 7 | 1.0"
  )
  expect_identical(read_lines(lines), cbind(Dorea = c(a = 5, b = 7)))
  expect_refused(read_lines(c("sample,a", "S1,1"), format = "bracken"), "not a Bracken table")
})
