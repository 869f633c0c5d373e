test_that("mOTUs are summed along their lineages", {
  expect_identical(read_lines(tool_lines$motus), cbind(Dorea = c(a = 1005, b = 37)))
  expect_identical(colnames(read_lines(tool_lines$motus, rank = "species")), "Dorea alba")
  four <- c(
    "#tool_version=4.0.4 | value_type=counts",
    "mOTU | Taxonomy | a",
    "mOTUv4.0_1 | d__Bacteria;g__Dorea;s__Dorea alba | 4",
    "mOTUv4.0_unassigned | d__;g__;s__ | 4"
  )
  expect_identical(read_lines(four), rbind(a = c(Dorea = 4)))
})

test_that("bare names are of the rank that the header gives", {
  header <- "#consensus_taxonomy | NCBI_tax_id | unnamed sample"
  species <- c(header, "Dorea alba [ref_mOTU_v3_1] | 77 | 5", "Dorea sp. [ref_mOTU_v3_2] | NA | 2")
  expect_identical(read_lines(species, rank = "species"), rbind(S1 = c(`Dorea alba` = 5)))
  expect_refused(read_lines(species), "holds \"species\"")
  classes <- c("# calc_motu 3.1.0 -k class -g 3", header, "Bacilli | 9 | 0.5", "-1 | NA | 0.5")
  expect_identical(read_lines(classes, rank = "class"), rbind(S1 = c(Bacilli = 0.5)))
  expect_refused(read_lines(classes), "holds \"class\"")
})
