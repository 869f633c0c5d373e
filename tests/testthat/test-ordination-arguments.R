test_that("choices are taken by view, by name and in any case", {
  shapes <- c("spline", "cubic")
  expect_identical(choose_by_view(list(b = "Cubic", a = "s"), "x", shapes, c("a", "b")), shapes)
  expect_identical(choose_by_view("cubic", "x", shapes, c("a", "b")), c("cubic", "cubic"))
  expect_error(choose_by_view(c(shapes, "cubic"), "x", shapes, c("a", "b")), "each of the 2 views")
  expect_error(choose_one("loess", "x", shapes), "\"spline\" or \"cubic\"")
})

test_that("dimensions, names and fits are checked", {
  fit <- ordinate(planted()$views)
  expect_error(check_dims(fit, 3), "among the 2 dimensions")
  expect_error(check_dims(fit, 1:2, 1), "must hold 1 dimension")
  expect_identical(pick_names(c("a", "b"), 2, "View"), "b")
  expect_error(pick_names(c("a", "b"), 3, "View"), "\"a\", \"b\"")
  expect_error(extractCoords(list()), "must be a result of")
})
