bar_plot <- c("index,Unassigned;__,f__F;g__Dorea,f__F;g__,site,year", "007,1.0,2.0,3.0,gut,2008")

test_that("a bar plot's sample data are not taxa", {
  expect_identical(read_lines(bar_plot), rbind(`007` = c(Dorea = 2)))
  expect_identical(ncol(read_lines(bar_plot, rank = "feature")), 3L)
  levels <- list(
    `u/data/level-1.csv` = text_file(c("index,f__F", "007,5")),
    `u/data/level-2.csv` = text_file(bar_plot)
  )
  expect_identical(read_quietly(zip_file(levels, "bars.qzv")), read_lines(bar_plot))
})

test_that("artifacts give what their exported text does", {
  text <- example_file("feature-table.tsv")
  other <- text_file("uuid: u")
  table <- zip_file(list(
    `u/metadata.yaml` = other,
    `u/data/feature-table.biom` = hdf5_file(t(read_quietly(text)))
  ))
  taxonomy <- zip_file(list(
    `u/provenance/data/taxonomy.tsv` = other,
    `u/data/taxonomy.tsv` = example_file("taxonomy.tsv")
  ))
  expect_identical(read_quietly(table, taxonomy), read_quietly(text, example_file("taxonomy.tsv")))
  expect_refused(read_quietly(taxonomy), "not hold the right kind of table.*taxonomy.tsv")
})
