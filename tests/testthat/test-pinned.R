# A change that moves these numbers changes users' results: say so in NEWS.md, and then run
# the script `data-raw/pinned-results.R`.

pinned_calls <- local({
  visits <- transform(combiseq::example_study$samples, subject = rep(1:25, 4))
  repeated <- \(formula) score_example(formula, tables = "amplicon", data = visits)
  list(
    groups = \() score_example(tables = "amplicon"),
    tables = \() score_example(adjust = ~ age + sex),
    number = \() score_example(~age, tables = "shotgun", strata = ~sex),
    factor = \() score_example(~diet, tables = "amplicon"),
    total = \() score_example(tables = "amplicon", against = "total"),
    product = \() score_example(~ group:age, tables = "amplicon"),
    clusters = \() repeated(~ age + (1 | subject)),
    links = \() with(combiseq::example_study, test_links(amplicon, metabolome, verbose = FALSE))
  )
})

for (name in names(pinned_calls)) {
  test_that(paste("the numbers of", name, "are as pinned"), {
    pinned <- utils::read.delim(test_path("pinned.tsv"))
    pinned <- pinned[pinned$call == name, ]
    rows <- tidy(suppressWarnings(pinned_calls[[name]]()))
    rows <- rows[match(paste(pinned$taxon, pinned$term), paste(rows$taxon, rows[[2]])), ]
    expect_identical(nrow(pinned), 12L)
    expect_equal(rows$estimate, pinned$estimate, tolerance = 0.005)
    for (column in c("p.value", "q.value")) {
      expect_lt(max(abs(log(rows[[column]] / pinned[[column]])), na.rm = TRUE), 0.02)
    }
  })
}
