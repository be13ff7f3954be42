# How patients and markers go together across the layers, as DIABLO's figures show it.

plot_layer_axes <- function(x, layer = NULL) {
  patients <- rows_of(ow_get(x, "layer_axes"), "layer", layer)
  second <- if (patients$supervised_axes[1] == 2) "second held-out axis" else "other variation"
  canvas(patients, aes(.data$axis_1, .data$axis_2, colour = .data$outcome),
    x = "the layer's held-out score", y = second, colour = shortened(x$result$target)
  ) +
    colours_for(patients$outcome) +
    panels("layer", scales = "free") +
    ggplot2::geom_point(alpha = 0.8)
}

plot_marker_heatmap <- function(x, n_features = NULL, n_patients = NULL) {
  cells <- table_of(x, "marker_heatmap", n_features = n_features, n_patients = n_patients)
  markers <- unique(cells[c("marker_order", "feature", "layer")])
  patients <- unique(cells[c("patient_order", "outcome")])
  canvas(cells, aes(.data$patient_order, -.data$marker_order),
    x = "patients", y = NULL, fill = "z-score", colour = shortened(x$result$target)
  ) +
    ggplot2::geom_linerange(aes(y = NULL, ymin = 0.9, ymax = 2, colour = .data$outcome), patients,
      linewidth = min(6, 160 / nrow(patients)), key_glyph = "path"
    ) +
    colours_for(patients$outcome) +
    ggplot2::scale_fill_gradient2(low = "#0072B2", high = "#D55E00", na.value = "grey85") +
    ggplot2::scale_x_continuous(breaks = NULL, expand = c(0, 0)) +
    ggplot2::scale_y_continuous(
      breaks = -markers$marker_order, labels = marker_names(markers), expand = c(0, 0)
    ) +
    ggplot2::theme(panel.grid = ggplot2::element_blank()) +
    ggplot2::geom_raster(aes(fill = pmax(pmin(.data$value, 3), -3)))
}

plot_correlation_circle <- function(x, n_features = NULL) {
  markers <- table_of(x, "correlation_circle", n_features = n_features)
  rim <- exp(1i * seq(0, 2 * pi, length.out = 120))
  canvas(markers, aes(.data$axis_1, .data$axis_2),
    x = "correlation with the markers' first component", y = "with the second"
  ) +
    colours_for(markers$layer) +
    ggplot2::annotate("path", x = Re(rim), y = Im(rim), colour = "grey70") +
    ggplot2::coord_equal(xlim = c(-1.2, 1.2), ylim = c(-1.05, 1.05)) +
    point_labels(markers, "feature") +
    ggplot2::geom_point(aes(colour = .data$layer))
}

plot_marker_circos <- function(x, n_features = NULL, cutoff = 0.3, n_links = 40) {
  pairs <- table_of(x, "marker_correlations", n_features = n_features)
  links <- clear_links(pairs, cutoff, n_links)
  markers <- ends_of(pairs)
  # A place is left empty between two layers.
  steps <- seq_len(nrow(markers)) + as.integer(factor(markers$layer))
  place <- exp(1i * (pi / 2 - 2 * pi * steps / max(steps)))
  right <- Re(place) > 0
  markers <- cbind(markers, x = Re(place), y = Im(place))
  along <- seq(0, 1, length.out = 25)
  curve <- outer((1 - along)^2, place[end_at(links, "source", markers)]) +
    outer(along^2, place[end_at(links, "target", markers)])
  chords <- data.frame(x = c(Re(curve)), y = c(Im(curve)), link = c(col(curve)))
  chords$correlation <- links$correlation[chords$link]
  marker_canvas(markers) +
    ggplot2::geom_path(aes(group = .data$link, colour = .data$correlation), chords, alpha = 0.7) +
    ggplot2::geom_text(aes(1.07 * .data$x, 1.07 * .data$y, label = shortened(.data$feature, 16)),
      angle = Arg(ifelse(right, place, -place)) * 180 / pi, hjust = as.numeric(!right), size = 2.6
    ) +
    ggplot2::coord_equal(xlim = c(-1.75, 1.75), ylim = c(-1.75, 1.75), clip = "off") +
    ggplot2::geom_point(aes(fill = .data$layer), shape = 21, size = 3, stroke = 0)
}

plot_marker_network <- function(x, n_features = NULL, cutoff = 0.3, n_links = 40) {
  links <- clear_links(table_of(x, "marker_correlations", n_features = n_features), cutoff, n_links)
  markers <- ends_of(links)
  graph <- laid_out(markers, end_at(links, "source", markers), end_at(links, "target", markers))
  marker_canvas(graph$nodes) +
    ggplot2::geom_segment(aes(xend = .data$xend, yend = .data$yend, colour = links$correlation),
      graph$edges
    ) +
    point_labels(graph$nodes, "feature") +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(0.15)) +
    ggplot2::geom_point(aes(fill = .data$layer), shape = 21, size = 3, stroke = 0)
}

marker_canvas <- function(markers) {
  canvas(markers, aes(.data$x, .data$y), colour = "correlation") +
    colours_for(markers$layer, "fill") +
    ggplot2::scale_colour_gradient2(low = "#0072B2", high = "#D55E00", limits = c(-1, 1)) +
    ggplot2::theme_void()
}

clear_links <- function(pairs, cutoff, n_links) {
  links <- utils::head(pairs[abs(pairs$correlation) >= cutoff & pairs$q < 0.05, ], n_links)
  if (!nrow(links)) {
    abort(
      "No markers of two layers clearly correlate by ", cutoff, " or more: lower `cutoff`, or ",
      "raise `n_features`."
    )
  }
  links
}

# The markers at either end of a link, by layer.
ends_of <- function(links) {
  markers <- unique(data.frame(
    layer = c(links$source_layer, links$target_layer), feature = c(links$source, links$target)
  ))
  markers[order(markers$layer), ]
}

end_at <- function(links, end, markers) {
  joined <- function(layer, feature) paste(layer, feature, sep = "\r")
  layer <- links[[paste0(end, "_layer")]]
  match(joined(layer, links[[end]]), joined(markers$layer, markers$feature))
}

marker_names <- function(markers, most = 24) {
  names <- markers$feature
  known <- which(nzchar(markers[["symbol"]]))
  names[known] <- markers[["symbol"]][known]
  paste0(shortened(names, most), " (", shortened(markers$layer, 12), ")")
}

# A label that would cover an earlier one is left out.
point_labels <- function(points, column) {
  ggplot2::geom_text(aes(label = shortened(.data[[column]], 18)), points,
    size = 2.8, vjust = -0.9, check_overlap = TRUE
  )
}

# Places the nodes by Fruchterman and Reingold's forces, from a circle, so with no random numbers.
laid_out <- function(nodes, from, to, steps = 200) {
  n <- nrow(nodes)
  linked <- matrix(0, n, n)
  linked[cbind(c(from, to), c(to, from))] <- 1
  place <- exp(2i * pi * seq_len(n) / n) * sqrt(n)
  for (heat in seq(sqrt(n) / 4, 0.01, length.out = steps)) {
    apart <- outer(place, place, "-")
    distance <- pmax(Mod(apart), 0.01)
    force <- rowSums(apart * (1 / distance^2 - linked * distance / 8)) - place / 4
    place <- place + force * pmin(1, heat / Mod(force), na.rm = TRUE)
  }
  list(
    nodes = cbind(nodes, x = Re(place), y = Im(place)),
    edges = data.frame(
      x = Re(place[from]), y = Im(place[from]), xend = Re(place[to]), yend = Im(place[to])
    )
  )
}
