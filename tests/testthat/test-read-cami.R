cami <- tool_lines$cami

test_that("each block is a sample, and each clade counts once", {
  expect_identical(read_lines(cami), cbind(Rothia = c(a = 60.5, b = 0), Dorea = c(20, 100)))
  expect_match(said(table <- read_taxa(text_file(cami))), "9.75% .* no genus name")
  expect_identical(attr(table, "taxonomy")[, "family"], c(Rothia = "Micrococcaceae", Dorea = NA))
  expect_identical(rownames(read_lines(cami[3:9])), "S1")
})

test_that("blocks that do not fit together are refused", {
  expect_refused(read_lines(sub(": b", ":a", cami)), "repeated sample names")
  expect_refused(read_lines(replace(cami, 12, "@@TAXID | RANK | TAXPATH | PERCENTAGE")), "differ")
  expect_refused(read_lines(clean_lines, format = "cami"), "not a CAMI profile")
})
