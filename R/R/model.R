#' A model without its data
#'
#' `ow_train()` fits a model on all labelled patients, without scoring it. `ow_model()` takes the
#' one out of a fit. Files from `ow_save()` open in Python with `omicweft.load`, and `ow_load()`
#' opens Python's; no code in a file runs. A file keeps the classes, but not a factor's unused
#' levels or their order, as [saveRDS()] does.
#'
#' The ensemble and TEMINET hold no patient's ID or values. A PSN holds its training patients'
#' values, without their IDs.
#'
#' @inheritParams ow_ensemble
#' @param model A name or an [ow_estimator()]; `NULL` for the default model.
#' @param group The name of a column whose equal values stay together in the inner folds.
#' @param ... Settings of the model; see [ow_help()].
#' @param x A fit or a model.
#' @param panel Take the small model of [ow_panel()] instead.
#' @param path A model file.
#' @return An `omicweft_model`, with [print()], [summary()] and [predict()] methods.
#'   `ow_save()` returns `path`, invisibly.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10)
#' model <- ow_train(cohort, "outcome", "teminet", inner_folds = 2, epochs = 5)
#' path <- ow_save(model, tempfile(fileext = ".omicweft"))
#' ow_load(path)
#' @export
ow_train <- function(data, target, model = NULL, ..., group = NULL) {
  new_model(ask("train",
    data = source_of(data), target = check_column(target, "target"),
    group = if (!is.null(group)) check_column(group, "group"),
    model = as_setting(model), settings = settings(...)
  ))
}

#' @rdname ow_train
#' @export
ow_model <- function(x, panel = FALSE) {
  if (inherits(x, "omicweft_model") && !panel) return(x)
  key <- key_of_fit(x)
  packed <- if (panel) ask("panel_model", data = source_of(x), key = key) else x$result$model
  packed$labels <- x$result$labels
  new_model(packed)
}

#' @rdname ow_train
#' @export
ow_save <- function(x, path) {
  ask("save_model", model = ow_model(x)$bytes, path = check_path(path))
  invisible(path)
}

#' @rdname ow_train
#' @export
ow_load <- function(path) {
  new_model(ask("load_model", path = check_path(path)))
}

new_model <- function(packed) {
  structure(packed, class = "omicweft_model")
}

#' Predict patients' classes
#'
#' Features and layers are matched by name. A patient who lacks a layer is predicted from the rest.
#'
#' @param object A fit or a model.
#' @param newdata New patients, in any form that [ow_cohort()] takes. Without it, a fit gives its
#'   own patients' held-out predictions.
#' @param type `"table"`, `"class"` or `"prob"`.
#' @param ... For `ow_reasons()`, the settings of `get.reasons`; see [ow_help()]. `predict()`
#'   takes none.
#' @return For `"table"`, a data frame with each patient's `prediction`, probabilities,
#'   `prediction_set` and `uncertainty`. For `"class"` the predictions by patient, and for
#'   `"prob"` a matrix of patients by classes. Predictions have the target's type, except that
#'   text becomes a factor. `ow_reasons()` gives the features that push each patient hardest
#'   towards the predicted class.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10)
#' model <- ow_train(cohort, "outcome", "teminet", inner_folds = 2, epochs = 5)
#' predict(model, list(mrna = ow_matrix(cohort, "X", "mrna")[, 1:3]))
#' @export
predict.omicweft_model <- function(object, newdata, type = c("table", "class", "prob"), ...) {
  check_unused(...)
  type <- match.arg(type)
  if (missing(newdata)) abort("A model holds no patients: give `newdata`.")
  table <- ask("predict", model = object$bytes, data = source_of(newdata))
  shape_predictions(table, object$labels, type)
}

#' @rdname predict.omicweft_model
#' @export
predict.omicweft_fit <- function(object, newdata, type = c("table", "class", "prob"), ...) {
  check_unused(...)
  if (!missing(newdata)) return(predict(ow_model(object), newdata, type))
  shape_predictions(object$result$predictions, object$result$labels, match.arg(type))
}

#' @rdname predict.omicweft_model
#' @export
ow_reasons <- function(object, newdata, ...) {
  model <- ow_model(object)
  ask("reasons", model = model$bytes, data = source_of(newdata), settings = settings(...))
}

# Ignoring `new_data = ` would pass off the training patients' predictions as the new ones'.
check_unused <- function(...) {
  if (...length()) abort("predict() takes only `newdata` and `type`: check the arguments' names.")
}

shape_predictions <- function(table, labels, type) {
  table <- with_labels(table, labels)
  if (type == "table") return(table)
  if (type == "class") return(stats::setNames(table$prediction, table$sample))
  probabilities <- as.matrix(table[startsWith(names(table), "p_")])
  classes <- as_labels(substring(colnames(probabilities), 3), labels)
  dimnames(probabilities) <- list(table$sample, as.character(classes))
  probabilities[, order(classes), drop = FALSE]
}
