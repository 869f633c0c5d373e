study <- linked_study(n = 60)
links <- links_of(study)

test_that("features are matched by name, whichever way round they are", {
  frame <- data.frame(sample = rownames(study$features), study$features, row.names = NULL)
  for (features in list(study$features[60:1, ], t(study$features), frame)) {
    expect_identical(links_of(study, features = features), links)
  }
  expect_identical(test_links(t(study$counts), study$features, verbose = FALSE), links)
})

test_that("samples without names go by position only if both sides lack them", {
  bare <- test_links(unname(study$counts), unname(study$features))
  expect_identical(unname(bare$pairs$p.value), unname(links$pairs$p.value))
  expect_identical(tidy(bare)$feature, sub("f", "Feature", tidy(links)$feature))
  expect_error(links_of(study, features = unname(study$features)), "no sample names")
  expect_error(test_links(unname(study$counts), unname(study$features)[-1, ]), "no sample names")
})

test_that("samples that one side lacks are counted", {
  expect_warning(
    fewer <- links_of(study, features = study$features[-(1:2), ]),
    "Dropped 2 samples with no features"
  )
  expect_match(printed(fewer), "Left out: +2 samples with no features")
  expect_message(test_links(study$counts[-1, ], study$features), "Left out 1 sample of `features`")
})

test_that("features of one name stay apart", {
  colnames(study$features)[2] <- "f1"
  expect_message(twice <- test_links(study$counts, study$features), "share a name")
  expect_identical(twice$pairs$p.value[, 1, "f1.1"], links$pairs$p.value[, 1, "f2"])
})

test_that("bad input gets an error that names the cause", {
  fails <- function(features, message, ...) {
    expect_error(links_of(study, features = features, ...), message, class = "combiseq_error")
  }
  renamed <- \(names) `rownames<-`(study$features, names)
  fails(replace(study$features, 3, -Inf), "1 infinite value")
  fails(data.frame(study$features, note = "x"), "not numbers")
  fails("metabolites.tsv", "table of numbers")
  fails(study$features[, 0], "empty")
  fails(renamed(paste0(rownames(study$features), "_LC")), "but for a prefix")
  fails(renamed(paste0("mouse", 101:160)), "no sample in common")
  fails(renamed(rep(c("s1", "s2"), 30)), "repeated sample names")
  fails(study$features, "5 samples are too few", tables = study$counts[1:5, ])
  fails(study$features, "`fdr`", fdr = 2)
  fails(study$features, "weight", adjust = ~weight)
  study$data$id <- rownames(study$data)
  fails(study$features, "give it as `cluster", adjust = ~id)
  expect_error(test_links(study$counts), "`features` is missing")
  expect_error(check_pair_count(2e4, 1e4, TRUE), "400,000,000 tests")
})
