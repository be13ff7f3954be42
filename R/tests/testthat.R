library(testthat)
library(omicweft)

test_check("omicweft")
