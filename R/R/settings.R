#' A model's settings as a value
#'
#' For where a setting is itself a model: the `models` of [ow_evaluate()], the `model` of
#' [ow_study()], or the `teminet` and the named list of `learners` inside [ow_ensemble()].
#'
#' @param name `"ensemble"`, `"teminet"`, `"psn"`, `"teminet-published"`, `"psn-published"`, a
#'   comparator such as `"ridge"`, or a learner such as `"GaussianProcess"`.
#' @param ... Settings of that model, or of `models.Preprocessing`; see [ow_help()].
#' @return A description, which is checked when it is used.
#' @examples
#' ow_estimator("teminet", epochs = 50, preprocessing = ow_preprocessing(max_missing = 0.1))
#' @export
ow_estimator <- function(name, ...) {
  structure(list(name = check_text(name, "name"), settings = list(...)), class = "omicweft_spec")
}

#' @rdname ow_estimator
#' @export
ow_preprocessing <- function(...) {
  structure(list(settings = list(...)), class = "omicweft_spec")
}

#' @export
print.omicweft_spec <- function(x, ...) {
  writeLines(paste("Settings for", if (is.null(x$name)) "preprocessing" else x$name))
  utils::str(x$settings, no.list = TRUE, give.attr = FALSE)
  invisible(x)
}

# Only what the user supplied, so that every default is Python's.
settings <- function(...) {
  settings_node(list(...))
}

settings_node <- function(supplied) {
  learners <- supplied[["learners"]]
  if (length(learners)) {
    if (!is_named(learners)) abort("Name each of the `learners`, as in list(ridge = \"Ridge\").")
    learners <- lapply(learners, function(own) if (is.character(own)) ow_estimator(own) else own)
    supplied$learners <- list(.omicweft = "learners", learners = learners)
  }
  given <- lapply(supplied, as_setting)
  # Names, as from quantile(), would make these a value for each layer.
  plain <- c(names(by_patient), "event", "times", "covariates", "by")
  for (name in intersect(plain, names(given))) {
    given[[name]] <- if (length(given[[name]])) unname(given[[name]])
  }
  dict_node(given)
}

as_setting <- function(x) {
  if (inherits(x, c("omicweft_model", "omicweft_cohort"))) {
    abort(
      "A setting takes a model's name or an ow_estimator(), not a fitted model: score that on new ",
      "patients with ow_validate()."
    )
  }
  if (inherits(x, "omicweft_spec")) {
    kind <- if (is.null(x$name)) "preprocessing" else "estimator"
    return(list(.omicweft = kind, name = x$name, settings = do.call(settings, x$settings)))
  }
  if (is.list(x) && !is.object(x)) lapply(x, as_setting) else x
}

# Runs a step of `pp` or `tl`. A step that scores nothing leaves the current result in place.
run_step <- function(data, name, settings, source = source_of(data)) {
  cohort <- ask_cohort("step", source, name = name, settings = settings)
  if (!is.null(cohort$result) || !inherits(data, "omicweft_result")) return(cohort)
  cohort$result <- data$result
  new_cohort(cohort)
}

# Runs a step that has a target. `label` is the expression that the user gave for it.
run_job <- function(data, name, target, given, label) {
  job <- job_of(data, target, given, label)
  run_step(data, name, job$settings, job$source)
}
