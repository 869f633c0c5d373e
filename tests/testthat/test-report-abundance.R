findings_of <- function(x) visible_text(as_html(abundance_findings(upgraded(x))))

test_that("a report has the findings, what was left out, and all of tidy()", {
  withr::local_seed(1)
  group <- gl(2, 30, labels = c("well", "ill"))
  counts <- planted_counts(60, outer(group == "ill", c(2, -2)))
  counts[-1, "t40"] <- counts["s7", ] <- 0
  x <- suppressWarnings(score_example(tables = counts, data = sheet_for(counts, group), fdr = 1e-3))
  html <- report_html(x)
  expect_says(
    visible_text(html),
    "2 taxa detected at a false discovery rate of 0.1%.",
    sprintf("Higher in ill (1 taxon): t1 (%.1f times)", exp(coef(x)[["t1"]])),
    sprintf("Lower in ill (1 taxon): t2 (%.2f times)", exp(coef(x)[["t2"]])),
    "Changes are measured against the typical taxon, since",
    "Fold change How many times",
    "Typical taxon Reads show only",
    "with no reads (1) s7",
    "too rare (1) t40"
  )
  expect_setequal(captures(html, "<tr class=\"detected\"><td>(.*?)</td>"), c("t1", "t2"))
  saved <- downloads(html)[[1]]
  rows <- by_evidence(tidy(x))
  expect_named(saved, names(rows))
  columns <- c("taxon", "estimate", "conf.low", "p.value", "q.value", "detected")
  expect_equal(saved[columns], rows[columns], tolerance = 1e-15, ignore_attr = TRUE)
})

test_that("no detection is not taken for no effect", {
  withr::local_seed(1)
  counts <- planted_counts(6)
  x <- suppressWarnings(score_example(tables = counts, data = sheet_for(counts, group = gl(2, 3))))
  text <- visible_text(report_html(x))
  expect_says(text, "No taxon detected", "does not rule out", "only 20 distinct permutations")
  expect_says(text, "none of which was detected")
})

test_that("a joint test gives a direction only where a comparison is detected", {
  diet <- result_sections(upgraded(stored_result("terms")))$diet
  items <- captures(as_html(abundance_findings(diet)), "<li>(.*?)</li>")
  labels <- sub(
    "(?s)^\\s*<strong>(.*?) [(].*",
    "\\1",
    grep("Prevotella", items, value = TRUE),
    perl = TRUE
  )
  expect_identical(labels, c("Differs with diet", "Lower in vegetarian than omnivore"))
  curve <- findings_of(score_example(~ poly(age, 2), tables = "amplicon", fdr = 0.9))
  expect_says(curve, "Differs with poly(age, 2)")
  expect_no_match(curve, "Rises|Falls")
})

test_that("the findings list every detection", {
  x <- score_example(fdr = 0.5)
  expect_gt(length(x$detected), 12)
  expect_says(findings_of(x), paste0(x$detected, " ("))
})

test_that("each row of the table has its own term's numbers and caveats", {
  x <- upgraded(stored_result("terms"))
  html <- as_html(abundance_table(x, Inf))
  cells <- do.call(
    rbind,
    lapply(captures(html, "<tr[^>]*>(<td.*?)</tr>"), captures, ">([^<]*)</td>")
  )
  rows <- by_evidence(tidy(x))
  expect_equal(cells[, 1:2], cbind(rows$taxon, rows$term))
  expect_identical(nzchar(cells[, 3]), rows$detected)
  gap <- abs(as.double(sub(" times", "", cells[, 4])) - exp(rows$estimate))
  expect_lt(max(gap[rows$term == "age"]), 5e-4)
  expect_lt(max(gap[!rows$joint]), 0.05)
  expect_equal(grepl("Rests on one", cells[, 9]), rows$detected & rows$one.table %in% TRUE)
  expect_named(caveat_meanings, names(caveat_rows(rows)))
})
