test_that("abbreviations after `$` mean what they do in the originals' results", {
  result <- do.call(locom, locom_args())
  expect_identical(result$effect, result[["effect.size"]])
  expect_identical(result$n.perm, 1000)
  expect_identical(result$s, 1)
  expect_identical(result$detected.otu, colnames(result$q.otu)[result$q.otu < 0.2])
  expect_equal(result$q.otu[1, ], p.adjust(result$p.otu[1, ], "BH"))
})

test_that("a result is plain data, and survives being saved", {
  result <- do.call(Com2seq, com2seq_args())
  types <- rapply(unclass(result), typeof, how = "unlist")
  expect_true(all(types %in% c("double", "integer", "logical", "character", "NULL")))
  expect_identical(unserialize(serialize(result, NULL)), result)
})
