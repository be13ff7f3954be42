skip_without_python()

test_that("5 is as good as 5L, and one value as good as a vector", {
  evaluate <- function(...) summary(ow_evaluate(make_cohort(), "y", verbose = FALSE, ...))
  expect_identical(
    evaluate(folds = 5, random_state = 3, models = "ridge"),
    evaluate(folds = 5L, random_state = 3L, models = list("ridge"))
  )
  expect_identical(
    predict(quick_model(make_cohort(), heads = 2, channels = 3), make_layers(2)),
    predict(quick_model(make_cohort(), heads = list(2L), channels = list(3L)), make_layers(2))
  )
  expect_refusal(evaluate(folds = 2.5), "whole number")
})

test_that("settings by layer bind by name", {
  model <- quick_model(make_cohort(), preprocessing = ow_preprocessing(use = c(protein = FALSE)))
  expect_named(model$features, "rna")
  expect_refusal(quick_model(make_cohort(), n_features = c(dna = 3)), "names the layer 'dna'")
})

test_that("wrong settings are refused", {
  cohort <- make_cohort()
  expect_refusal(ow_teminet(cohort, "y", epoch = 3), "no setting 'epoch'")
  expect_refusal(ow_train(cohort, "y", "psn", depth = 3), "not 'depth'")
  expect_refusal(ow_train(cohort, "y", "ridge"), "evaluation only")
  expect_refusal(ow_snf(cohort, k = 3), "its settings are 'n_neighbors'")
  expect_refusal(ow_teminet(cohort, "y", 5), "a name of its own")
  expect_refusal(ow_teminet(cohort, "y", folds = NA), "cannot be NA")
})

test_that("Python's warnings are R's, each time", {
  lacking <- make_layers(2)
  lacking$rna <- lacking$rna[-8, ]
  fit <- shared_fit()
  expect_warning(predict(fit, lacking), "'rna'", class = "omicweft_warning")
  expect_warning(predict(fit, lacking), "'rna'", class = "omicweft_warning")
})

test_that("progress shows in R, unless it is turned off", {
  progress <- function(...) {
    utils::capture.output(type = "message", {
      scores <- ow_evaluate(make_cohort(), "y", models = "majority", folds = 2, ...)
    })
  }
  expect_match(progress(), "Training: 100%", all = FALSE)
  expect_length(progress(verbose = FALSE), 0)
})

test_that("the help shows Python's defaults", {
  expect_output(ow_help("tl.evaluate"), "folds=5.*Score several models")
  expect_output(ow_help("ow_teminet"), "folds=5.*own settings.*epochs=")
  expect_output(ow_help("ow_panel"), "^tl.panel")
  expect_refusal(ow_help("ow_forest"), "no help on 'ow_forest'")
})

test_that("a refusal names R's functions, and leaves the user's names alone", {
  expect_refusal(ow_modules(make_cohort()), "ow_patient_network\\(\\), then ow_snf\\(\\)\\.$")
  expect_refusal(ow_teminet(make_cohort(), "my tl.psn"), "column 'my tl.psn'")
})

test_that("a misspelt newdata is refused, not taken for the training patients", {
  expect_refusal(predict(shared_fit(), new_data = make_layers(2)), "only `newdata`")
})

test_that("an ensemble takes its learners by name", {
  learners <- list(linear = "Ridge", small = do.call(ow_estimator, c("teminet", quick)))
  model <- ow_train(make_cohort(), "y", learners = learners, inner_folds = 2)
  expect_match(model$methods, "ridge.*TEMINET", all = FALSE)
  expect_refusal(ow_train(make_cohort(), "y", learners = list("Ridge")), "Name each")
})

test_that("a refusal spells a reader's option as R takes it", {
  layers <- make_layers()
  layers$rna <- layers$rna[, c(1:48, 7)]
  expect_refusal(ow_cohort(layers), "ow_cohort\\(replicates = ")
})
