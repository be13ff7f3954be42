#' The models' preprocessing, a step at a time
#'
#' For exploring and plotting. The steps add matrices ([ow_matrix()]) or mark features
#' ([ow_features()]), and leave the measurements alone. Models ignore what they add, so nothing
#' that was learned from all patients can reach a score.
#'
#' @inheritParams ow_ensemble
#' @param ... Settings of `pp.transform` and its like; see [ow_help()].
#'   `ow_select_features()` takes `time`, `event` and `task`. It accepts a fit's `times` and
#'   `covariates` too, which have no part in the selection.
#' @return The cohort, with the result in it.
#' @examplesIf ow_available()
#' scaled <- ow_simulate(n_patients = 20, n_features = 5) |> ow_scale()
#' ow_matrix(scaled, "scaled", "mrna")[, 1:3]
#' @export
ow_transform <- function(data, ...) {
  run_step(data, "transform", settings(...))
}

#' @rdname ow_transform
#' @export
ow_filter_features <- function(data, ...) {
  run_step(data, "filter_features", settings(...))
}

#' @rdname ow_transform
#' @export
ow_impute <- function(data, ...) {
  run_step(data, "impute", settings(...))
}

#' @rdname ow_transform
#' @export
ow_scale <- function(data, ...) {
  run_step(data, "scale", settings(...))
}

#' @rdname ow_transform
#' @export
ow_select_features <- function(data, target, ...) {
  label <- substitute(target)
  given <- list(...)
  has_right_side <- inherits(target, "formula") && length(formula_settings(target)$covariates)
  if (has_right_side || length(given[["covariates"]])) {
    warn("Features are selected without regard to the covariates, as they are in the models.")
  }
  if (has_right_side) target[[3]] <- 1
  given[c("covariates", "times")] <- NULL
  run_job(data, "select_features", target, given, label)
}
