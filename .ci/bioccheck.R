# BiocCheck, without the checks that ask Bioconductor's or CRAN's servers. Only errors fail.
# One check cannot be turned off, so it is pointed at an empty folder.
options(BioC_mirror = paste0("file://", tempdir()))
found <- BiocCheck::BiocCheck(
  commandArgs(trailingOnly = TRUE),
  `no-check-bioc-help` = TRUE, `no-check-bioc-views` = TRUE, `no-check-CRAN` = TRUE,
  `no-check-deprecated` = TRUE, `no-check-version-num` = TRUE
)
quit(status = length(found$error) > 0)
