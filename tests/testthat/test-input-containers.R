test_that("data frames of every kind give the matrix", {
  x <- tiny_counts()
  frame <- data.frame(who = rownames(x), x, row.names = NULL)
  whole <- x
  storage.mode(whole) <- "integer"
  forms <- list(whole, as.data.frame(x), frame, data.table::as.data.table(frame), as.table(x))
  for (form in forms) {
    expect_identical(one_table(form), one_table(x))
  }
})

test_that("numbers under a header such as sample_id are names, not a taxon", {
  frame <- data.frame(sample_id = 1e5 * 1:8, tiny_counts(), row.names = NULL)
  expect_identical(one_table(frame)$tables$x, tiny_counts(paste0(1:8, "00000")))
})

test_that("what is not a table of numbers is refused", {
  expect_refused(one_table(data.frame(tiny_counts(), note = "a")), "not numbers: \"note\"")
  expect_refused(one_table("table.tsv"), "`x` must be a table.*read_taxa")
  expect_refused(one_table(matrix("1", 8, 2)), "must be a table of numbers")
  expect_refused(as_sources(tiny_counts()), "as a list")
  expect_refused(as_sources(list(a = tiny_counts(), a = tiny_counts())), "called \"a\"")
  expect_named(as_sources(list(tiny_counts(), b = tiny_counts())), c("table1", "b"))
})

test_that("a sparse table stays sparse", {
  skip_if_not_installed("Matrix")
  x <- tiny_counts(taxa = c("Blautia", "Dorea", "Blautia"))
  sparse <- one_table(methods::as(Matrix::Matrix(t(x), sparse = TRUE), "TsparseMatrix"))$tables$x
  expect_s4_class(sparse, "dgCMatrix")
  expect_identical(as.matrix(sparse), one_table(x)$tables$x)
  x["S3", 2] <- -1
  expect_refused(one_table(Matrix::Matrix(x, sparse = TRUE)), "negative.*\"S3\".*\"Dorea\"")
})

test_that("one study gives one result, whatever holds it", {
  for (package in c("Matrix", "tibble", "phyloseq", "MultiAssayExperiment", "Biobase")) {
    skip_if_not_installed(package)
  }
  tables <- lapply(example_study[c("amplicon", "shotgun")], \(x) x[, 1:12])
  sheet <- example_study$samples
  shuffled <- sheet[withr::with_seed(1, sample(nrow(sheet))), ]
  run <- function(tables, data = NULL) {
    result <- Com2seq(
      tables[[1]],
      tables[[2]],
      ~group,
      C1 = ~ sex + age,
      data = data,
      seed = 1,
      n.perm.max = 200,
      verbose = FALSE
    )
    result$analysis$study$tables <- lapply(result$analysis$study$tables, as.matrix)
    result
  }
  as_tibble <- \(x) tibble::as_tibble(x, rownames = "sample")
  as_phyloseq <- function(x, turn) {
    counts <- phyloseq::otu_table(if (turn) t(x) else x, taxa_are_rows = turn)
    phyloseq::phyloseq(counts, phyloseq::sample_data(shuffled))
  }
  as_experiment <- function(x) {
    assays <- list(logs = log1p(t(x)), counts = t(x))
    SummarizedExperiment::SummarizedExperiment(assays, colData = sheet[rownames(x), ])
  }
  as_set <- \(x) Biobase::ExpressionSet(t(x), Biobase::AnnotatedDataFrame(sheet[rownames(x), ]))

  expected <- run(tables, sheet)
  expect_identical(run(tables, shuffled), expected)
  expect_identical(run(lapply(tables, t), shuffled), expected)
  expect_identical(run(lapply(tables, as_tibble), as_tibble(shuffled)), expected)
  expect_identical(run(lapply(tables, Matrix::Matrix, sparse = TRUE), shuffled), expected)
  expect_identical(run(lapply(tables, as_phyloseq, TRUE)), expected)
  expect_identical(run(lapply(tables, as_phyloseq, FALSE)), expected)
  expect_identical(run(lapply(tables, as_experiment)), expected)
  expect_identical(run(lapply(tables, as_set)), expected)
  expect_identical(run(list(tables[[1]], as_phyloseq(tables[[2]], TRUE)), shuffled), expected)

  # Each experiment has its own column names, which only the sample map explains.
  experiments <- Map(\(x, k) `colnames<-`(t(x), paste0(k, seq_len(nrow(x)))), tables, c("a", "b"))
  map <- MultiAssayExperiment::listToMap(Map(
    \(x, experiment) data.frame(primary = rownames(x), colname = colnames(experiment)),
    tables,
    experiments
  ))
  multi <- MultiAssayExperiment::MultiAssayExperiment(experiments, shuffled, map)
  joint <- function(tables, Y = ~group, ...) {
    prepare_study(tables, list(Y = Y), list(C = ~ sex + age), ..., verbose = FALSE)
  }
  expect_identical(joint(multi), joint(tables, data = sheet))
  expect_identical(joint(multi, multi$group)$trait$Y, joint(multi)$trait$group)
  expect_refused(one_table(multi), "must be one table")
})

test_that("a container's taxonomy serves `rank`", {
  skip_if_not_installed("phyloseq")
  skip_if_not_installed("SummarizedExperiment")
  x <- tiny_counts(taxa = paste0("ASV", 1:4))
  taxonomy <- cbind(Family = "F", Genus = c("Blautia", "Dorea", "Blautia", NA))
  rownames(taxonomy) <- colnames(x)
  expected <- cbind(Blautia = x[, 1] + x[, 3], Dorea = x[, 2])
  physeq <- phyloseq::phyloseq(phyloseq::otu_table(x, FALSE), phyloseq::tax_table(taxonomy))
  experiment <- SummarizedExperiment::SummarizedExperiment(t(x), rowData = taxonomy)
  expect_identical(one_table(physeq, rank = "GENUS")$tables$x, expected)
  expect_identical(one_table(experiment, rank = "genus")$tables$x, expected)
  expect_identical(one_table(phyloseq::otu_table(physeq))$tables$x, x)
  expect_match(said(one_table(physeq, rank = "genus", verbose = TRUE)), "no genus name")
  expect_refused(one_table(physeq, rank = "order"), "holds \"family\" and \"genus\"")
})
