plot_biomarkers <- function(x, n_features = 20) {
  top <- utils::head(ow_get(x, "biomarkers"), n_features)
  top$name <- top_down(make.unique(paste0(top$feature, " (", top$layer, ")")))
  bars <- canvas(top, aes(.data$importance, .data$name), x = "importance", y = NULL) +
    ggplot2::geom_col(aes(fill = factor(.data$higher_in))) +
    colours_for(factor(top$higher_in), "fill") +
    ggplot2::labs(fill = if (identical(x$result$task, "regression")) {
      paste("higher where", x$result$target, "is")
    } else {
      "higher in"
    })
  if (anyNA(top$stability)) return(bars)
  bars +
    ggplot2::geom_text(aes(label = sprintf("%.0f%%", 100 * .data$stability)),
      hjust = -0.2, size = 3
    ) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0, 0.12))) +
    ggplot2::labs(caption = "Labels: how often the feature ranks high in refits on halves")
}

plot_panel <- function(x, metric = x$result$headline) {
  curve <- one_metric(ow_get(x, "panel_curve"), metric)
  canvas(curve, aes(.data$size, .data$value),
    x = "features (the dot is the chosen size)", y = paste("held-out", metric, "(95% interval)")
  ) +
    ggplot2::geom_ribbon(aes(ymin = .data$low, ymax = .data$high), fill = "grey85") +
    ggplot2::geom_line() +
    ggplot2::geom_point(data = curve[curve$chosen, ], size = 3) +
    ggplot2::scale_x_log10(breaks = curve$size)
}

plot_scale_free <- function(x, index = "r_squared", ...) {
  fits <- ow_get(x, "scale_free_fit", ...)
  index <- one_of(index, names(fits), "index")
  canvas(fits, aes(.data$power, .data[[index]], colour = .data$layer),
    x = "power (the dot is the chosen one)", y = index
  ) +
    colours_for(fits$layer) +
    ggplot2::geom_line() +
    ggplot2::geom_point(data = fits[fits$chosen, ], size = 3)
}
