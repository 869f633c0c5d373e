# What version 0.2.0 gave for these files, from data-raw/stored-rows.R.
old_rows <- readRDS(test_path("stored-rows.rds"))

for (name in names(old_rows)) {
  test_that(paste("the stored", name, "shows the numbers that it stored"), {
    old <- old_rows[[name]]
    expect_silent(rows <- tidy(stored_result(name)))
    own <- rows[!rows$joint, ]
    tests <- c("p.value", "q.value", "detected")
    same <- setdiff(names(old), c(tests, "joint", "p.term", "q.term"))
    expect_equal(own[same], old[same], ignore_attr = "row.names")
    expect_equal(own[!old$joint, tests], old[!old$joint, tests], ignore_attr = "row.names")
    joint <- unique(old[old$joint, c("taxon", tests)])
    expect_equal(rows[rows$joint, names(joint)], joint, ignore_attr = "row.names")
    if (!is.null(old$p.term)) {
      expect_equal(c(own$p.value, own$q.value), c(old$p.term, old$q.term))
    }
    expect_true(all(is.na(rows[setdiff(names(rows), names(old))])))
  })
}

test_that("a follow-up of an earlier score test fits all of it again, and says so", {
  stored <- stored_result("terms")
  study <- stored$analysis$study
  fresh <- score_example(~ diet + age, tables = study$tables, against = "typical")
  follow_ups <- list(
    \(x) tidy(x, conf.level = 0.9),
    \(x) effects_by_table(x, n.cores = 1),
    \(x) tidy(pairwise_contrasts(x, n.cores = 1)),
    \(x) plot(x, "tables")$data
  )
  for (follow_up in follow_ups) {
    told <- capture_messages(again <- follow_up(stored))
    expect_length(told, 1)
    expect_says(told, "earlier version")
    expect_equal(again, follow_up(fresh))
  }
  expect_no_message(html <- report_html(stored))
  expect_says(visible_text(html), "a version of combiseq up to 0.2.0")
})

test_that("a result from a later version is refused", {
  later <- replace(stored_result("locom"), "format.version", 99L)
  expect_error(tidy(later), "later version", class = "combiseq_error")
})
