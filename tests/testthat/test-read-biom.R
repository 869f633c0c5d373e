counts <- rbind(a = c(S1 = 1, S2 = 0), b = c(2, 3), c = c(0, 4))
levels <- rbind("f__F", c("g__Dorea", "g__Dorea", "g__"))
expected <- cbind(Dorea = c(S1 = 3, S2 = 3))

biom_json <- function(type, data) {
  testthat::skip_if_not_installed("jsonlite")
  rows <- sprintf(
    '{"id": "%s", "metadata": {"taxonomy": ["f__F", "%s"]}}',
    rownames(counts),
    levels[2, ]
  )
  columns <- '[{"id": "S1", "metadata": null}, {"id": "S2", "metadata": null}]'
  sprintf(
    '{"rows": [%s], "columns": %s, "matrix_type": "%s", "data": %s}',
    toString(rows),
    columns,
    type,
    data
  )
}

test_that("BIOM 1 is read, sparse or dense", {
  expect_identical(
    read_lines(biom_json("sparse", "[[0,0,1], [1,0,2.0], [1,1,3], [2,1,4]]")),
    expected
  )
  expect_identical(read_lines(biom_json("dense", "[[1,0], [2,3], [0,4]]")), expected)
})

test_that("what biomformat writes is read", {
  skip_if_not_installed("biomformat")
  path <- withr::local_tempfile()
  biomformat::write_biom(biomformat::make_biom(counts, observation_metadata = t(levels)), path)
  expect_identical(read_quietly(path), expected)
})

test_that("damaged BIOM 1 is refused", {
  expect_refused(read_lines(biom_json("sparse", "[[3,0,1]]")), "do not fit")
  expect_refused(read_lines(biom_json("sparse", "[[0,0]]")), "not rows of 3 numbers")
  expect_refused(read_lines(biom_json("sparse", "[[1,1,-2]]")), "row \"b\", column \"S2\"")
  expect_refused(read_lines(biom_json("sparse", "[]")), "no counts")
  expect_refused(read_lines(biom_json("sparse", "[[")), "is damaged")
  expect_refused(read_lines('{"a": 1}'), "not a BIOM table")
  expect_refused(read_lines(c("sample,a", "S1,1"), format = "biom"), "not a BIOM file")
})

test_that("BIOM 2 is read, with its taxonomy or with lineages for names", {
  expect_identical(read_quietly(hdf5_file(counts, list(taxonomy = levels))), expected)
  rownames(counts) <- paste0("f__F;", levels[2, ], ";s__", 1:3)
  expect_identical(read_quietly(hdf5_file(counts)), expected)
  expect_refused(read_quietly(hdf5_file(counts, indptr = c(0L, 3L, 1L, 4L))), "do not fit")
})

test_that("an HDF5 file that is too large, or no table, is not read", {
  path <- hdf5_file(counts)
  expect_identical(read_hdf5_parts(path, 100)$data, c(1, 2, 3, 4))
  expect_match(read_hdf5_parts(path, 31), "over the limit")
  rhdf5::h5delete(path, "sample/ids")
  expect_match(read_hdf5_parts(path, 100), "no dataset /sample/ids")
})

test_that("a process that fails or hangs leaves this one standing", {
  skip_if_not_installed("callr")
  expect_identical(call_apart(\(x) stop(x), list("no good"), 30), "no good")
  expect_match(call_apart(\() quit(status = 3), list(), 30), "probably damaged")
  expect_match(call_apart(\() Sys.sleep(60), list(), 1), "probably damaged")
})

test_that("Qiita's two files give a result with no clean-up", {
  skip_if_not_installed("rhdf5")
  skip_if_not_installed("callr")
  tables <- lapply(
    shared_path("data", "origins", "raw", c("16s_otus.biom", "shotgun_genus.biom")),
    read_quietly
  )
  sheet <- read_samples(shared_path("data", "origins", "samples.tsv"), verbose = FALSE)
  heard <- said(
    result <- Com2seq(
      tables[[1]],
      tables[[2]],
      ~prediabetes,
      data = sheet,
      seed = 1,
      n.perm.max = 1000
    )
  )
  expect_match(heard, "Samples: 181 in both.*Taxa: 183 in both")
  expect_lt(max(result$p.taxa.omni[, c("Butyrivibrio", "Gemella")]), 0.02)
})
