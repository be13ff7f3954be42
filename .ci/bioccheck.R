# BiocCheck, without the checks that ask Bioconductor's or CRAN's servers. Only errors fail.
# One check cannot be turned off, so it gets an index of the installed Bioconductor packages.
options(BioC_mirror = paste0("file://", tempdir()))
installed <- utils::installed.packages(fields = "biocViews")
index <- installed[!is.na(installed[, "biocViews"]), c("Package", "Version")]
release <- packageVersion("BiocVersion")[, 1:2]
folder <- file.path(tempdir(), "packages", release, "bioc", "src", "contrib")
dir.create(folder, recursive = TRUE)
write.dcf(index, file.path(folder, "PACKAGES"))
found <- BiocCheck::BiocCheck(
  commandArgs(trailingOnly = TRUE),
  `no-check-bioc-help` = TRUE, `no-check-bioc-views` = TRUE, `no-check-CRAN` = TRUE,
  `no-check-deprecated` = TRUE, `no-check-version-num` = TRUE
)
quit(status = length(found$error) > 0)
