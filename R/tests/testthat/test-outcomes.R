skip_without_python()
skip_if_not_installed("survival")

# Cases die sooner, and have larger tumours. Some times are tied, and each covariate has a gap.
sheet <- withr::with_seed(3, make_sheet(
  days = 10 * ceiling(stats::rexp(48, ifelse(status == "case", 1 / 8, 1 / 60))),
  died = stats::rbinom(48, 1, 0.8),
  size = round(stats::rnorm(48, ifelse(status == "case", 9, 5)), 2),
  age = c(NA, sample(40:80, 47, TRUE)),
  stage = factor(c("I", NA, ifelse(status[-(1:2)] == "case", "III", c("I", "II", "III")))),
  smoker = c(TRUE, FALSE, NA, stats::runif(45) < 0.5),
  site = c(sample(c("left", "right"), 47, TRUE), NA)
))[-1]
cohort <- ow_cohort(make_layers(), sheet)
os <- survival::Surv(sheet$days, sheet$died)

fit_of <- function(...) do.call(ow_teminet, c(list(cohort, ..., folds = 2, verbose = FALSE), quick))
ridge <- function(data, ...) ow_evaluate(data, ..., models = "ridge", folds = 2, verbose = FALSE)
risks <- function(...) ow_get(ridge(...), "held_out")$risk
survival_fit <- fit_of(Surv(days, died) ~ age + stage + smoker + site, times = c(100, 300))
number_fit <- fit_of("size", covariates = "age")

test_that("R and Python give the same risks, survival and intervals", {
  folder <- withr::local_tempdir()
  write_cohort(file.path(folder, "cohort"), make_layers(), sheet)
  expect_identical(run_python("same_outcomes.py", folder), 0L)
  theirs <- function(name, ...) utils::read.csv(file.path(folder, name), check.names = FALSE, ...)
  ours <- transform(predict(survival_fit), prediction = as.character(prediction))
  expect_equal(ours, theirs("survival.csv"), tolerance = 1e-10)
  expect_equal(predict(number_fit), theirs("regression.csv"), tolerance = 1e-10)
  expect_equal(
    unname(predict(survival_fit, cohort, "survival", times = c(50, 200))),
    unname(as.matrix(theirs("new.csv", row.names = 1))),
    tolerance = 1e-10
  )
})

test_that("the concordance and the curves are those of the survival package", {
  risk <- predict(survival_fit, type = "risk")
  expect_named(risk, patients)
  reported <- subset(summary(survival_fit), metric == "concordance")$value
  expect_equal(reported, survival::concordance(os ~ risk, reverse = TRUE)$concordance)
  expect_gt(reported, 0.6)

  group <- predict(survival_fit, type = "class")
  expect_identical(levels(group), c("low risk", "high risk"))
  theirs <- survival::survfit(os[group == "high risk"] ~ 1)
  path <- subset(drawn(survival_fit), group == 2)
  expect_equal(path$x, rep(c(0, theirs$time), each = 2))
  expect_equal(path$y[c(FALSE, TRUE)], c(1, theirs$surv))
  counts <- subset(ggplot2::layer_data(plot(survival_fit), 4), group == 2)
  expect_equal(counts$label, summary(theirs, counts$x, extend = TRUE)$n.risk)
})

test_that("every way to give survival means the same", {
  wanted <- risks(cohort, "died", time = "days")
  expect_identical(risks(cohort, os), wanted)
  expect_identical(risks(make_layers(), os), wanted)
  expect_identical(risks(cohort, stats::setNames(os, patients)[48:1]), wanted)
  worded <- ow_cohort(make_layers(), transform(sheet, died = c("well", "gone")[died + 1]))
  expect_identical(risks(worded, Surv(days, died == "gone") ~ 1), wanted)
  expect_identical(risks(worded, "died", time = "days", event = "gone"), wanted)
  expect_refusal(risks(worded, "died", time = "days"), "name the value that means the event")
  mae <- make_mae(sheet = make_sheet()[0])
  expect_identical(risks(mae, os), wanted)
  mae$os <- os
  expect_identical(risks(mae, "os"), wanted)
  expect_identical(risks(mae, os ~ 1), wanted)
})

test_that("a Surv object that cannot be used is refused", {
  sheet$left <- survival::Surv(sheet$days, sheet$died, type = "left")
  expect_refusal(ridge(ow_cohort(make_layers(), sheet), "left"), "type 'left'")
  expect_refusal(ridge(cohort, os[-1]), "47 values, which cannot be matched")
  expect_refusal(ridge(cohort, stats::setNames(os, 1:48)), "patients' IDs")
  expect_refusal(ridge(cohort, os, time = "days"), "drop 'time'")
  expect_refusal(ridge(cohort, os, test = cohort), "a column that both have")
  shuffled <- make_layers()
  shuffled$rna <- shuffled$rna[, 48:1]
  expect_refusal(ridge(shuffled, os), "by position")
  expect_refusal(ridge(cohort, "died", task = "survival"), "`time`")
})

test_that("one covariate is as good as a vector, and none as NULL", {
  gain <- function(...) ow_get(ridge(cohort, ...), "added_value")
  expect_identical(gain("size", covariates = "stage"), gain("size", covariates = list("stage")))
  expect_identical(gain("size", covariates = "stage"), gain(size ~ stage))
  expect_identical(risks(cohort, os, covariates = NULL), risks(cohort, os))
  expect_identical(ow_get(number_fit, "covariates")$covariate, "age")
  expect_setequal(ow_model(survival_fit)$covariates, c("age", "stage", "smoker", "site"))
})

test_that("predictions take the form that is asked for", {
  table <- predict(survival_fit)
  expect_identical(
    predict(survival_fit, type = "survival", times = 300),
    matrix(table$survival_300, dimnames = list(patients, "300"))
  )
  expect_refusal(predict(survival_fit, times = 200), "100, 300 only")
  expect_identical(
    predict(survival_fit, cohort, times = c(300, 100)), predict(survival_fit, cohort)
  )
  expect_true(all(is.na(predict(survival_fit, cohort, "survival", times = 1e6))))
  expect_refusal(predict(survival_fit, type = "prob"), "For survival.*'risk'")
  expect_refusal(predict(number_fit, times = 1), "survival model")
  value <- predict(number_fit, type = "value")
  interval <- predict(number_fit, type = "interval")
  expect_gt(cor(value, sheet$size), 0.6)
  expect_true(all(interval[, "low"] < value & value < interval[, "high"]))
})

test_that("new patients' covariates come from their colData", {
  small <- do.call(ow_estimator, c("teminet", quick))
  model <- ow_train(cohort, Surv(days, died) ~ stage, small, times = 90)
  expect_output(print(model), "survival, at the times 90.*Covariates: stage")
  mae <- make_mae(sheet = make_sheet()[0])
  expect_warning(without <- predict(model, mae, "risk"), "covariate 'stage'")
  mae$stage <- sheet$stage
  expect_equal(predict(model, mae, "risk"), predict(model, cohort, "risk"))
  expect_gt(max(abs(predict(model, mae, "risk") - without)), 0.01)
  expect_equal(predict(ow_load(ow_save(model, withr::local_tempfile())), mae), predict(model, mae))
})

test_that("each task prints and plots its own metric, and refuses another's plot", {
  expect_output(print(survival_fit), "survival.*concordance_uno.*gain from omics")
  expect_output(print(number_fit), "regression.*rmse")
  expect_identical(drawn(number_fit, "scores")$x, subset(summary(number_fit), metric == "r2")$value)
  expect_equal(drawn(number_fit)[c("x", "y")], data.frame(
    x = sheet$size, y = predict(number_fit)$prediction
  ))
  added <- subset(ow_get(survival_fit, "added_value"), metric == "concordance")
  shown <- added[match(c("clinical", "omics", "both", "gain from omics"), added$inputs), ]
  expect_equal(drawn(survival_fit, "added_value")$ymin, shown$low)
  expect_equal(drawn(survival_fit, "calibration")$y, ow_get(survival_fit, "calibration")$observed)
  expect_identical(nrow(drawn(survival_fit, "uncertainty")), 2L)
  expect_refusal(plot(survival_fit, "roc"), "for classification.*use 'kaplan_meier'")
  expect_refusal(plot(number_fit, "calibration"), "use 'predicted'")
  expect_refusal(plot(ridge(cohort, os), "added_value"), "`covariates`")
})

test_that("each task's results go to colData, the report and an RDS file", {
  mae <- ow_annotate(make_mae(sheet = make_sheet()[0]), survival_fit)
  expect_identical(mae$ow_teminet, predict(survival_fit)$prediction)
  expect_identical(mae$ow_teminet_risk, predict(survival_fit)$risk)
  expect_identical(mae$ow_teminet_survival_300, predict(survival_fit)$survival_300)
  mae <- ow_annotate(make_mae(sheet = make_sheet()[0]), number_fit)
  expect_identical(mae$ow_teminet, predict(number_fit)$prediction)
  expect_identical(mae$ow_teminet_high, predict(number_fit)$high)
  for (fit in list(fit_of(os, covariates = "stage"), number_fit)) {
    path <- withr::local_tempfile()
    saveRDS(ow_attribute(fit), path)
    again <- readRDS(path)
    expect_identical(predict(again, cohort), predict(fit, cohort))
    top <- utils::head(ow_get(again, "biomarkers"), 2)
    expect_match(as.character(top$higher_in), "^high")
    expect_equal(drawn(again, "biomarkers", n_features = 2)$x, top$importance)
    page <- readLines(ow_report(again, path), warn = FALSE)
    expect_match(page, "Clinical covariates", all = FALSE)
  }
})

test_that("the PSN, the studies and the selection take these targets", {
  fit <- ow_psn(cohort, size ~ stage, folds = 2, inner_folds = 2, verbose = FALSE)
  expect_gt(cor(predict(fit, type = "value"), sheet$size), 0.5)
  study <- ow_study(cohort, os, "layers", model = "ridge", seeds = 1, folds = 2, verbose = FALSE)
  expect_identical(drawn(study)$x, subset(summary(study), metric == "concordance")$mean)
  selected <- function(...) {
    marked <- ow_select_features(cohort, ..., n_features = 3, max_features = 3)
    subset(ow_features(marked, "rna"), selected)$feature
  }
  expect_identical(selected("size", task = "regression"), paste0("rna", 1:3))
  expect_warning(marked <- selected(Surv(days, died) ~ age), "without regard to the covariates")
  expect_identical(marked, selected(os))
})

test_that("a difftime is a number", {
  sheet$waited <- as.difftime(sheet$days, units = "days")
  timed <- ow_cohort(make_layers(), sheet)
  expect_equal(ow_samples(timed)$waited, sheet$days)
  expect_identical(ridge(timed, "waited")$result$task, "regression")
  expect_identical(risks(timed, Surv(waited, died) ~ 1), risks(cohort, os))
})

test_that("late entry and competing events come as the survival package writes them", {
  sheet$start <- sheet$days / 3
  sheet$state <- ifelse(sheet$died == 1, rep(c(1, 1, 2), 16), 0)
  late <- ow_cohort(make_layers(), sheet)
  wanted <- risks(late, "died", time = "days", entry = "start")
  expect_false(identical(wanted, risks(cohort, os)))
  expect_identical(risks(late, Surv(start, days, died) ~ 1), wanted)
  expect_identical(risks(late, survival::Surv(sheet$start, sheet$days, sheet$died)), wanted)
  states <- survival::Surv(sheet$days, factor(sheet$state, 0:2, c("none", "relapse", "death")))
  expect_identical(
    risks(late, states, event = "relapse"), risks(late, "state", time = "days", event = 1)
  )
})
