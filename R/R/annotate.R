#' Add results to colData and rowData
#'
#' Patients' results (predictions, probabilities, risks, intervals, modules, centralities) go to
#' the `colData`.
#' Features' results (importance, stability, the panel) go to the `rowData` of each layer that has
#' one; for a plain matrix, see [ow_features()]. An `ExpressionSet` takes them in `pData` and
#' `fData`, and a `DGEList` in `samples` and `genes`.
#'
#' @param data The `MultiAssayExperiment`, the other container or the list that was analysed.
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
  if (!is.null(container_of(data))) return(ow_annotate(list(X = data), x, prefix)$X)
  mapped <- is_mapped(data)
  layers <- if (mapped) as.list(MultiAssayExperiment::experiments(data)) else as_layer_list(data)
  annotated <- intersect(names(Filter(length, lapply(layers, container_of))), x$layers$layer)
  if (!mapped && !length(annotated)) {
    abort("`data` has no colData or rowData to add to: use ow_samples() and ow_features().")
  }
  for (name in annotated) {
    results <- ow_features(x, name)
    # Repeated names match by order of occurrence, as they do in the models.
    results$feature <- make.unique(results$feature)
    features <- make.unique(rownames(data[[name]]))
    data[[name]] <- with_results(data[[name]], "features", features, results, prefix)
  }
  results <- patient_results(x, if (mapped) list(data) else data[annotated])
  if (mapped) {
    return(with_results(data, "patients", rownames(annotations(data, "patients")), results, prefix))
  }
  data[annotated] <- lapply(data[annotated], function(layer) {
    with_results(layer, "patients", colnames(layer), results, prefix)
  })
  data
}

# What the steps added to the columns that `holders` came with.
patient_results <- function(x, holders) {
  given <- unlist(lapply(holders, function(holder) {
    names(spread_surv(as.list(annotations(holder, "patients"))))
  }))
  results <- ow_samples(x)
  results <- results[c("sample", setdiff(names(results)[-1], c(given, x$given)))]
  if (inherits(x, "omicweft_fit") && x$result$task != "regression") {
    results[[x$result$key]] <- as_labels(results[[x$result$key]], x$result$labels)
  }
  results
}

# The first column of `results` has the names to match `ids` to.
with_results <- function(holder, of, ids, results, prefix) {
  table <- annotations(holder, of)
  if (is.null(table)) table <- data.frame(row.names = ids)
  rows <- match(ids, results[[1]])
  for (name in names(results)[-1]) table[[paste0(prefix, name)]] <- results[[name]][rows]
  annotations(holder, of) <- table
  holder
}
