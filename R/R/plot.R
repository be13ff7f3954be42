#' Plot a cohort or a result
#'
#' | `type` | shows | settings |
#' |---|---|---|
#' | `"presence"` | which patient has which layer | |
#' | `"scores"` | each model's score with its interval, or a study's variants | `metric` |
#' | `"roc"`, `"confusion"` | held-out classes | |
#' | `"predicted"` | held-out values against the true ones, with their intervals | `model` |
#' | `"kaplan_meier"` | the survival of the held-out risk groups | `model`, `at_risk` |
#' | `"calibration"` | held-out probabilities of classes or of survival, against what happened | |
#' | `"added_value"` | clinical alone, omics alone and both, and the gain | `metric` |
#' | `"uncertainty"` | TEMINET's uncertainty in each layer | |
#' | `"biomarkers"` | the most important features | `n_features` |
#' | `"panel"` | the score against the number of features | `metric` |
#' | `"scale_free"` | WGCNA's fit against the power | `key`, `index` |
#' | `"network"` | the fused patient network, or one layer's | `colour`, `layer` |
#'
#' `metric` is by default the AUC, R squared or the concordance, and `model` the first one.
#'
#' @param x A cohort or a result.
#' @param type What to draw. By default `"roc"`, `"predicted"` or `"kaplan_meier"` for a fit,
#'   `"scores"` for an evaluation or a study, and `"presence"` for a cohort.
#' @param ... The settings in the table.
#' @return A ggplot.
#' @examplesIf ow_available()
#' plot(ow_simulate(n_patients = 30, n_features = 5, missing_layers = 0.2))
#' @export
plot.omicweft_cohort <- function(x, type = NULL, ...) {
  plots <- list(
    presence = plot_presence, scores = plot_scores, roc = plot_roc, calibration = plot_calibration,
    confusion = plot_confusion, uncertainty = plot_uncertainty, biomarkers = plot_biomarkers,
    panel = plot_panel, scale_free = plot_scale_free, network = plot_network,
    kaplan_meier = plot_kaplan_meier, predicted = plot_predicted, added_value = plot_added_value
  )
  task <- x$result$task
  if (is.null(type)) {
    type <- switch(class(x)[1],
      omicweft_cohort = "presence", omicweft_fit = task_plots[[task]][1], "scores"
    )
  }
  draw <- plots[[one_of(type, names(plots), "type")]]
  if (!is.null(task)) check_suits(type, task)
  known <- names(formals(draw))[-1]
  unknown <- setdiff(...names(), c(known, ""))
  if (length(unknown) && !"..." %in% known) {
    abort("The '", type, "' plot has no setting ", quoted(unknown), ": see ?plot.omicweft_cohort.")
  }
  draw(x, ...)
}

# The plots that suit only some tasks. The first is a fit's default.
task_plots <- list(
  classification = c("roc", "confusion", "calibration"),
  regression = "predicted",
  survival = c("kaplan_meier", "calibration")
)

check_suits <- function(type, task) {
  suited <- names(Filter(function(types) type %in% types, task_plots))
  if (length(suited) && !task %in% suited) {
    abort(
      "The '", type, "' plot is for ", paste(suited, collapse = " and "), ", but this result is ",
      "for ", task, ": use '", task_plots[[task]][1], "'."
    )
  }
}

canvas <- function(table, mapping, ...) {
  ggplot2::ggplot(table, mapping) +
    ggplot2::labs(...) +
    ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_blank()
    )
}

# Okabe and Ito's colours, for colour-blind readers, as long as there are enough of them.
colours_for <- function(values, aesthetic = "colour") {
  palette <- unname(grDevices::palette.colors()[c(6, 7, 4, 8, 2, 3, 5)])
  if (is.numeric(values) || nlevels(factor(values)) > length(palette)) return(NULL)
  ggplot2::scale_colour_manual(aesthetics = aesthetic, values = palette, na.value = "grey70")
}

# An axis that lists the values from the top down, in their order.
top_down <- function(values) {
  factor(values, rev(unique(values)))
}

one_metric <- function(table, metric) {
  table[table$metric == one_of(metric, unique(table$metric), "metric"), ]
}

one_of <- function(value, choices, name) {
  if (!check_text(value, name) %in% choices) {
    abort("`", name, "` must be one of ", quoted(choices), ", not '", value, "'.")
  }
  value
}
