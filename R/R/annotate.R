#' Add results to colData and rowData
#'
#' Patients' results (predictions, probabilities, risks, intervals, modules, centralities) go to
#' the `colData`.
#' Features' results (importance, stability, the panel) go to the `rowData` of each layer that has
#' one; for a plain matrix, see [ow_features()].
#'
#' @param data The `MultiAssayExperiment`, `SummarizedExperiment` or list that was analysed.
#' @param x A result.
#' @param prefix Starts the names of the new columns, which replace earlier ones.
#' @return `data`, with the new columns.
#' @examplesIf ow_available() && requireNamespace("SummarizedExperiment")
#' values <- matrix(rnorm(40), 4, dimnames = list(paste0("gene", 1:4), paste0("P", 1:10)))
#' rna <- SummarizedExperiment::SummarizedExperiment(list(values))
#' SummarizedExperiment::rowData(ow_annotate(rna, ow_filter_features(rna)))
#' @export
ow_annotate <- function(data, x, prefix = "ow_") {
  if (!inherits(x, "omicweft_cohort")) abort("`x` must be the result of one of omicweft's steps.")
  if (is_summarized(data)) return(ow_annotate(list(X = data), x, prefix)$X)
  mapped <- methods::is(data, "MultiAssayExperiment")
  layers <- if (mapped) as.list(MultiAssayExperiment::experiments(data)) else as_layer_list(data)
  annotated <- intersect(names(Filter(is_summarized, layers)), x$layers$layer)
  if (!mapped && !length(annotated)) {
    abort("`data` has no colData or rowData to add to: use ow_samples() and ow_features().")
  }
  for (name in annotated) {
    data[[name]] <- annotate_rows(data[[name]], ow_features(x, name), prefix)
  }
  holders <- if (mapped) list(data) else data[annotated]
  results <- patient_results(x, holders)
  if (mapped) return(annotate_columns(data, results, prefix))
  data[annotated] <- lapply(holders, annotate_columns, results, prefix)
  data
}

# What the steps added to the columns that `holders` came with.
patient_results <- function(x, holders) {
  given <- unlist(lapply(holders, function(holder) {
    names(spread_surv(as.list(SummarizedExperiment::colData(holder))))
  }))
  results <- ow_samples(x)
  results <- results[c("sample", setdiff(names(results)[-1], given))]
  if (inherits(x, "omicweft_fit") && x$result$task != "regression") {
    results[[x$result$key]] <- as_labels(results[[x$result$key]], x$result$labels)
  }
  results
}

annotate_rows <- function(layer, results, prefix) {
  # Repeated names match by order of occurrence, as they do in the models.
  rows <- match(make.unique(rownames(layer)), make.unique(results$feature))
  for (name in names(results)[-1]) {
    SummarizedExperiment::rowData(layer)[[paste0(prefix, name)]] <- results[[name]][rows]
  }
  layer
}

annotate_columns <- function(holder, results, prefix) {
  rows <- match(rownames(SummarizedExperiment::colData(holder)), results$sample)
  for (name in names(results)[-1]) {
    SummarizedExperiment::colData(holder)[[paste0(prefix, name)]] <- results[[name]][rows]
  }
  holder
}
