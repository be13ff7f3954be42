# BiocCheck, without the checks that ask Bioconductor's or CRAN's servers. Only errors fail.
found <- BiocCheck::BiocCheck(
  commandArgs(trailingOnly = TRUE),
  `no-check-bioc-help` = TRUE, `no-check-bioc-views` = TRUE, `no-check-CRAN` = TRUE,
  `no-check-deprecated` = TRUE, `no-check-version-num` = TRUE
)
quit(status = length(found$error) > 0)
