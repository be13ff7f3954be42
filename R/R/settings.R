#' A model's settings as a value
#'
#' For where a setting is itself a model: the `models` of [ow_evaluate()], the `model` of
#' [ow_study()], or the `teminet` inside [ow_ensemble()].
#'
#' @param name `"ensemble"`, `"teminet"`, `"psn"`, `"teminet-published"`, `"psn-published"`, or a
#'   comparator such as `"ridge"`.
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

target_settings <- function(data, target, ...) {
  settings_node(with_target(data, target, list(...)))
}

settings_node <- function(supplied) {
  given <- lapply(supplied, as_setting)
  if (!is.null(given[["test"]])) {
    given$test <- list(.omicweft = "cohort", source = source_of(supplied[["test"]]))
  }
  for (name in intersect(c("time", "split", "group"), names(Filter(length, given)))) {
    given[[name]] <- check_column(given[[name]], name)
  }
  # Names, as from quantile(), would make these a value for each layer.
  for (name in intersect(c("event", "times", "covariates"), names(given))) {
    given[[name]] <- if (length(given[[name]])) unname(given[[name]])
  }
  dict_node(given)
}

as_setting <- function(x) {
  if (inherits(x, "omicweft_spec")) {
    kind <- if (is.null(x$name)) "preprocessing" else "estimator"
    return(list(.omicweft = kind, name = x$name, settings = do.call(settings, x$settings)))
  }
  if (is.list(x) && !is.object(x)) lapply(x, as_setting) else x
}

check_column <- function(x, name) {
  if (!(is.character(x) && length(x) == 1)) {
    abort("`", name, "` must be the name of one column of the colData or the sample sheet.")
  }
  unname(x)
}

# Runs a step of `pp` or `tl`. A step that scores nothing leaves the current result in place.
run_step <- function(data, name, settings) {
  packed <- ask("step", data = source_of(data), name = name, settings = settings)
  if (is.null(packed$result) && inherits(data, "omicweft_result")) packed$result <- data$result
  new_cohort(packed)
}
