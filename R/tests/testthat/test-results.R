skip_without_python()

test_that("a fit prints, summarises and plots its held-out results", {
  fit <- shared_fit()
  expect_output(print(fit), "fit \\('teminet'\\) of y")
  expect_output(print(ow_model(fit)), "protein \\(8\\), rna \\(8\\)")
  scores <- summary(fit)
  expect_equal(scores$value[scores$metric == "accuracy"], mean(predict(fit)$prediction == status))
  expect_identical(range(drawn(fit)$y), c(0, 1))
  expect_identical(sum(drawn(fit, "confusion")$label), 48)
  expect_identical(drawn(fit, "scores")$x, scores$value[scores$metric == "auc"])
  expect_identical(nrow(drawn(fit, "uncertainty")), 2L)
  expect_identical(nrow(drawn(fit, "presence")), 96L)
  expect_equal(drawn(fit, "calibration")$y, ow_get(fit, "calibration")$observed)
  expect_refusal(plot(fit, "pie"), "must be one of")
  expect_refusal(plot(fit, "roc", colour = "y"), "no setting 'colour'")
  expect_identical(summary(ow_model(fit))$feature, unname(c(sapply(make_layers(), rownames))))
})

test_that("the planted features come first, with the right direction", {
  fit <- ow_stability(shared_fit(), n_pairs = 1, verbose = FALSE)
  top <- head(ow_get(fit, "biomarkers"), 3)
  expect_match(top$feature, "[123]$")
  expect_identical(top$higher_in, factor(rep("case", 3), c("control", "unused", "case")))
  expect_false(anyNA(top$stability))
  expect_equal(drawn(fit, "biomarkers", n_features = 3)$x, top$importance)
  reasons <- ow_reasons(fit, lapply(make_layers(2), `[`, , 1, drop = FALSE), n_features = 2)
  expect_identical(reasons$sample, c("P01", "P01"))
})

test_that("a panel predicts from its own features", {
  fit <- ow_panel(shared_fit(), sizes = 2, folds = 2, verbose = FALSE)
  panel <- ow_model(fit, panel = TRUE)
  expect_setequal(unlist(panel$features), ow_get(fit, "panel")$feature)
  measured <- Map(`[`, make_layers(2)[names(panel$features)], panel$features, TRUE, drop = FALSE)
  expect_gt(mean(predict(panel, measured, type = "class") == status), 0.75)
  expect_identical(nrow(drawn(fit, "panel")), 1L)
})

test_that("attention and gene sets give their tables", {
  edges <- ow_get(ow_attention(shared_fit()), "attention", layer = "rna")
  expect_match(c(edges$source, edges$target), "^rna")
  nodes <- subset(ow_get(shared_fit(), "biomarkers"), layer == "rna")
  graph <- readLines(ow_write_graphml(edges, withr::local_tempfile(), nodes), warn = FALSE)
  expect_identical(sum(unlist(gregexpr("<edge ", graph)) > 0), nrow(edges))
  expect_match(graph, "importance", all = FALSE)
  sets <- list(planted = paste0("rna", 1:3), others = paste0("rna", 4:8), one = "rna1")
  fit <- ow_enrich(shared_fit(), sets, top = 3, min_size = 3)
  enriched <- ow_get(fit, "enrichment")
  expect_equal(drawn(fit, "enrichment")$x, -log10(enriched$q))
  expect_identical(enriched$gene_set, c("planted", "others"))
})

test_that("an ensemble follows an evaluation, and the report has both", {
  inner <- do.call(ow_estimator, c("teminet", quick))
  fit <- make_cohort(split = rep(c("train", "test"), c(32, 16))) |>
    ow_evaluate("y", models = c("ridge", "majority"), split = "split", verbose = FALSE) |>
    ow_ensemble("y", split = "split", teminet = inner, inner_folds = 2, verbose = FALSE)
  expect_identical(sum(predict(fit)$role == "test"), 16L)
  expect_setequal(summary(ow_result(fit, "evaluation"))$model, c("ridge", "majority"))
  page <- readLines(ow_report(fit, withr::local_tempfile(fileext = ".html")), warn = FALSE)
  expect_match(page, "ridge", all = FALSE)
  expect_refusal(ow_attribute(ow_result(fit, "evaluation")), "must come from")
})

test_that("models are compared on an external cohort", {
  models <- list(small = do.call(ow_estimator, c("teminet", quick)), guess = "majority")
  ids <- sprintf("E%02d", 1:48)
  layers <- lapply(make_layers(2), `colnames<-`, ids)
  external <- ow_cohort(layers, data.frame(sample = ids, y = status))
  scores <- ow_evaluate(make_cohort(), "y", models = models, test = external, verbose = FALSE)
  held_out <- ow_get(scores, "held_out")
  expect_identical(unique(held_out$model), c("small", "guess"))
  expect_equal(
    held_out$p_case[held_out$model == "small"],
    predict(quick_model(make_cohort()), external)$p_case
  )
})

test_that("studies give a row for each variant", {
  study <- function(...) ow_study(make_cohort(), "y", ..., seeds = 1, folds = 2, verbose = FALSE)
  layers <- study("layers", model = "ridge")
  expect_setequal(summary(layers)$variant, c("protein", "rna", "protein + rna"))
  expect_output(print(layers), "protein \\+ rna")
  expect_identical(nrow(drawn(layers)), 3L)
  expect_identical(drawn(study("masking", models = "ridge", shares = 0.5))$x, c(0.5, 0.5))
})

test_that("networks come back with their names", {
  cohort <- make_cohort() |>
    ow_scale() |>
    ow_coexpression(layer = "scaled") |>
    ow_patient_network(kernel = "affinity") |>
    ow_snf(n_neighbors = 10) |>
    ow_modules(method = "spectral", n_modules = 2) |>
    ow_centrality(columns = "degree")
  expect_identical(dimnames(ow_matrix(cohort, "snf")), list(patients, patients))
  samples <- ow_samples(cohort)
  expect_gt(abs(cor(samples$modules_spectral == "0", status == "case")), 0.8)
  expect_true(all(samples$centrality_degree > 0))
  expect_identical(nrow(drawn(cohort, "network", colour = "y")), 48L)
  expect_identical(nrow(drawn(cohort, "scale_free")), 2L)

  rna <- ow_matrix(ow_coexpression(cohort, power = 2, threshold = 0), "coexpression", "rna")
  expect_equal(rna + diag(8), ((1 + cor(t(make_layers()$rna))) / 2)^2, tolerance = 1e-6)
})

test_that("results go to colData and rowData, and do not stand in the way of another fit", {
  mae <- ow_annotate(make_mae(), shared_fit())
  expect_identical(mae$ow_teminet, predict(shared_fit())$prediction)
  expect_identical(mae$ow_teminet_p_case, predict(shared_fit())$p_case)
  markers <- ow_get(shared_fit(), "biomarkers")
  expect_identical(
    SummarizedExperiment::rowData(mae[["rna"]])$ow_teminet_importance,
    markers$importance[match(rownames(mae[["rna"]]), markers$feature)]
  )
  again <- ow_annotate(mae, quick_fit(mae, random_state = 1))
  expect_named(SummarizedExperiment::colData(again), names(SummarizedExperiment::colData(mae)))
  expect_false(identical(again$ow_teminet_p_case, mae$ow_teminet_p_case))
})
