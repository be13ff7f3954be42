#' Print and summarise results
#'
#' Neither needs Python.
#'
#' @param x,object A cohort, a result or a model.
#' @param ... Unused.
#' @return `summary()` returns a data frame: a cohort's layers; each model's held-out metrics, with
#'   95% intervals and, for F1 and its like, the `class` that they are about; a study's
#'   means and standard deviations over seeds; or the features that a
#'   model uses.
#' @examplesIf ow_available()
#' summary(ow_simulate(n_patients = 20, n_features = 5))
#' @export
summary.omicweft_cohort <- function(object, ...) {
  result <- object$result
  if (is.null(result)) return(object$layers)
  scores <- result$scores
  if (!is.null(result$positive)) {
    scores$class <- ifelse(grepl(one_class_metrics, scores$metric), result$positive, NA)
  }
  scores
}

# With two classes, these are about the positive one.
one_class_metrics <- "^(f1|f1_if_balanced|average_precision|calibration_intercept)$"

#' @rdname summary.omicweft_cohort
#' @export
summary.omicweft_model <- function(object, ...) {
  data.frame(
    layer = rep(names(object$features), lengths(object$features)),
    feature = unlist(object$features, use.names = FALSE)
  )
}

#' @rdname summary.omicweft_cohort
#' @export
print.omicweft_cohort <- function(x, ...) {
  writeLines(paste("An omicweft cohort of", x$patients, "patients"))
  print(x$layers, row.names = FALSE)
  invisible(x)
}

#' @rdname summary.omicweft_cohort
#' @export
print.omicweft_result <- function(x, ...) {
  result <- x$result
  title <- paste0(
    "An omicweft ", result$kind, " ('", result$key, "') of ", result$target, ": ", result$task
  )
  writeLines(c(title, strwrap(c(result$design, "", result$verdict))))
  shown <- c(result$shown, if (length(result$positive)) "f1")
  headline <- result$scores[result$scores$metric %in% shown, ]
  headline$metric[headline$metric == "f1"] <- paste("f1 of", shortened(result$positive))
  if (!is.null(result$verdict)) writeLines("")
  print(headline, digits = 3, row.names = FALSE)
  if (!is.null(result$added_value)) {
    writeLines("")
    print(one_metric(result$added_value, result$headline), digits = 3, row.names = FALSE)
  }
  invisible(x)
}

#' @rdname summary.omicweft_cohort
#' @export
print.omicweft_model <- function(x, ...) {
  answer <- switch(x$task,
    classification = quoted(if (is.factor(x$labels)) levels(x$labels) else x$labels),
    regression = "regression",
    survival = paste("survival, at the times", toString(x$times))
  )
  writeLines(strwrap(exdent = 2, c(
    paste0("An omicweft model (", x$name, ") of ", x$target, ": ", answer),
    paste("Features:", paste0(names(x$features), " (", lengths(x$features), ")", collapse = ", ")),
    if (length(x$covariates)) paste("Covariates:", toString(x$covariates)),
    if (length(x$assays)) paste("Assays:", toString(paste(names(x$assays), "=", x$assays)))
  )))
  for (table in Filter(NROW, x[c("adaptation", "recalibration")])) {
    writeLines("")
    print(table, digits = 3, row.names = FALSE)
  }
  invisible(x)
}
