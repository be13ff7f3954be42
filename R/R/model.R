#' A model without its data
#'
#' `ow_train()` fits a model on all labelled patients, without scoring it. `ow_model()` takes the
#' one out of a fit. Files from `ow_save()` open in Python with `omicweft.load`, and `ow_load()`
#' opens Python's; no code in a file runs. A file keeps the order of the target's levels, the
#' assays' names and the formula's terms.
#'
#' A model's `$methods` has sentences for a paper's Methods.
#'
#' The ensemble and TEMINET hold no patient's ID or values. A PSN holds its training patients'
#' values, without their IDs.
#'
#' @inheritParams ow_ensemble
#' @param model A name or an [ow_estimator()]; `NULL` for the default model.
#' @param group The name of a column whose equal values stay together in the inner folds.
#' @param ... `time`, `event`, `task`, `times` and `covariates`, as for [ow_ensemble()]; and
#'   settings of the model, which [ow_help()] shows.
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
  job <- job_of(data, target, list(group = group, ...), substitute(target))
  new_model(ask("train", data = job$source, model = as_setting(model), settings = job$settings))
}

#' @rdname ow_train
#' @export
ow_model <- function(x, panel = FALSE) {
  if (inherits(x, "omicweft_model") && !panel) return(x)
  key <- key_of_fit(x)
  packed <- if (panel) ask("panel_model", data = source_of(x), key = key) else x$result$model
  if (is.null(packed)) {
    abort("'", key, "' is a comparator, which is for evaluation only: fit ow_ensemble() instead.")
  }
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
