plot_presence <- function(x) {
  present <- ow_get(x, "layer_presence")[-1]
  present <- present[do.call(order, c(unname(present), decreasing = TRUE)), , drop = FALSE]
  cells <- data.frame(
    patient = seq_len(nrow(present)),
    layer = rep(names(present), each = nrow(present)),
    measured = unlist(present, use.names = FALSE)
  )
  canvas(cells[cells$measured, ], aes(.data$patient, top_down(.data$layer)),
    x = "patients", y = NULL
  ) +
    short_rows() +
    ggplot2::geom_tile(width = 1, height = 0.8, fill = "steelblue")
}

plot_network <- function(x, colour = NULL, layer = NULL, key = NULL, n_neighbors = NULL) {
  edges <- table_of(x, "patient_network", layer = layer, key = key, n_neighbors = n_neighbors)
  weights <- ow_matrix(x, key %||% if (is.null(layer)) "snf" else "psn", layer)
  # Ranks, since the weights of a network span many orders of magnitude.
  ranks <- apply(-weights, 1, rank)
  place <- stats::cmdscale(stats::as.dist(sqrt(ranks + t(ranks))))
  ends <- data.frame(unname(place[edges$source, ]), unname(place[edges$target, ]))
  names(ends) <- c("x", "y", "xend", "yend")
  nodes <- data.frame(x = place[, 1], y = place[, 2])
  dots <- ggplot2::geom_point(size = 2.5)
  if (!is.null(colour)) {
    samples <- ow_samples(x)
    values <- samples[[one_of(colour, names(samples), "colour")]]
    nodes$colour <- values[match(rownames(weights), samples$sample)]
    dots <- ggplot2::geom_point(aes(colour = .data$colour), size = 2.5)
  }
  canvas(nodes, aes(.data$x, .data$y), colour = colour) +
    ggplot2::geom_segment(aes(xend = .data$xend, yend = .data$yend), ends, colour = "grey80") +
    dots +
    colours_for(nodes$colour) +
    ggplot2::theme_void()
}
