skip_without_python()

counts <- withr::with_seed(1, matrix(
  stats::rpois(8 * 48, 50), 8, dimnames = list(paste0("gene", 1:8), patients)
))

expect_layer <- function(container) {
  cohort <- ow_cohort(list(rna = container))
  testthat::expect_identical(ow_matrix(cohort, "X", "rna"), counts + 0)
  testthat::expect_identical(as.character(ow_samples(cohort)$y), status)
}

test_that("an ExpressionSet brings its pData and symbols, and takes results back", {
  skip_if_not_installed("Biobase")
  symbols <- data.frame(SYMBOL = c(NA, paste0("S", 2:8)), row.names = rownames(counts))
  set <- Biobase::ExpressionSet(counts,
    phenoData = Biobase::AnnotatedDataFrame(make_sheet()),
    featureData = Biobase::AnnotatedDataFrame(symbols)
  )
  expect_layer(set)
  expect_identical(ow_features(set, "X")$symbol[1:2], c("", "S2"))
  annotated <- ow_annotate(list(rna = set), shared_fit())$rna
  expect_identical(annotated$ow_teminet, predict(shared_fit())$prediction)
})

test_that("a DGEList and a DESeqDataSet bring their sample data", {
  skip_if_not_installed("edgeR")
  skip_if_not_installed("DESeq2")
  expect_layer(edgeR::DGEList(counts, samples = make_sheet()))
  expect_layer(DESeq2::DESeqDataSetFromMatrix(counts, make_sheet(factor(status)), ~1))
  marked <- ow_annotate(edgeR::DGEList(counts), ow_filter_features(counts))
  expect_identical(rownames(marked$genes), rownames(counts))
  expect_match(names(marked$genes), "^ow_")
})

test_that("a RaggedExperiment is left out by name", {
  # Only its class is looked at, so a stand-in spares the package.
  ragged <- methods::setClass("RaggedExperiment", slots = c(ranges = "list"), where = environment())
  layers <- c(make_layers(), list(calls = ragged()))
  expect_warning(cohort <- ow_cohort(layers), "RaggedExperiment 'calls'.*left out")
  expect_identical(cohort$layers$layer, c("protein", "rna"))
  expect_refusal(ow_cohort(ragged()), "qreduceAssay")
})

test_that("a model remembers its assay, also in its file", {
  skip_if_not_installed("SummarizedExperiment")
  rna <- make_layers()$rna
  both <- SummarizedExperiment::SummarizedExperiment(
    list(raw = -rna, corrected = rna), colData = make_sheet()
  )
  model <- quick_model(ow_cohort(list(rna = both), assays = c(rna = "corrected")))
  wanted <- predict(model, list(rna = rna))
  expect_identical(predict(model, list(rna = both)), wanted)
  again <- ow_load(ow_save(model, withr::local_tempfile()))
  expect_identical(predict(again, list(rna = both)), wanted)
  expect_refusal(predict(model, ow_cohort(list(rna = both))), "holds the assay 'raw'")
  SummarizedExperiment::assayNames(both) <- c("raw", "other")
  expect_refusal(predict(model, list(rna = both)), "no assay 'corrected', which the model")
})

test_that("a fit holds the user's own assays, and no copy of them", {
  layers <- make_layers()
  layers$rna[2, 3] <- NA
  mae <- make_mae(layers)
  fit <- ow_attribute(quick_fit(mae))
  skip_if_not(capabilities("profmem"))
  address <- function(x) {
    on.exit(untracemem(x))
    tracemem(x)
  }
  expect_identical(address(fit$values$protein), address(mae[["protein"]]))
  stored <- SummarizedExperiment::assay(mae[["rna"]], withDimnames = FALSE)
  expect_identical(address(fit$values$rna), address(stored))
  path <- ow_write_h5mu(fit, withr::local_tempfile(fileext = ".h5mu"))
  expect_identical(ow_matrix(path, "X", "rna")[, patients], layers$rna)
})
