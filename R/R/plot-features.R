plot_biomarkers <- function(x, n_features = 20, layer = NULL) {
  top <- utils::head(rows_of(ow_get(x, "biomarkers"), "layer", layer), n_features)
  top$name <- top_down(make.unique(marker_names(top)))
  bars <- canvas(top, aes(.data$importance, .data$name), x = "importance", y = NULL) +
    ggplot2::geom_col(aes(fill = factor(.data$higher_in))) +
    colours_for(factor(top$higher_in), "fill") +
    ggplot2::labs(fill = if (identical(x$result$task, "regression")) {
      paste("higher where", shortened(x$result$target), "is")
    } else {
      "higher in"
    })
  if (anyNA(top$stability)) return(bars)
  bars +
    ggplot2::geom_text(aes(label = sprintf("%.0f%%", 100 * .data$stability)),
      hjust = -0.2, size = 3
    ) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0, 0.12))) +
    ggplot2::labs(caption = "Labels: how often the feature ranks high in halves of the patients")
}

plot_layer_shares <- function(x) {
  canvas(ow_get(x, "layer_shares"), aes(.data$share, top_down(.data$layer)),
    x = "share of what moves the predictions", y = NULL
  ) +
    short_rows() +
    ggplot2::geom_col(fill = "steelblue")
}

plot_enrichment <- function(x, n_sets = 12) {
  sets <- utils::head(ow_get(x, "enrichment"), n_sets)
  sets$feature <- gsub("_", " ", sub("^HALLMARK_", "", sets$gene_set))
  sets$name <- top_down(make.unique(marker_names(sets, 32)))
  canvas(sets, aes(-log10(pmax(.data$q, 1e-300)), .data$name), x = "-log10 q", y = NULL) +
    ggplot2::geom_vline(xintercept = -log10(0.05), linetype = "dashed", colour = "grey60") +
    ggplot2::geom_col(fill = ifelse(sets$q < 0.05, "steelblue", "grey75"))
}

plot_explanation <- function(x, sample, towards = NULL, n_features = 12) {
  pushes <- ow_get(x, "explanation", sample = check_text(sample, "sample"))
  predictions <- predict(x)
  if (is.null(towards)) {
    predicted <- predictions$prediction[predictions$sample == sample]
    towards <- if (x$result$task == "classification") predicted else x$result$labels[2]
  }
  top <- utils::head(rows_of(pushes, "class", towards, "towards"), n_features)
  top$name <- top_down(make.unique(marker_names(top)))
  top$push <- factor(top$attribution > 0, c(TRUE, FALSE), c("towards it", "away from it"))
  canvas(top, aes(.data$attribution, .data$name, fill = .data$push),
    x = paste("push towards", shortened(towards)), y = NULL, subtitle = shortened(sample, 40)
  ) +
    colours_for(top$push, "fill") +
    ggplot2::geom_col()
}

plot_feature_network <- function(x, layer, key = "coexpression", n_edges = 60, n_labels = 60) {
  what <- if (identical(key, x$result$key)) "attention" else "coexpression"
  edges <- utils::head(ow_get(x, what, layer = layer, key = key), n_edges)
  if (!nrow(edges)) abort("The network of '", layer, "' has no edges: lower its `threshold`.")
  strength <- sort(tapply(rep(edges$weight, 2), c(edges$source, edges$target), sum), TRUE)
  nodes <- data.frame(feature = names(strength), strength = as.vector(strength))
  graph <- laid_out(nodes, match(edges$source, nodes$feature), match(edges$target, nodes$feature))
  canvas(graph$nodes, aes(.data$x, .data$y)) +
    ggplot2::theme_void() +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(0.15)) +
    ggplot2::geom_segment(aes(xend = .data$xend, yend = .data$yend), graph$edges,
      colour = "grey80"
    ) +
    point_labels(utils::head(graph$nodes, n_labels), "feature") +
    ggplot2::geom_point(aes(size = .data$strength), colour = "steelblue", show.legend = FALSE)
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

plot_scale_free <- function(x, index = "r_squared", key = NULL) {
  fits <- table_of(x, "scale_free_fit", key = key)
  index <- one_of(index, names(fits), "index")
  canvas(fits, aes(.data$power, .data[[index]], colour = .data$layer),
    x = "power (the dot is the chosen one)", y = index
  ) +
    colours_for(fits$layer) +
    ggplot2::geom_line() +
    ggplot2::geom_point(data = fits[fits$chosen, ], size = 3)
}
