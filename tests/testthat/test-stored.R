stored_files <- list.files(test_path("stored"), "[.]rds$", recursive = TRUE, full.names = TRUE)

has_method <- function(generic, x) {
  exists(paste(generic, class(x)[1], sep = "."), asNamespace("combiseq"), inherits = FALSE)
}

test_that("a result of each class is stored", {
  classes <- vapply(stored_files, \(file) class(readRDS(file))[1], "")
  printed_classes <- getNamespaceInfo("combiseq", "S3methods")
  printed_classes <- unlist(printed_classes[printed_classes[, 1] == "print", 2])
  expect_setequal(classes, printed_classes[!endsWith(printed_classes, "_summary")])
})

for (file in stored_files) {
  test_that(paste("the stored", basename(dirname(file)), basename(file), "opens whole"), {
    x <- readRDS(file)
    expect_identical(paste0("format-", x$format.version), basename(dirname(file)))
    expect_no_match(printed(x), "format.version")
    if (has_method("tidy", x)) {
      expect_s3_class(tidy(x), "data.frame")
      expect_gt(nrow(glance(x)), 0)
    }
    if (has_method("plot", x)) {
      expect_gt(nrow(drawn_layer(plot(x), "Geom")), 0)
    }
  })
}

test_that("stored results can be followed up", {
  open <- function(name) readRDS(test_path("stored", "format-1", paste0(name, ".rds")))
  stored <- open("com_seq")
  estimates <- \(x) tidy(pairwise_contrasts(x, n.cores = 1, verbose = FALSE))$estimate
  expect_gt(cor(estimates(stored), tidy(open("pairwise"))$estimate), 0.9)
  expect_gt(nrow(effects_by_table(stored)), nrow(tidy(stored)))
  stored$analysis$settings$safeguards <- FALSE
  expect_equal(estimates(stored), tidy(open("pairwise"))$estimate, tolerance = 1e-6)
  ordination <- open("ordination")
  expect_gt(min(diag(cor(predict(ordination, ordination$data), ordination$latentVars))), 0.99)
})

test_that("methods for the original combi's class do not take our results", {
  ordination <- readRDS(test_path("stored", "format-1", "ordination.rds"))
  theirs <- list(print.combi = \(x, ...) stop("theirs"), plot.combi = \(x, ...) stop("theirs"))
  expect_output(eval(quote(print(x)), c(theirs, x = list(ordination))), "amplicon")
  expect_s3_class(eval(quote(plot(x)), c(theirs, x = list(ordination))), "ggplot")
  expect_false("combi" %in% getNamespaceInfo("combiseq", "S3methods")[, 2])
})
