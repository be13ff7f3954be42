skip_without_python()

long <- function(names) paste0(strrep("a_very_long_name_", 8), names)
layers <- lapply(make_layers(), function(values) `rownames<-`(values, long(rownames(values))))
names(layers) <- long(names(layers))
fit <- ow_attribute(quick_fit(ow_cohort(layers, make_sheet(long(status))))) |>
  ow_coexpression(power = 2)

test_that("the figures across layers draw Python's tables", {
  expect_setequal(drawn(fit, "layer_axes")$x, ow_get(fit, "layer_axes")$axis_1)
  expect_identical(drawn(fit, "correlation_circle")$y, ow_get(fit, "correlation_circle")$axis_2)
  cells <- ow_get(fit, "marker_heatmap", n_features = 6)
  expect_equal(drawn(fit, "marker_heatmap", n_features = 6)$x, cells$patient_order)
  links <- subset(ow_get(fit, "marker_correlations"), q < 0.05 & abs(correlation) >= 0.4)
  chords <- ggplot2::layer_data(plot(fit, "marker_circos", cutoff = 0.4), 1)
  expect_length(unique(chords$group), nrow(links))
  expect_identical(nrow(ggplot2::layer_data(plot(fit, "marker_network", n_links = 3), 1)), 3L)
  expect_refusal(plot(fit, "marker_network", cutoff = 1), "lower `cutoff`")
})

test_that("with long names, each plot keeps most of the page for its data", {
  needs <- list(explanation = list("P01"), feature_network = list(names(layers)[1]))
  types <- c(
    "presence", "roc", "precision_recall", "confusion", "calibration", "uncertainty", "biomarkers",
    "layer_shares", "explanation", "layer_axes", "marker_heatmap", "correlation_circle",
    "marker_circos", "marker_network", "feature_network"
  )
  withr::local_pdf(NULL, width = 8, height = 6)
  for (type in types) {
    parts <- ggplot2::ggplotGrob(expect_silent(do.call(plot, c(list(fit, type), needs[[type]]))))
    expect_lt(grid::convertWidth(sum(parts$widths), "in", TRUE), 4.8, label = type)
  }
})
