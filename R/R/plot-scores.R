plot_scores <- function(x, metric = x$result$headline, layer = NULL) {
  if (!inherits(x, "omicweft_result")) abort("There are no scores yet: run ow_evaluate() first.")
  scores <- one_metric(summary(x), metric)
  if (inherits(x, "omicweft_study")) return(draw_study(rows_of(scores, "layer", layer), metric))
  canvas(scores, aes(.data$value, top_down(.data$model)),
    x = paste("held-out", metric, "(95% interval)"), y = NULL
  ) +
    short_rows() +
    ggplot2::geom_pointrange(aes(xmin = .data$low, xmax = .data$high))
}

draw_study <- function(scores, metric) {
  label <- paste("held-out", metric, "(mean and SD over seeds)")
  if (!is.null(scores$masked)) {
    curves <- canvas(scores, aes(.data$masked, .data$mean, colour = .data$variant),
      x = "share of the layer's values masked", y = paste("mean held-out", metric), colour = NULL
    )
    marks <- list(ggplot2::geom_line(), ggplot2::geom_point(), colours_for(scores$variant))
    return(curves + marks + panels("layer"))
  }
  spread <- aes(xmin = .data$mean - .data$sd, xmax = .data$mean + .data$sd)
  canvas(scores, aes(.data$mean, top_down(.data$variant)), x = label, y = NULL) +
    short_rows(48) +
    ggplot2::geom_linerange(spread, na.rm = TRUE) +
    ggplot2::geom_point()
}

unit_square <- function(models, by = "class", diagonal = TRUE) {
  list(
    colours_for(models),
    if (diagonal) ggplot2::geom_abline(linetype = "dashed", colour = "grey60"),
    ggplot2::coord_equal(xlim = 0:1, ylim = 0:1),
    panels(by),
    ggplot2::theme(panel.spacing = ggplot2::unit(1, "lines"))
  )
}

plot_roc <- function(x, model = NULL) {
  mapping <- aes(.data$false_positive_rate, .data$sensitivity, colour = .data$model)
  curves <- rows_of(ow_get(x, "roc_curve"), "model", model)
  canvas(curves, mapping, x = "1 - specificity", y = "sensitivity") +
    unit_square(curves$model) +
    ggplot2::geom_path()
}

plot_precision_recall <- function(x, model = NULL) {
  curves <- rows_of(ow_get(x, "precision_recall_curve"), "model", model)
  canvas(curves, aes(.data$recall, .data$precision, colour = .data$model)) +
    unit_square(curves$model, diagonal = FALSE) +
    ggplot2::geom_step(direction = "vh")
}

plot_calibration <- function(x, model = NULL, n_bins = NULL) {
  bins <- rows_of(table_of(x, "calibration", n_bins = n_bins), "model", model)
  timed <- !is.null(bins[["time"]])
  if (timed) bins$time <- factor(bins$time, labels = paste(x$result$time, sort(unique(bins$time))))
  canvas(bins, aes(.data$predicted, .data$observed, colour = .data$model),
    x = paste0("predicted probability", if (timed) " of no event"),
    y = "observed share (95% interval)"
  ) +
    unit_square(bins$model, if (timed) "time" else "class") +
    ggplot2::geom_linerange(aes(ymin = .data$low, ymax = .data$high), na.rm = TRUE) +
    ggplot2::geom_point(size = 2)
}

plot_confusion <- function(x, model = NULL) {
  cells <- rows_of(ow_get(x, "confusion"), "model", model)
  crowded <- sum(nchar(unique(as.character(cells$truth)))) * length(unique(cells$model)) > 40
  canvas(cells, aes(factor(.data$prediction), factor(.data$truth)), x = "predicted", y = "true") +
    ggplot2::scale_x_discrete(
      labels = shortened, guide = ggplot2::guide_axis(angle = if (crowded) 40 else 0)
    ) +
    ggplot2::geom_tile(aes(fill = .data$patients), show.legend = FALSE) +
    ggplot2::geom_text(aes(label = round(.data$patients, 1))) +
    ggplot2::scale_fill_gradient(low = "white", high = "steelblue", limits = c(0, NA)) +
    short_rows(24, limits = rev) +
    panels("model")
}

plot_uncertainty <- function(x) {
  opinions <- ow_get(x, "opinions")
  if (!is.null(opinions[["weight"]])) return(draw_unexplained(opinions))
  # A layer that a patient lacks has an uncertainty of exactly 1.
  measured <- opinions[which(opinions$uncertainty < 1), ]
  canvas(measured, aes(.data$uncertainty, top_down(.data$layer)), x = "uncertainty", y = NULL) +
    short_rows() +
    ggplot2::geom_boxplot() +
    ggplot2::xlim(0, 1)
}

draw_unexplained <- function(opinions) {
  layers <- stats::aggregate(cbind(uncertainty, weight) ~ layer, FUN = mean,
    data = opinions[which(opinions$weight > 0), ]
  )
  canvas(layers, aes(.data$uncertainty, top_down(.data$layer), size = .data$weight),
    x = "share of the variance left unexplained", y = NULL, size = "mean weight"
  ) +
    short_rows() +
    ggplot2::geom_point() +
    ggplot2::scale_size_area() +
    ggplot2::xlim(0, 1)
}
