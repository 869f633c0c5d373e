test_that("coef() and confint() give tidy()'s numbers by taxon", {
  x <- score_example()
  rows <- tidy(x, conf.level = 0.9)
  expect_equal(coef(x), setNames(rows$estimate, rows$taxon))
  limits <- confint(x, level = 0.9)
  expect_identical(dimnames(limits), list(rows$taxon, c("5 %", "95 %")))
  expect_identical(c(limits), c(rows$conf.low, rows$conf.high))
  expect_identical(confint(x, rows$taxon[c(5, 2)]), confint(x)[c(5, 2), ])
  expect_identical(confint(x, 3), confint(x)[3, , drop = FALSE])
  expect_error(confint(x, "Nessie"), "parm.*Nessie", class = "combiseq_error")
  expect_error(confint(x, level = 95), "`level`", class = "combiseq_error")
})

test_that("several terms give a matrix, without the joint test", {
  x <- amplicon_result(Y = ~diet)
  expect_equal(t(coef(x)), x$effect.size, ignore_attr = "dimnames")
  expect_identical(rownames(confint(x, "Blautia")), paste0("Blautia:", colnames(coef(x))))
})
