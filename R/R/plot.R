#' Plot a cohort or a result
#'
#' | `type` | shows | settings |
#' |---|---|---|
#' | `"presence"` | which patient has which layer | |
#' | `"scores"` | each model's score with its interval, or a study's variants | `metric` |
#' | `"roc"`, `"calibration"`, `"confusion"` | the held-out predictions | |
#' | `"uncertainty"` | TEMINET's uncertainty in each layer | |
#' | `"biomarkers"` | the most important features | `n_features` |
#' | `"panel"` | the score against the number of features | `metric` |
#' | `"scale_free"` | WGCNA's fit against the power | `key`, `index` |
#' | `"network"` | the fused patient network, or one layer's | `colour`, `layer` |
#'
#' @param x A cohort or a result.
#' @param type What to draw. By default `"roc"` for a fit, `"scores"` for an evaluation or a study,
#'   and `"presence"` for a cohort.
#' @param ... The settings in the table.
#' @return A ggplot.
#' @examplesIf ow_available()
#' plot(ow_simulate(n_patients = 30, n_features = 5, missing_layers = 0.2))
#' @export
plot.omicweft_cohort <- function(x, type = NULL, ...) {
  plots <- list(
    presence = plot_presence, scores = plot_scores, roc = plot_roc, calibration = plot_calibration,
    confusion = plot_confusion, uncertainty = plot_uncertainty, biomarkers = plot_biomarkers,
    panel = plot_panel, scale_free = plot_scale_free, network = plot_network
  )
  if (is.null(type)) {
    type <- switch(class(x)[1], omicweft_cohort = "presence", omicweft_fit = "roc", "scores")
  }
  draw <- plots[[one_of(type, names(plots), "type")]]
  known <- names(formals(draw))[-1]
  unknown <- setdiff(...names(), c(known, ""))
  if (length(unknown) && !"..." %in% known) {
    abort("The '", type, "' plot has no setting ", quoted(unknown), ": see ?plot.omicweft_cohort.")
  }
  draw(x, ...)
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
