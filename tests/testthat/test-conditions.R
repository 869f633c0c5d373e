test_that("conditions have our classes, and show a user's text as it is", {
  name <- "{stop('run')} 5%"
  expect_error(abort_combiseq("No {name}."), name, fixed = TRUE, class = "combiseq_error")
  expect_warning(warn_combiseq("No {name}."), name, fixed = TRUE, class = "combiseq_warning")
  expect_message(inform_combiseq("No {name}."), name, fixed = TRUE, class = "combiseq_message")
  expect_message(inform_plain(name), name, fixed = TRUE, class = "combiseq_message")
})

test_that("only our own errors are given a context", {
  expect_refused(in_context(abort_combiseq("The cause."), "The place."), "The place.*The cause")
  expect_error(in_context(stop("Another cause."), "The place."), "^Another cause")
})
