#' Plot a cohort or a result
#'
#' Each plot draws a table of [ow_get()], as Python's plot of that name does.
#'
#' | `type` | shows | settings |
#' |---|---|---|
#' | `"presence"` | which patient has which layer | |
#' | `"scores"` | each model's score with its interval, or a study's variants | `metric`, `layer` |
#' | `"roc"`, `"precision_recall"`, `"confusion"` | held-out classes | `model` |
#' | `"predicted"` | held-out values against the true ones | `model`, `intervals` |
#' | `"kaplan_meier"` | the survival of the held-out risk groups | `model`, `at_risk` |
#' | `"calibration"` | held-out probabilities against what happened | `model`, `n_bins` |
#' | `"decision_curve"` | the net benefit of acting on the probabilities | `outcome` |
#' | `"forest"` | the score in each subgroup of `by` or `batch` | `by`, `metric`, `model` |
#' | `"added_value"` | clinical alone, omics alone and both, and the gain | `metric` |
#' | `"uncertainty"` | TEMINET's uncertainty in each layer | |
#' | `"biomarkers"` | the most important features | `n_features`, `layer` |
#' | `"layer_shares"` | each layer's share in the predictions | |
#' | `"enrichment"` | the gene sets that are most over-represented | `n_sets` |
#' | `"explanation"` | the features behind one prediction | `sample`, `towards`, `n_features` |
#' | `"panel"` | the score against the number of features | `metric` |
#' | `"layer_axes"` | the held-out patients in each layer | `layer` |
#' | `"marker_heatmap"` | the leading markers of all layers | `n_features`, `n_patients` |
#' | `"correlation_circle"` | how those markers go together | `n_features` |
#' | `"marker_circos"`, `"marker_network"` | their links | `n_features`, `cutoff`, `n_links` |
#' | `"scale_free"` | WGCNA's fit against the power | `key`, `index` |
#' | `"feature_network"` | a layer's heaviest edges | `layer`, `key`, `n_edges`, `n_labels` |
#' | `"network"` | the patient network | `colour`, `layer`, `key`, `n_neighbors` |
#'
#' `metric` is by default the AUC, R squared or the concordance. Long names are shortened in the
#' middle; the plot's `data` has them whole. To plot an earlier result, take it with [ow_result()].
#'
#' @param x A cohort or a result.
#' @param type What to draw. By default `"roc"`, `"predicted"` or `"kaplan_meier"` for a fit,
#'   `"scores"` for an evaluation, a validation or a study, and `"presence"` for a cohort.
#' @param ... The settings in the table.
#' @return A ggplot.
#' @examplesIf ow_available()
#' plot(ow_simulate(n_patients = 30, n_features = 5, missing_layers = 0.2))
#' @export
plot.omicweft_cohort <- function(x, type = NULL, ...) {
  task <- x$result$task
  if (is.null(type)) {
    type <- switch(class(x)[1],
      omicweft_cohort = "presence", omicweft_fit = task_plots[[task]][1], "scores"
    )
  }
  if (check_text(type, "type") %in% names(python_plots)) type <- python_plots[[type]]
  draw <- get(paste0("plot_", one_of(type, plot_types(), "type")))
  if (!is.null(task)) check_suits(type, task)
  unknown <- setdiff(...names(), c(names(formals(draw))[-1], ""))
  if (length(unknown)) {
    abort("The '", type, "' plot has no setting ", quoted(unknown), ": see ?plot.omicweft_cohort.")
  }
  draw(x, ...)
}

# Each plot is the function plot_<type>.
plot_types <- function() {
  setdiff(sub("^plot_", "", ls(topenv(), pattern = "^plot_")), "types")
}

# The plots that Python calls by another name.
python_plots <- c(
  comparison = "scores", layer_presence = "presence", panel_curve = "panel",
  patient_network = "network", scale_free_fit = "scale_free", study = "scores"
)

# The plots that suit only some tasks. The first is a fit's default.
task_plots <- list(
  classification = c("roc", "precision_recall", "confusion", "calibration"),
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

# A table, with only those settings that were given: every default is Python's.
table_of <- function(x, what, ...) {
  do.call(ow_get, c(list(x, what), Filter(Negate(is.null), list(...))))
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
  if (is.numeric(values)) return(ggplot2::scale_colour_viridis_c(aesthetics = aesthetic))
  if (nlevels(factor(values)) > length(palette)) {
    return(ggplot2::scale_colour_hue(aesthetics = aesthetic, labels = shortened))
  }
  ggplot2::scale_colour_manual(
    aesthetics = aesthetic, values = palette, na.value = "grey70", labels = shortened
  )
}

# Names that differ often differ at their ends, so the middle goes.
shortened <- function(names, most = 24) {
  names <- as.character(names)
  long <- which(nchar(names) > most)
  end <- substring(names[long], nchar(names[long]) - most %/% 3 + 1)
  names[long] <- paste0(substr(names[long], 1, most - most %/% 3 - 3), "...", end)
  names
}

short_rows <- function(most = 36, ...) {
  ggplot2::scale_y_discrete(labels = function(names) shortened(names, most), ...)
}

panels <- function(by, ...) {
  ggplot2::facet_wrap(by, labeller = ggplot2::as_labeller(shortened), ...)
}

# An axis that lists the values from the top down, in their order.
top_down <- function(values) {
  factor(values, rev(unique(values)))
}

# The rows whose `column` is `value`; all of them for NULL.
rows_of <- function(table, column, value, name = column) {
  if (is.null(value)) return(table)
  known <- as.character(table[[column]])
  table[known %in% one_of(as.character(value), unique(known), name), ]
}

one_metric <- function(table, metric) {
  rows_of(table, "metric", check_text(metric, "metric"))
}

# The rows of `model`, by default the first.
one_model <- function(table, model) {
  rows_of(table, "model", model %||% table$model[1])
}

one_of <- function(value, choices, name) {
  if (!check_text(value, name) %in% choices) {
    abort("`", name, "` must be one of ", quoted(choices, 30), ", not '", value, "'.")
  }
  value
}
