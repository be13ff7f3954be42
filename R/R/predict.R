#' Predict patients' outcomes
#'
#' Features and layers are matched by name. A patient who lacks a layer is predicted from the rest.
#' Covariates come from the `colData` of `newdata`, or from its sample sheet; see [ow_cohort()].
#'
#' | outcome | `type` | gives |
#' |---|---|---|
#' | any | `"table"` | a data frame with all of it, and each patient's `uncertainty` |
#' | classes | `"class"` | the classes, in the target's type; text becomes a factor |
#' | | `"prob"` | a matrix of patients by classes |
#' | numbers | `"value"` | the values |
#' | | `"interval"` | a matrix with the `low` and `high` end of each prediction interval |
#' | survival | `"risk"` | the log of the hazard ratio to the average training patient |
#' | | `"class"` | the risk groups, as a factor |
#' | | `"survival"` | a matrix of patients by `times`: the probability of no event by then |
#'
#' @param object A fit or a model.
#' @param newdata New patients, in any form that [ow_cohort()] takes. Without it, a fit gives its
#'   own patients' held-out predictions.
#' @param type What to return; see the table.
#' @param times For survival; by default those of the fit. New patients may have any, with `NA`
#'   past the training patients' follow-up. Held-out predictions exist only at those of the fit.
#' @param ... For `ow_reasons()`, the settings of `get.reasons`; see [ow_help()]. `predict()`
#'   takes none.
#' @return For `predict()`, see the table; vectors and matrices are named by patient.
#'   `ow_reasons()` gives the features that push each patient hardest towards the prediction.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10, task = "survival")
#' model <- ow_train(cohort, Surv(time, outcome) ~ 1, "teminet", inner_folds = 2, epochs = 5)
#' new <- list(mrna = ow_matrix(cohort, "X", "mrna")[, 1:3])
#' predict(model, new)
#' predict(model, new, type = "survival", times = c(0.5, 1))
#' @export
predict.omicweft_model <- function(object, newdata, type = "table", times = NULL, ...) {
  check_unused(...)
  type <- check_type(type, times, object$task)
  if (missing(newdata)) abort("A model holds no patients: give `newdata`.")
  source <- patients_for(object, newdata)
  table <- ask("predict", model = object$bytes, data = source, times = unname(times))
  shape_predictions(table, object, type)
}

#' @rdname predict.omicweft_model
#' @export
predict.omicweft_fit <- function(object, newdata, type = "table", times = NULL, ...) {
  check_unused(...)
  if (!missing(newdata)) return(predict(ow_model(object), newdata, type, times))
  type <- check_type(type, times, object$result$task)
  table <- object$result$predictions
  if (length(times)) table <- at_times(table, object$result$model$times, times)
  shape_predictions(table, object$result, type)
}

#' @rdname predict.omicweft_model
#' @export
ow_reasons <- function(object, newdata, ...) {
  model <- ow_model(object)
  ask("reasons", model = model$bytes, data = patients_for(model, newdata), settings = settings(...))
}

# Ignoring `new_data = ` would pass off the training patients' predictions as the new ones'.
check_unused <- function(...) {
  if (...length()) {
    abort("predict() takes only `newdata`, `type` and `times`: check the arguments' names.")
  }
}

check_type <- function(type, times, task) {
  types <- c("table", switch(task,
    classification = c("class", "prob"),
    regression = c("value", "interval"),
    survival = c("risk", "class", "survival")
  ))
  found <- types[pmatch(check_text(type, "type"), types)]
  if (is.na(found)) {
    abort("For ", task, ", `type` must be one of ", quoted(types), ", not '", type, "'.")
  }
  if (length(times) && !(task == "survival" && found %in% c("table", "survival"))) {
    abort("`times` is for the probabilities of a survival model, with type = \"survival\".")
  }
  found
}

at_times <- function(table, stored, times) {
  if (!all(times %in% stored)) {
    abort(
      "Held-out patients were predicted at the times ", toString(stored), " only: fit again with ",
      "these `times`, or give `newdata`."
    )
  }
  columns <- names(table)[startsWith(names(table), "survival_")]
  table[setdiff(names(table), columns[!stored %in% times])]
}

shape_predictions <- function(table, about, type) {
  table <- with_labels(table, about)
  named <- function(name) stats::setNames(table[[name]], table$sample)
  switch(type,
    table = table,
    class = named("prediction"),
    value = named("prediction"),
    risk = named("risk"),
    interval = cbind(low = named("low"), high = named("high")),
    survival = matrix_of(table, "survival_"),
    prob = by_level(matrix_of(table, "p_"), about$labels)
  )
}

matrix_of <- function(table, prefix) {
  values <- as.matrix(table[startsWith(names(table), prefix)])
  dimnames(values) <- list(table$sample, substring(colnames(values), nchar(prefix) + 1))
  values
}

by_level <- function(probabilities, labels) {
  classes <- as_labels(colnames(probabilities), labels)
  colnames(probabilities) <- as.character(classes)
  probabilities[, order(classes), drop = FALSE]
}

# The columns of probabilities in the order of the target's levels, in the places that they had.
in_level_order <- function(table, labels) {
  at <- which(names(table) %in% paste0("p_", levels(labels)))
  positions <- seq_along(table)
  positions[at] <- at[order(match(names(table)[at], paste0("p_", levels(labels))))]
  table[positions]
}
