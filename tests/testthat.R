library(testthat)
library(combiseq)

test_check("combiseq")
