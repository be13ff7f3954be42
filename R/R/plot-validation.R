plot_decision_curve <- function(x, outcome = NULL) {
  curves <- rows_of(ow_get(x, "decision_curve"), "outcome", outcome)
  highest <- max(curves$net_benefit, curves$treat_all, 0.01, na.rm = TRUE)
  canvas(curves, aes(.data$threshold, .data$net_benefit),
    x = "probability from which one would act", y = "net benefit",
    caption = "Dashed: acting for everyone. Acting for nobody has a net benefit of 0."
  ) +
    colours_for(curves$model) +
    panels("outcome") +
    ggplot2::coord_cartesian(ylim = c(-0.1, 1) * highest) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    ggplot2::geom_line(aes(y = .data$treat_all), one_model(curves, NULL), linetype = "dashed") +
    ggplot2::geom_line(aes(colour = .data$model))
}

plot_forest <- function(x, by = NULL, metric = x$result$headline, model = NULL) {
  levels <- ow_get(x, "subgroups")
  levels <- rows_of(levels, "column", by %||% levels$column[1], "by")
  levels <- one_model(one_metric(levels, metric), model)
  levels$name <- make.unique(paste0(shortened(levels$level), " (", levels$patients, ")"))
  pooled <- tryCatch(ow_get(x, "pooled"), omicweft_input_error = function(error) NULL)
  if (!is.null(pooled)) pooled <- merge(pooled, levels[1, c("model", "column", "metric")])
  ranges <- aes(xmin = .data$low, xmax = .data$high)
  whole <- if (NROW(pooled)) {
    pooled$name <- "Pooled"
    list(
      ggplot2::geom_linerange(aes(xmin = .data$next_low, xmax = .data$next_high), pooled,
        colour = "#0072B2", na.rm = TRUE
      ),
      ggplot2::geom_pointrange(ranges, pooled, colour = "#0072B2", shape = 18, linewidth = 1.5),
      ggplot2::labs(caption = "Thin pooled line: where another subgroup's true score would lie")
    )
  }
  canvas(levels, aes(.data$value, .data$name),
    x = paste(metric, "of", levels$model[1], "(95% interval)"),
    y = paste(shortened(levels$column[1]), "(patients)")
  ) +
    ggplot2::scale_y_discrete(limits = rev(c(levels$name, if (NROW(pooled)) "Pooled"))) +
    whole +
    ggplot2::geom_pointrange(ranges, na.rm = TRUE)
}
