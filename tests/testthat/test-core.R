test_that("an interrupt ends a long run, and the next call works", {
  skip_on_cran()
  skip_if_not_installed("callr")
  session <- callr::r_session$new()
  withr::defer(session$close())
  session$run(\() loadNamespace("combiseq") |> is.environment())
  # Left alone, this would run for hours.
  endless <- locom_args(n.perm.max = 1e9, n.rej.stop = 1e9, fdr.nominal = 1e-12, verbose = TRUE)
  run <- function(args) {
    tryCatch(do.call(combiseq::locom, args)$p.global, interrupt = \(condition) "interrupted")
  }
  session$call(run, list(endless))
  expect_identical(session$poll_process(2500), "timeout")
  session$interrupt()
  expect_identical(session$poll_process(30000), "ready")
  expect_identical(session$read()$result, "interrupted")
  expect_identical(session$run(run, list(locom_args())), run(locom_args()))
})

test_that("forked children work, also after a call in the parent", {
  skip_on_os("windows")
  run <- function(...) do.call(locom, locom_args(n.cores = 2))$p.otu
  in_parent <- run()
  expect_identical(parallel::mclapply(1:2, run, mc.cores = 2), list(in_parent, in_parent))
})

test_that("a run that will take over an hour says so once", {
  report <- progress_reporter("Working", environment())
  expect_no_message(report(500, 1000, 2), class = "combiseq_message")
  expect_message(report(1, 36000, 1), "10 hours")
  expect_no_message(report(2, 36000, 2), class = "combiseq_message")
})

test_that("the core's errors reach R as text, not as a format", {
  failure <- list(error = list(kind = "study", message = "50% {x} %s"))
  expect_error(from_core(failure), "50% {x} %s", fixed = TRUE, class = "combiseq_error")
})

test_that("R CMD check's limit of two cores is kept", {
  withr::local_envvar("_R_CHECK_LIMIT_CORES_" = "TRUE")
  expect_equal(c(job_control()$threads, job_control(8)$threads, job_control(1)$threads), c(2, 2, 1))
})

test_that("no two files define the same name", {
  files <- Sys.glob(test_path("..", "..", "R", "*.R"))
  skip_if(length(files) == 0, "no source files")
  calls <- do.call(c, lapply(files, parse, keep.source = FALSE))
  names <- vapply(Filter(\(x) rlang::is_call(x, "<-"), calls), \(x) deparse1(x[[2]]), "")
  expect_identical(names[duplicated(names)], character())
})
