#' The whole job
#'
#' As `omicweft run` does: checks the data, scores several models on held-out patients, predicts
#' everyone, finds the biomarkers, and with `out` writes the report, the tables and the model.
#'
#' @inheritParams ow_ensemble
#' @param out A folder for the files; `NULL` writes none. The same job, run again, resumes there.
#' @param ... Settings of `omicweft.run`, such as `models`, `batch`, `by`, `test` and `overwrite`;
#'   see [ow_help()].
#' @return The `omicweft_fit` of the first model, with its biomarkers.
#'   `ow_result(fit, "evaluation")` compares the models.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10, effect = 1.5)
#' fit <- ow_run(cohort, "outcome", models = "ridge", folds = 2, n_jobs = 1, verbose = FALSE)
#' head(ow_biomarkers(fit))
#' @export
ow_run <- function(data, target, out = NULL, ...) {
  given <- list(out = if (!is.null(out)) check_path(out), ...)
  job <- job_of(data, target, given, substitute(target))
  ask_cohort("run", job$source, settings = job$settings)
}

#' Check the data before fitting
#'
#' Looks for what would make a score wrong: the same patient twice, a column or a share of missing
#' values that follows the outcome, the outcome among the features, and more. Every fit makes the
#' same checks, and `ow_get(fit, "checks")` has them.
#'
#' @inheritParams ow_ensemble
#' @param target As for [ow_ensemble()]. Or a fit or a model, to ask whether the patients in `data`
#'   are like those that it was trained on.
#' @param ... Settings of `tl.check`; see [ow_help()].
#' @return A data frame with a row for each `check` made: its `layer`, its `level` (`"ok"`, `"note"`
#'   or `"serious"`) and the `finding`.
#' @examplesIf ow_available()
#' ow_check(ow_simulate(n_patients = 40, n_features = 10), "outcome")
#' @export
ow_check <- function(data, target, ...) {
  if (has_model(target)) {
    model <- ow_model(target)
    return(ask("shift", model = model$bytes, data = patients_for(model, data)))
  }
  job <- job_of(data, target, list(...), substitute(target))
  ask("check", data = job$source, settings = job$settings)
}

#' Take a model to another cohort
#'
#' `ow_adapt()` fits a model to another lab or platform, from reference patients measured there. It
#' reads no label unless given a `target`, with which it also recalibrates. The result is another
#' frozen model, for [predict()] and [ow_save()].
#'
#' `ow_validate()` scores a model on a labelled cohort, both `frozen` and `adapted` without labels.
#' Nothing is trained.
#'
#' Both take the model and the data in either order.
#'
#' @inheritParams ow_ensemble
#' @param model A fit or a model.
#' @param target The outcome, in any form that [ow_ensemble()] takes. `ow_validate()` by default
#'   reads the columns that the model was trained on.
#' @param out A folder for the report and the tables; `NULL` writes none.
#' @param ... Settings of `Model.adapt` or `tl.validate`; see [ow_help()]. `training` takes the
#'   training cohort, in any form that `data` may have.
#' @return `ow_adapt()` returns an `omicweft_model`, whose `$adaptation` says what was done to each
#'   layer, and `$recalibration` what the labels gained. `ow_validate()` returns an
#'   `omicweft_evaluation`, for [summary()], [plot()], [ow_get()] and [ow_report()].
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 80, n_features = 10, effect = 1.5)
#' model <- ow_train(cohort[, 1:40], "outcome", "teminet", inner_folds = 2, epochs = 5)
#' ow_adapt(model, cohort[, 41:80])
#' ow_validate(cohort[, 41:80], model, verbose = FALSE)
#' @export
ow_adapt <- function(model, data, target = NULL, ...) {
  job <- transfer_job(model, data, target, list(...), substitute(target))
  new_model(ask("adapt", model = job$model$bytes, data = job$source, settings = job$settings))
}

#' @rdname ow_adapt
#' @export
ow_validate <- function(data, model, target = NULL, out = NULL, ...) {
  given <- list(out = if (!is.null(out)) check_path(out), ...)
  job <- transfer_job(model, data, target, given, substitute(target))
  ask_cohort("validate", job$source, model = job$model$bytes, settings = job$settings)
}

has_model <- function(x) {
  inherits(x, c("omicweft_model", "omicweft_fit"))
}

transfer_job <- function(model, data, target, given, label) {
  # A fit is also a cohort, but a model never is.
  if (inherits(data, "omicweft_model") || (has_model(data) && !has_model(model))) {
    if (!inherits(model, "omicweft_model")) return(transfer_job(data, model, target, given, label))
  }
  if (!has_model(model)) abort("`model` must be a fit, or come from ow_train() or ow_load().")
  model <- ow_model(model)
  # The formula that trained the model may be given again, and the model knows its covariates.
  if (inherits(target, "formula") && length(target) == 3) target[[3]] <- 1
  c(job_of(data, target, given, label, model), list(model = model))
}
