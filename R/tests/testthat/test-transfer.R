skip_without_python()

# Another lab, whose values are on another scale.
ids <- sprintf("E%02d", 1:48)
moved <- lapply(make_layers(2), function(values) `colnames<-`(3 * values + 20, ids))
sites <- data.frame(y = status, site = rep(c("north", "south"), each = 24), row.names = ids)
external <- ow_cohort(moved, sites)

test_that("a moved cohort is refused, naming ow_adapt(), which mends it", {
  expect_refusal(predict(shared_fit(), moved), "ow_adapt\\(\\)")
  expect_contains(as.character(ow_check(moved, shared_fit())$level), "serious")
  local <- ow_adapt(shared_fit(), moved)
  expect_gt(mean(predict(local, moved, "class") == status), 0.8)
  expect_identical(levels(predict(local, moved, "class")), c("control", "unused", "case"))
  expect_output(print(local), "taken_as")
  expect_identical(ow_adapt(moved, ow_model(shared_fit()))$adaptation, local$adaptation)
  gained <- function(...) suppressWarnings(ow_adapt(shared_fit(), ...))$recalibration
  expect_contains(gained(external, "y")$metric, "log_loss")
  expect_identical(gained(moved, status), gained(external, "y"))
})

test_that("a validation is printed, plotted and reported", {
  out <- withr::local_tempdir()
  expect_output(scores <- ow_validate(external, shared_fit(), out = out, by = "site"), "adapted")
  expect_contains(list.files(out), c("report.html", "metrics.csv", "subgroups.csv"))
  expect_identical(glance(scores)$model, c("frozen", "adapted"))
  levels <- subset(ow_get(scores, "subgroups"), metric == "auc" & model == "adapted")
  expect_identical(drawn(scores, "forest", model = "adapted")$x, levels$value)
  expect_setequal(drawn(scores, "decision_curve")$y, ow_get(scores, "decision_curve")$net_benefit)
  page <- readLines(ow_report(scores, file.path(out, "own.html")), warn = FALSE)
  expect_match(page, "adapted", all = FALSE)
  pages <- ow_report_patients(shared_fit(), make_cohort()[, 1:2], file.path(out, "patients"))
  expect_identical(file.exists(pages), c(TRUE, TRUE))
})

test_that("R and Python agree on each new verb, and use each other's adapted models", {
  folder <- withr::local_tempdir()
  own <- function(...) file.path(folder, ...)
  sheet <- make_sheet(site = sites$site)
  write_cohort(own("cohort"), make_layers(), sheet)
  write_cohort(own("external"), moved, sites)
  fit <- ow_run(ow_cohort(make_layers(), sheet), "y", own("out"),
    models = c("ensemble", "ridge"), batch = "site", folds = 2, inner_folds = 2, stability = 1,
    n_jobs = 1, verbose = FALSE
  )
  expect_contains(list.files(own("out")), c("report.html", "model.omicweft", "checks.csv"))
  ow_save(ow_adapt(fit, external), own("r.omicweft"))

  expect_identical(run_python("same_verbs.py", folder), 0L)
  expect_same <- function(ours, name) {
    theirs <- utils::read.csv(own(paste0(name, ".csv")), check.names = FALSE)
    numbers <- names(Filter(is.double, theirs))
    expect_equal(ours[numbers], theirs[numbers], tolerance = 1e-8, ignore_attr = TRUE)
    expect_identical(nrow(ours), nrow(theirs))
  }
  expect_same(summary(ow_result(fit, "evaluation")), "metrics")
  expect_same(predict(fit), "predictions")
  expect_same(ow_biomarkers(fit), "biomarkers")
  expect_same(ow_get(ow_result(fit, "evaluation"), "subgroups"), "subgroups")
  expect_same(ow_get(ow_panel(fit), "panel"), "panel")
  expect_same(summary(ow_validate(external, fit, verbose = FALSE)), "validation")
  expect_same(predict(ow_load(own("python.omicweft")), external), "by_r_model")
  expect_same(predict(ow_load(own("r.omicweft")), external), "by_r_model")
  findings <- utils::read.csv(own("checks.csv"))$finding
  expect_identical(ow_check(own("cohort"), "y")$finding, findings)
})
