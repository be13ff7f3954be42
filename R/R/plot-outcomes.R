plot_kaplan_meier <- function(x, model = NULL, at_risk = TRUE) {
  curves <- one_model(ow_get(x, "kaplan_meier"), model)
  ticks <- pretty(c(0, curves$time))
  ticks <- ticks[ticks <= max(curves$time)]
  p <- curves$p[1]
  test <- if (isTRUE(x$result$competing)) "Log-rank (Gray's risk sets) p" else "Log-rank p"
  test <- if (!is.na(p)) paste(test, if (p < 0.001) "< 0.001" else paste("=", signif(p, 2)))
  groups <- split(curves, curves$group, drop = TRUE)
  steps <- do.call(rbind, lapply(groups, as_steps))
  canvas(steps, aes(.data$time, .data$survival, colour = .data$group),
    x = x$result$time, y = "share without the event (95% band)", colour = NULL, subtitle = test
  ) +
    colours_for(curves$group, c("colour", "fill")) +
    ggplot2::scale_x_continuous(breaks = ticks) +
    ggplot2::scale_y_continuous(breaks = 0:4 / 4) +
    ggplot2::expand_limits(y = 0) +
    ggplot2::guides(fill = "none") +
    ggplot2::geom_ribbon(aes(ymin = .data$low, ymax = .data$high, fill = .data$group),
      colour = NA, alpha = 0.15
    ) +
    ggplot2::geom_point(data = curves[curves$censored > 0, ], shape = 3, show.legend = FALSE) +
    (if (isTRUE(at_risk)) numbers_at_risk(groups, ticks)) +
    ggplot2::geom_path(linewidth = 0.8)
}

# Both corners of each step, as a ribbon has no stepped form. An event at time 0 drops from 1.
as_steps <- function(curve) {
  n <- nrow(curve)
  corners <- curve[c(1, rep(seq_len(n), each = 2)[-2 * n]), ]
  corners$time <- rep(curve$time, each = 2)
  corners[1, c("survival", "low", "high")] <- 1
  corners
}

numbers_at_risk <- function(groups, ticks) {
  counts <- do.call(rbind, Map(groups, seq_along(groups), f = function(curve, row) {
    next_time <- findInterval(ticks, curve$time, left.open = TRUE) + 1
    data.frame(
      group = curve$group[1], time = ticks, survival = -0.03 - 0.07 * row,
      patients = c(curve$at_risk, 0)[next_time]
    )
  }))
  list(
    ggplot2::labs(caption = "Numbers: patients at risk. Crosses: censored patients."),
    ggplot2::geom_text(aes(label = .data$patients), counts, size = 3.2, show.legend = FALSE)
  )
}

plot_predicted <- function(x, model = NULL, intervals = TRUE) {
  scored <- one_model(ow_get(x, "held_out"), model)
  scored <- scored[scored[["repeat"]] == 0 & !is.na(scored$prediction), ]
  held <- scored$truth >= scored$low & scored$truth <= scored$high
  scored$interval <- factor(held, c(TRUE, FALSE), c("holds the truth", "misses it"))
  canvas(scored, aes(.data$truth, .data$prediction),
    x = paste("true", x$result$target), y = paste("predicted", x$result$target, "(held out)")
  ) +
    colours_for(scored$interval) +
    ggplot2::geom_linerange(aes(ymin = .data$low, ymax = .data$high),
      scored[intervals & is.finite(scored$high), ], colour = "grey80"
    ) +
    ggplot2::geom_abline(linetype = "dashed") +
    ggplot2::geom_point(aes(colour = .data$interval))
}

plot_added_value <- function(x, metric = x$result$headline) {
  if (is.null(x$result$added_value)) {
    abort("Added value needs a fit or an evaluation with `covariates`, and a model that uses them.")
  }
  scores <- one_metric(x$result$added_value, metric)
  shown <- c("clinical", "omics", "both", "gain from omics")
  scores <- scores[stats::na.omit(match(shown, scores$inputs)), ]
  parts <- c("score", "both less clinical")
  scores$part <- factor(parts[startsWith(scores$inputs, "gain") + 1], parts)
  zero <- data.frame(part = factor(parts[2], parts), at = 0)
  canvas(scores, aes(top_down(.data$inputs), .data$value),
    x = NULL, y = paste("held-out", metric, "(95% interval)")
  ) +
    ggplot2::scale_x_discrete(limits = rev) +
    ggplot2::facet_wrap("part", scales = "free") +
    ggplot2::geom_hline(aes(yintercept = .data$at), zero, linetype = "dashed", colour = "grey60") +
    ggplot2::geom_pointrange(aes(ymin = .data$low, ymax = .data$high))
}
