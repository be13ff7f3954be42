#' Read results as data frames and matrices
#'
#' @param x A cohort or a result, or the path of an `.h5mu` file with results.
#' @param what A table of Python's `omicweft.get`: `"metrics"`, `"predictions"`, `"held_out"`,
#'   `"comparisons"`, `"by_class"`, `"confusion"`, `"roc_curve"`, `"calibration"`, `"opinions"`,
#'   `"kaplan_meier"`, `"added_value"`, `"covariates"`,
#'   `"biomarkers"`, `"layer_shares"`, `"explanation"`, `"panel"`, `"attention"`, `"study"`,
#'   `"coexpression"`, `"patient_network"` and more.
#' @param ... That table's settings, such as `layer` or `sample`; see [ow_help()].
#' @param layer A layer's name; `NULL` for what concerns all layers.
#' @param name A stored matrix: `"X"` for a layer's measurements, or a step's result, such as
#'   `"transformed"`, `"snf"`, `"X_teminet"` or `"teminet_attribution"`.
#' @param key The name of a result: `"ensemble"`, `"teminet"`, `"psn"`, `"evaluation"`,
#'   `"study_layers"` and its like, or your `key_added`.
#' @return `ow_get()` returns a data frame, of the latest result unless given a `key`.
#'   `ow_samples()` has a row for each patient and `ow_features()` for each feature, with all that
#'   the steps have added. `ow_matrix()` returns a matrix. `ow_result()` returns an earlier fit,
#'   evaluation or study, also from a file that Python or the command line wrote.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10)
#' scores <- ow_evaluate(cohort, "outcome", models = "ridge", folds = 2, verbose = FALSE)
#' ow_get(scores, "confusion")
#' head(ow_samples(scores))
#' @export
ow_get <- function(x, what, ...) {
  result <- if (inherits(x, "omicweft_result")) x$result
  table <- ask("table",
    data = source_of(x), name = check_text(what, "what"), key = result$key,
    settings = settings(...)
  )
  if (!is.data.frame(table)) return(table)
  # Another key may have another target.
  other <- list(...)[["key"]]
  with_labels(table, if (is.null(other) || identical(other, result$key)) result)
}

#' @rdname ow_get
#' @export
ow_samples <- function(x, layer = NULL) {
  ask("samples", data = source_of(x), layer = layer)
}

#' @rdname ow_get
#' @export
ow_features <- function(x, layer) {
  ask("features", data = source_of(x), layer = check_text(layer, "layer"))
}

#' @rdname ow_get
#' @export
ow_matrix <- function(x, name, layer = NULL) {
  ask("matrix", data = source_of(x), name = check_text(name, "name"), layer = layer)
}

#' @rdname ow_get
#' @export
ow_result <- function(x, key) {
  found <- ask_cohort("result", source_of(x), key = check_text(key, "key"))
  if (!inherits(x, "omicweft_cohort")) return(found)
  x$result <- found$result
  new_cohort(x)
}

#' Write results to a file
#'
#' `ow_report()` writes a fit's or a validation's results as one HTML page that opens offline. It
#' includes the biomarkers and the panel, if found, and an [ow_evaluate()] that came before the fit.
#' `ow_report_patients()` writes a page for each new patient, with the prediction and its reasons.
#' `ow_write_h5mu()` writes the cohort with all its results, for Python or for [ow_result()].
#' `ow_write_graphml()` writes a feature network for Cytoscape, Gephi or igraph.
#'
#' @param fit A fit. For `ow_report()` also a validation, and for `ow_report_patients()` a model.
#' @param newdata New patients, as for [predict()].
#' @param folder Where the pages go.
#' @param x A cohort or a result.
#' @param edges A data frame with `source` and `target`, such as `ow_get(fit, "attention", ...)`.
#' @param nodes A data frame with `feature`, such as one layer's rows of the `"biomarkers"`.
#' @param path The file. An earlier one is replaced only once the new one is whole.
#' @param ... `figures`, a folder for each figure and its table; and `evaluation_key`, if the
#'   evaluation had a `key_added`.
#' @return `path`, or the paths of the pages, invisibly.
#' @examplesIf ow_available()
#' path <- ow_write_h5mu(ow_simulate(n_patients = 20, n_features = 5), tempfile(fileext = ".h5mu"))
#' ow_cohort(path)
#' @export
ow_report <- function(fit, path, ...) {
  key <- if (inherits(fit, "omicweft_evaluation")) fit$result$key else key_of_fit(fit)
  options <- list(key = key, ...)
  if (length(options[["figures"]])) options$figures <- check_path(options$figures)
  ask("report", data = source_of(fit), path = check_path(path), settings = dict_node(options))
  invisible(path)
}

#' @rdname ow_report
#' @export
ow_report_patients <- function(fit, newdata, folder) {
  model <- ow_model(fit)
  source <- patients_for(model, newdata)
  invisible(ask("report_patients", model = model$bytes, data = source, folder = check_path(folder)))
}

#' @rdname ow_report
#' @export
ow_write_h5mu <- function(x, path) {
  ask("write_h5mu", data = source_of(x), path = check_path(path))
  invisible(path)
}

#' @rdname ow_report
#' @export
ow_write_graphml <- function(edges, path, nodes = NULL) {
  send <- function(table) {
    if (!is.data.frame(table)) abort("`edges` and `nodes` must be data frames, as from ow_get().")
    table_node(table, rownames(table))
  }
  ask("write_graphml",
    edges = send(edges), path = check_path(path), nodes = if (!is.null(nodes)) send(nodes)
  )
  invisible(path)
}
