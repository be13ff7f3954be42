skip_without_python()

blocks <- lapply(make_layers(), t)
ridge <- function(...) ow_evaluate(..., models = "ridge", verbose = FALSE)

test_that("blocks with patients in rows and a factor are taken, as mixOmics takes them", {
  expect_identical(ow_cohort(blocks)$patients, 48L)
  expect_identical(ow_cohort(blocks["rna"], patients_in = "rows")$patients, 48L)
  wanted <- summary(ridge(make_cohort(), "y", folds = 2))
  subtype <- factor(status)
  expect_identical(summary(found <- ridge(blocks, subtype, folds = 2)), wanted)
  expect_identical(found$result$target, "subtype")
  named <- rev(stats::setNames(subtype, patients))
  expect_identical(summary(ridge(blocks, named, folds = 2)), wanted)
  expect_identical(ridge(blocks$rna, subtype, folds = 2)$patients, 48L)
  expect_refusal(ridge(blocks, subtype[-1]), "47 values")
  blocks$rna <- blocks$rna[48:1, ]
  expect_refusal(ridge(blocks, subtype), "by position")
})

test_that("layers of the same genes keep their patients in columns", {
  rna <- make_layers()$rna
  expect_identical(ow_cohort(list(rna = rna[, 1:30], cnv = rna[, 20:48]))$patients, 48L)
})

test_that("the user's own folds are used", {
  fold <- rep(1:3, each = 16)
  held_out <- ow_get(ridge(blocks, status, folds = fold), "held_out")
  split <- ifelse(fold == 3, "test", "train")
  alone <- ow_get(suppressWarnings(ridge(blocks, status, split = split)), "held_out")
  expect_equal(held_out$p_case[fold == 3], alone$p_case, tolerance = 0.1)
  shuffled <- ow_get(ridge(blocks, status, folds = rep(1:3, 16)), "held_out")
  expect_false(identical(shuffled$p_case, held_out$p_case))
})

test_that("a cohort is indexed and subset, and leaves its results behind", {
  fit <- shared_fit()
  part <- fit[c("rna2", "rna1"), c("P03", "P01"), "rna"]
  expect_s3_class(part, "omicweft_cohort", exact = TRUE)
  expect_identical(ow_matrix(part, "X", "rna"), make_layers()$rna[1:2, c(3, 1)])
  expect_named(ow_samples(part), c("sample", "y"))
  expect_identical(ow_samples(subset(fit, y == "case"))$sample, patients[status == "case"])
  expect_identical(fit[, -(1:8)]$patients, 40L)
  expect_refusal(fit[, "Q1"], "no patient 'Q1'")
  expect_refusal(fit[, c(TRUE, FALSE)], "48 patients")
  expect_refusal(fit[1:3], "features, patients, layers")
  expect_output(utils::str(part), "h5mu")
})

test_that("probabilities keep the order of the levels, also in a model's file", {
  model <- ow_load(ow_save(shared_fit(), withr::local_tempfile()))
  expect_identical(colnames(predict(model, make_layers(2), "prob")), c("control", "case"))
  expect_identical(names(predict(model, blocks))[3:4], c("p_control", "p_case"))
  expect_identical(levels(predict(model, blocks, "class")), c("control", "unused", "case"))
})

test_that("F1 is named by its class", {
  scores <- ridge(make_cohort(), "y", folds = 2, positive = "case")
  expect_output(print(scores), "f1 of case")
  expect_identical(subset(summary(scores), metric %in% c("auc", "f1"))$class, c("case", NA))
})

test_that("a fit is tidied, glanced at and augmented", {
  fit <- shared_fit()
  markers <- ow_biomarkers(fit)
  expect_identical(tidy(fit)[c("term", "estimate")], data.frame(
    term = markers$feature, estimate = markers$effect
  ))
  expect_identical(glance(fit)$auc, subset(summary(fit), metric == "auc")$value)
  expect_identical(augment(fit)$.pred_case, predict(fit)$p_case)
  expect_identical(augment(fit)$y, ow_samples(fit)$y)
  expect_identical(augment(fit, make_layers(2))$.fitted, predict(fit, make_layers(2))$prediction)
  expect_refusal(coef(fit), "ow_panel")
  panel <- ow_panel(fit, sizes = 2)
  expect_identical(unname(coef(panel)), ow_get(panel, "panel")$weight)
})

test_that("biomarkers are looked up by class, layer and name", {
  fit <- quick_fit(make_cohort())
  expect_identical(unique(ow_biomarkers(fit, layer = "rna")$layer), "rna")
  effect <- function(class) ow_biomarkers(shared_fit(), class, symbol = "rna1")$effect
  expect_gt(effect("case"), effect("control"))
})

test_that("every model that can be trained is saved and predicts the same", {
  for (name in c("ensemble", "teminet", "psn")) {
    small <- if (name == "teminet") quick else list(inner_folds = 2)
    model <- do.call(ow_train, c(list(blocks, status, name), small))
    again <- ow_load(ow_save(model, withr::local_tempfile()))
    expect_identical(predict(again, make_layers(2)), predict(model, make_layers(2)))
  }
})

test_that("a fitted model in the place of a name or of the data is refused in one sentence", {
  model <- ow_model(shared_fit())
  for (models in list(model, shared_fit(), list(mine = model))) {
    expect_refusal(ow_evaluate(make_cohort(), "y", models = models), "^.{0,200}ow_validate\\(\\).$")
  }
  expect_refusal(ow_evaluate(model, "y"), "holds no patients")
})

test_that("three ordered classes keep their order in probabilities, weights and lookups", {
  grades <- c("mild", "fair", "bad")
  grade <- factor(grades[ifelse(status == "case", 3, rep(1:2, each = 2))], grades, ordered = TRUE)
  fit <- ow_ensemble(blocks, grade, folds = 2, inner_folds = 2, verbose = FALSE) |>
    ow_panel(sizes = 2, verbose = FALSE)
  expect_identical(colnames(predict(fit, blocks, "prob")), grades)
  expect_s3_class(predict(fit, type = "class"), "ordered")
  expect_identical(colnames(coef(fit)), grades)
  expect_gt(sum(coef(fit)[, "bad"]), sum(coef(fit)[, "mild"]))
  expect_identical(as.character(ow_biomarkers(fit, grade[1])$class[1]), "bad")
})
