test_that("loading the package starts nothing, and no usable Python gives one message", {
  outcome <- in_new_r(env = c(RETICULATE_PYTHON = file.path(tempdir(), "no-python")), function() {
    library(omicweft)
    list(
      started = reticulate::py_available(),
      error = tryCatch(ow_simulate(), condition = identity),
      available = ow_available(),
      variable = Sys.getenv("RETICULATE_USE_MANAGED_VENV")
    )
  })
  expect_false(outcome$started)
  expect_false(outcome$available)
  expect_identical(outcome$variable, Sys.getenv("RETICULATE_USE_MANAGED_VENV"))
  expect_s3_class(outcome$error, "omicweft_setup_error")
  expect_match(conditionMessage(outcome$error), "^[^\n]*no-python[^\n]*Sys.unsetenv\\([^\n]*$")
})

test_that("the source of the Python package is that of the R package", {
  clone <- withr::local_tempdir()
  file.create(file.path(clone, "pyproject.toml"))
  from <- function(type, url, ...) installed_from(list(RemoteType = type, RemoteUrl = url, ...))
  expect_identical(from("local", file.path(clone, "R")), clone)
  expect_identical(
    from("xgit", "git@example.org:a/b.git", RemoteSha = "f0"),
    "ssh://git@example.org/a/b.git@f0"
  )
  expect_null(installed_from(list()))
})

test_that("pip is given a clone or a git URL", {
  clone <- withr::local_tempdir()
  file.create(file.path(clone, "pyproject.toml"))
  expect_identical(pip_requirement(clone, "mofa"), paste0(normalizePath(clone), "[mofa]"))
  expect_identical(
    pip_requirement("https://example.org/omicweft.git", NULL),
    "omicweft @ git+https://example.org/omicweft.git"
  )
  expect_refusal(ow_install("--help"), "neither a clone")
  withr::local_envvar(WORKON_HOME = clone)
  expect_error(ow_install(clone, python = "no-python"), "3.14, which 'no-python' is not",
    class = "omicweft_setup_error"
  )
})

skip_without_python()

test_that("r-omicweft comes before a ./.venv without omicweft, which is named if it is alone", {
  skip_on_os("windows")
  python <- reticulate::py_config()$python
  skip_if_not(has_omicweft(dirname(dirname(python))), "Python is not in a virtual environment")
  folder <- withr::local_tempdir()
  run(python, c("-m", "venv", "--without-pip", file.path(folder, ".venv")), "no .venv")
  start <- function(...) {
    env <- c(RETICULATE_PYTHON = NA, VIRTUAL_ENV = NA, PYTHONPATH = NA, WORKON_HOME = folder, ...)
    withr::with_envvar(env, in_new_r(folder = folder, function(folder) {
      setwd(folder)
      tryCatch(omicweft:::bridge(make = FALSE), error = conditionMessage) |>
        list(failure = _, python = if (reticulate::py_available()) reticulate::py_config()$python)
    }))
  }
  alone <- start()
  expect_match(alone$failure, "the Python .*\\.venv/bin/python.*: run ow_install\\(")
  expect_null(alone$python)
  chosen <- start(RETICULATE_PYTHON_ENV = file.path(folder, ".venv"))
  expect_match(chosen$failure, "into = .*\\.venv")
  file.symlink(dirname(dirname(python)), file.path(folder, "r-omicweft"))
  expect_identical(normalizePath(dirname(start()$python)), normalizePath(dirname(python)))
})

test_that("R and Python give the same probabilities, and open each other's files", {
  folder <- withr::local_tempdir()
  own <- function(...) file.path(folder, ...)
  layers <- make_layers()
  write_cohort(own("cohort"), layers, make_sheet())
  fit <- quick_fit(make_cohort(), random_state = 7)
  ow_save(fit, own("r.omicweft"))

  expect_identical(run_python("same_fit.py", folder), 0L)
  theirs <- function(name) unname(as.matrix(utils::read.csv(own(name), header = FALSE)))

  new <- predict(fit, layers, type = "prob")
  expect_equal(unname(predict(fit, type = "prob")), theirs("held_out.csv"), tolerance = 1e-10)
  expect_equal(unname(new), theirs("by_r_model.csv"), tolerance = 1e-10)
  expect_equal(predict(ow_load(own("python.omicweft")), own("cohort"), type = "prob"), new)
  expect_equal(predict(ow_result(own("python.h5mu"), "teminet")), predict(fit))
})

test_that("a fit survives saveRDS into a new R process, and prints there without Python", {
  path <- withr::local_tempfile()
  saveRDS(shared_fit(), path)
  there <- in_new_r(path = path, layers = make_layers(2), function(path, layers) {
    library(omicweft)
    fit <- readRDS(path)
    list(
      printed = utils::capture.output(print(fit)),
      started = reticulate::py_available(),
      predicted = predict(fit, layers),
      markers = ow_get(fit, "biomarkers")
    )
  })
  expect_match(there$printed, "auc", all = FALSE)
  expect_false(there$started)
  expect_equal(there$predicted, predict(shared_fit(), make_layers(2)))
  expect_identical(there$markers, ow_get(shared_fit(), "biomarkers"))
})

test_that("a damaged model file is refused", {
  path <- withr::local_tempfile()
  writeBin(utils::head(ow_model(shared_fit())$bytes, 500), path)
  expect_refusal(ow_load(path), "not a whole omicweft model")
})

test_that("worker processes give the same model, and end with R", {
  train <- function(cohort, ...) {
    omicweft::ow_train(cohort, "y", "psn", classifier = "logistic", inner_folds = 2, ...)
  }
  environment(train) <- globalenv()
  there <- in_new_r(train = train, cohort = make_cohort(), function(train, cohort) {
    model <- train(cohort, n_jobs = 2)
    workers <- reticulate::import("multiprocessing")$active_children()
    list(model = model, workers = vapply(workers, function(worker) worker$pid, 0L))
  })
  expect_equal(predict(there$model, make_layers(2)), predict(train(make_cohort()), make_layers(2)))
  expect_length(there$workers, 2)
  # Signal 0 only asks whether a process is there.
  skip_on_os("windows")
  expect_false(any(tools::pskill(there$workers, 0L)))
})

test_that("nothing starts rpy2", {
  expect_identical(dim(ow_matrix(ow_coexpression(make_cohort()), "coexpression", "rna")), c(8L, 8L))
  expect_output(ow_doctor(), "WGCNA in Python")
  expect_refusal(ow_coexpression(make_cohort(), backend = "r"), "use backend 'python'")
  expect_false(reticulate::py_eval("'rpy2' in __import__('sys').modules"))
})
