#' @importFrom generics tidy
#' @return A data frame; see [tidy.omicweft_fit()].
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' Tidy a result, as broom does
#'
#' @param x,object A fit. `tidy()` and `glance()` also take an evaluation or a validation, and
#'   `augment()` a model.
#' @param newdata New patients, as for [predict()]. Without it, the fit's own held-out predictions.
#' @param ... For `tidy()` of a fit, the settings of [ow_biomarkers()]; for `augment()`, `times`.
#' @return
#' * `tidy()` of a fit has a row for each feature (`term`), best first, with its own effect on the
#'   outcome (`estimate`, `conf.low`, `conf.high`, `p.value`) and the other columns of
#'   [ow_biomarkers()]. Of an evaluation it has a row for each model and metric.
#' * `glance()` has a row for each model, and a column for each held-out metric.
#' * `augment()` gives the sample sheet with the predictions, whose names start with a dot.
#' * `coef()` gives the weights of the linear score that [ow_panel()] fitted, by feature: a
#'   vector, or a matrix with a column for each of three classes or more. Each multiplies the
#'   feature's `term` in `ow_get(fit, "panel")`. The fit itself pools trees and networks, so it
#'   has no coefficients.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10, effect = 1.5)
#' fit <- ow_teminet(cohort, "outcome", folds = 2, inner_folds = 2, epochs = 5, verbose = FALSE)
#' glance(fit)
#' head(augment(fit))
#' @export
tidy.omicweft_fit <- function(x, ...) {
  renamed(ow_biomarkers(x, ...), c(
    feature = "term", effect = "estimate", low = "conf.low", high = "conf.high", p = "p.value",
    q = "q.value"
  ))
}

#' @rdname tidy.omicweft_fit
#' @export
tidy.omicweft_result <- function(x, ...) {
  renamed(summary(x), c(
    value = "estimate", mean = "estimate", low = "conf.low", high = "conf.high"
  ))
}

#' @rdname tidy.omicweft_fit
#' @export
glance.omicweft_result <- function(x, ...) {
  if (inherits(x, "omicweft_study")) abort("A study has a row for each variant: use tidy().")
  scores <- x$result$scores
  in_order <- lapply(scores[c("model", "metric")], function(names) factor(names, unique(names)))
  wide <- tapply(scores$value, in_order, identity)
  data.frame(model = rownames(wide), wide, row.names = NULL, check.names = FALSE)
}

#' @rdname tidy.omicweft_fit
#' @export
augment.omicweft_fit <- function(x, newdata, ...) {
  if (!missing(newdata)) return(augment(ow_model(x), newdata, ...))
  sheet <- ow_samples(x)
  own <- names(sheet) == x$result$key | startsWith(names(sheet), paste0(x$result$key, "_"))
  with_predictions(sheet[!own], predict(x, ...))
}

#' @rdname tidy.omicweft_fit
#' @export
augment.omicweft_model <- function(x, newdata, ...) {
  if (missing(newdata)) abort("A model holds no patients: give `newdata`.")
  cohort <- ask_cohort("cohort", source_of(newdata, model = x), model = x$bytes)
  with_predictions(ow_samples(cohort), predict(x, cohort, ...))
}

with_predictions <- function(sheet, predictions) {
  predictions <- predictions[match(sheet$sample, predictions$sample), -1]
  names(predictions) <- paste0(".", sub("^p_", "pred_", names(predictions)))
  cbind(sheet, renamed(predictions, c(.prediction = ".fitted")), row.names = NULL)
}

#' @rdname tidy.omicweft_fit
#' @export
coef.omicweft_fit <- function(object, ...) {
  panel <- tryCatch(ow_get(object, "panel"), omicweft_input_error = function(error) {
    abort("Only a fit's panel is a linear score with coefficients: run ow_panel() first.")
  })
  weights <- as.matrix(panel[startsWith(names(panel), "weight")])
  features <- make.unique(panel$feature)
  if (ncol(weights) == 1) return(stats::setNames(weights[, 1], features))
  dimnames(weights) <- list(features, object$result$classes)
  by_level(weights, object$result$labels)
}

renamed <- function(table, new) {
  at <- names(table) %in% names(new)
  names(table)[at] <- new[names(table)[at]]
  table
}
