# With OMICWEFT_REQUIRE_PYTHON set, as in CI, a missing Python fails the tests that need it.
skip_without_python <- function() {
  if (!nzchar(Sys.getenv("OMICWEFT_REQUIRE_PYTHON"))) {
    testthat::skip_if_not(ow_available(), "the Python package omicweft is not set up")
  }
}

patients <- sprintf("P%02d", 1:48)
status <- rep(c("case", "control"), 24)

# Two layers with features in rows. The first three features are higher in cases.
make_layers <- function(seed = 1) {
  withr::local_seed(seed)
  lapply(c(protein = "protein", rna = "rna"), function(name) {
    values <- matrix(stats::rnorm(8 * 48), 8, dimnames = list(paste0(name, 1:8), patients))
    values[1:3, status == "case"] <- values[1:3, status == "case"] + 2
    values
  })
}

make_sheet <- function(y = status, ...) {
  data.frame(y = y, ..., row.names = patients)
}

make_cohort <- function(...) {
  ow_cohort(make_layers(), make_sheet(...))
}

# Its assays' column names are not the patients' IDs, and come in other orders.
make_mae <- function(layers = make_layers(), sheet = make_sheet()) {
  testthat::skip_if_not_installed("MultiAssayExperiment")
  layers$rna <- layers$rna[, rev(colnames(layers$rna))]
  maps <- lapply(layers, function(x) {
    data.frame(primary = colnames(x), colname = paste0("tube", seq_len(ncol(x))))
  })
  for (name in names(layers)) colnames(layers[[name]]) <- maps[[name]]$colname
  layers$rna <- SummarizedExperiment::SummarizedExperiment(list(values = layers$rna))
  MultiAssayExperiment::MultiAssayExperiment(
    layers, sheet, MultiAssayExperiment::listToMap(maps)
  )
}

quick <- list(epochs = 10, hidden = 8, learning_rate = 0.02, inner_folds = 2)

quick_fit <- function(data, ...) {
  do.call(ow_teminet, c(list(data, "y", folds = 2, verbose = FALSE, ...), quick))
}

quick_model <- function(data, ...) {
  do.call(ow_train, c(list(data, "y", "teminet", ...), quick))
}

# Made once, and shared by the tests. Its target has an unused level, and no alphabetical order.
shared_fit <- local({
  fit <- NULL
  function() {
    if (is.null(fit)) {
      fit <<- ow_attribute(quick_fit(make_cohort(factor(status, c("control", "unused", "case")))))
    }
    fit
  }
})

expect_refusal <- function(code, pattern) {
  testthat::expect_error(code, pattern, class = "omicweft_input_error")
}

# Runs `code` in a new R process that has the installed package.
in_new_r <- function(code, ..., env = character()) {
  environment(code) <- globalenv()
  callr::r(code, list(...), env = c(callr::rcmd_safe_env(), env))
}

# The data that a plot's last layer draws.
drawn <- function(...) {
  picture <- plot(...)
  ggplot2::layer_data(picture, length(picture$layers))
}

# A folder of tables with the exact values, for a Python that R has no part in.
write_cohort <- function(folder, layers, sheet) {
  dir.create(folder)
  for (name in names(layers)) {
    exact <- array(sprintf("%.17g", layers[[name]]), dim(layers[[name]]), dimnames(layers[[name]]))
    utils::write.csv(exact, file.path(folder, paste0(name, ".csv")), quote = FALSE)
  }
  utils::write.csv(sheet, file.path(folder, "samples.csv"))
}

run_python <- function(script, ...) {
  arguments <- shQuote(c(testthat::test_path(script), ...))
  system2(reticulate::py_config()$python, arguments, env = own_libraries())
}
