humann <- tool_lines$humann

test_that("totals are given, or strata on request, and never both", {
  expect_match(said(table <- read_taxa(text_file(humann))), "70% .*\"UNMAPPED\", \"UNINTEGRATED\"")
  expect_identical(table, cbind(`P1: first` = c(a = 100, b = 80), `P2: of unknown use` = c(50, 70)))
  strata <- read_lines(humann, stratified = TRUE)
  expect_identical(
    strata["a", ],
    c(`P1: first|g__Dorea.s__Dorea_alba` = 60, `P1: first|unclassified` = 30)
  )
  expect_identical(read_lines(sub("# Pathway", "feature", humann)), table)
  expect_identical(read_lines(gsub("_Abundance", "_Abundance-RPKs-CPM", humann)), table)
})

test_that("a table that was turned round is known too", {
  turned <- c("sample | UNINTEGRATED | P1 | P1|g__A.s__A_b", "a | 9 | 5 | 4")
  expect_identical(read_lines(turned), rbind(a = c(P1 = 5)))
})

test_that("what is not there is refused", {
  expect_refused(read_lines(humann[c(1, 6, 7)]), "only strata.*stratified = TRUE")
  expect_refused(read_lines(humann[c(1, 5, 8)], stratified = TRUE), "only totals")
  expect_refused(read_lines(gsub("Abundance", "Coverage", humann)), "coverages")
})

test_that("pathways are tested like taxa", {
  x <- example_study$shotgun[1:30, 1:20] / 3
  lines <- c(
    paste(c("# Pathway", paste0(rownames(x), "_Abundance")), collapse = " | "),
    paste0("PWY-", 1:20, ": step | ", apply(x, 2, paste, collapse = " | "))
  )
  group <- rep(0:1, 15)
  test <- \(x) suppressWarnings(locom(x, group, seed = 1, n.perm.max = 200, verbose = FALSE))
  expect_equal(unname(test(read_lines(lines))$effect.size), unname(test(x)$effect.size))
})
