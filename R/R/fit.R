#' Fit a model, and score it on held-out patients
#'
#' `ow_teminet()` is graph attention on each layer's co-expression network. `ow_psn()` predicts
#' patients by their place in patient similarity networks. `ow_ensemble()` pools TEMINET, ridge
#' regression and boosted trees, and is the one to try first.
#'
#' No labelled patient's prediction comes from a fit that trained on that patient. Filters,
#' transforms and networks are learned again inside each fit, so give the data as measured.
#'
#' @section Outcomes and covariates:
#' | `target` | predicts |
#' |---|---|
#' | `"subtype"` or `"age"` | classes or numbers, as the values suggest or `task` says |
#' | `"vital_status"`, with `time = "os_days"` | survival |
#' | a factor or a vector with a value for each patient | the same |
#' | `subtype ~ age + stage` | the left side, with covariates beside the omics |
#' | `Surv(os_days, vital_status) ~ age + stage` | survival with covariates; `~ 1` for none |
#' | `Surv(start, stop, died) ~ 1` | survival with late entry |
#' | a [survival::Surv()] object, or a column that is one | survival |
#'
#' A formula takes columns, arithmetic, interactions, `factor()`, `log()` and their like, which a
#' model computes again for new patients. A term that depends on other patients, such as `scale()`,
#' is refused. An event column that is not 0/1, logical, Y/N or alive/dead needs
#' `event = "relapse"`, or `Surv(days, state == "relapse")`.
#'
#' `folds`, `split`, `group`, `batch`, `time` and `entry` also take a value for each patient. Such
#' values are matched to the patients by their `names()`. Without names they follow the rows of the
#' `colData` or of [ow_samples()], or layers that all have the same patients in the same order.
#'
#' `covariates` names one or several columns, as the right side does: numbers, factors, text or
#' logicals, with `NA` where missing. The result then has the table and the plot `"added_value"`.
#' `times` sets when survival probabilities are given.
#'
#' @inheritParams ow_cohort
#' @param target What to predict: the name of a column, a formula, or a value for each patient; see
#'   [ow_ensemble()]. Patients with `NA` are left out of training, and predicted.
#' @param ... Settings of `tl.ensemble`, `tl.teminet` or `tl.psn`, such as `time`, `event`, `task`,
#'   `times`, `covariates`, `folds`, `repeats`, `split`, `group`, `batch`, `random_state`,
#'   `n_jobs`, `scheduler` and `verbose`; and those of the model, such as `epochs`. See
#'   [ow_help()]. The seed is `random_state`: [set.seed()] has no effect.
#' @return An `omicweft_fit`, with [print()], [summary()], [predict()] and [plot()] methods. It
#'   holds the patients' data; to share only the model, see [ow_model()].
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10, effect = 1.5)
#' fit <- ow_teminet(cohort, "outcome", folds = 2, inner_folds = 2, epochs = 5, verbose = FALSE)
#' fit
#' head(predict(fit))
#' @export
ow_ensemble <- function(data, target, ...) {
  run_job(data, "ensemble", target, list(...), substitute(target))
}

#' @rdname ow_ensemble
#' @export
ow_teminet <- function(data, target, ...) {
  run_job(data, "teminet", target, list(...), substitute(target))
}

#' @rdname ow_ensemble
#' @export
ow_psn <- function(data, target, ...) {
  run_job(data, "psn", target, list(...), substitute(target))
}

#' Compare models, or parts of one, on the same held-out patients
#'
#' `ow_evaluate()` scores several models on the same folds, and compares the first with the rest.
#' `ow_study()` repeats an evaluation over seeds: with and without TEMINET's `"components"`, on
#' each subset of the `"layers"`, under `"masking"` of values, or over the variants of the `"psn"`.
#'
#' @inheritParams ow_ensemble
#' @param study `"components"`, `"layers"`, `"masking"` or `"psn"`.
#' @param ... Settings of `tl.evaluate`, or of `tl.study_layers` and its like; see [ow_help()].
#'   `models` takes names and [ow_estimator()]s. `test` takes an external cohort, in any form that
#'   `data` may have.
#' @return An `omicweft_evaluation` or an `omicweft_study`, with [print()], [summary()] and
#'   [plot()] methods. [ow_get()] has their other tables.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10)
#' ow_evaluate(cohort, "outcome", models = c("ridge", "majority"), folds = 2, verbose = FALSE)
#' ow_study(cohort, "outcome", "layers",
#'   model = "ridge", max_size = 1, seeds = 1, folds = 2, verbose = FALSE
#' )
#' @export
ow_evaluate <- function(data, target, ...) {
  run_job(data, "evaluate", target, list(...), substitute(target))
}

#' @rdname ow_evaluate
#' @export
ow_study <- function(data, target, study, ...) {
  step <- paste0("study_", check_text(study, "study"))
  run_job(data, step, target, list(...), substitute(target))
}
