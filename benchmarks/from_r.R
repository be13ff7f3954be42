# A fit from R against the same fit from Python.
#   RETICULATE_PYTHON=.venv/bin/python Rscript benchmarks/from_r.R FOLDER TARGET [MODEL] [RUNS]
# FOLDER has a table for each layer and samples.csv. If that has a `split` column, only the
# training rows are used. Each run is a new process, timed from data in memory to the fitted
# model, so both sides pay for importing torch, and R for starting Python.
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 2) stop("usage: from_r.R FOLDER TARGET [MODEL] [RUNS]")
arguments <- c(arguments, utils::tail(c("", "", "ensemble", "3"), 4 - length(arguments)))
target <- arguments[2]
model <- match.arg(arguments[3], c("ensemble", "teminet", "psn"))

cohort <- omicweft::ow_cohort(arguments[1])
sheet <- omicweft::ow_samples(cohort)
if (!is.null(sheet[["split"]])) sheet <- sheet[sheet$split %in% "train", ]
layers <- sapply(cohort$layers$layer, simplify = FALSE, function(name) {
  values <- omicweft::ow_matrix(cohort, "X", name)
  values[, colnames(values) %in% sheet$sample]
})
file <- omicweft::ow_write_h5mu(omicweft::ow_cohort(layers, sheet), tempfile(fileext = ".h5mu"))

in_r <- function(layers, sheet, target, model) {
  seconds <- system.time({
    cohort <- omicweft::ow_cohort(layers, sheet)
    fit <- omicweft::ow_train(cohort, target, model)
  })
  c(seconds[["elapsed"]], sum(stats::predict(fit, cohort, type = "prob")^2))
}

# R has loaded no Python library when its clock starts, so Python's clock includes its imports.
in_python <- "
import sys, time
start = time.perf_counter()
import omicweft as ow
file, target, model = sys.argv[1:]
read = ow.read
reading = time.perf_counter()
data = read(file)
start += time.perf_counter() - reading
make = {name.lower(): getattr(ow.models, name) for name in ow.models.__all__}[model]
fit = make(backend='python').fit(data, target)
print(time.perf_counter() - start)
print((fit.predict_proba(data) ** 2).sum())
"

runs <- replicate(as.integer(arguments[4]), {
  printed <- system2(
    reticulate::py_config()$python, shQuote(c("-c", in_python, file, target, model)),
    stdout = TRUE, env = omicweft:::own_libraries()
  )
  c(as.numeric(printed), callr::r(in_r, list(layers, sheet, target, model)))
})
stopifnot("R and Python disagree" = max(abs(runs[2, ] - runs[4, ])) < 1e-6)
seconds <- apply(runs[c(1, 3), , drop = FALSE], 1, stats::median)
cat(sprintf(
  "%s, %d patients, median of %d: Python %.1f s, R %.1f s (%+.1f%%); the same probabilities\n",
  model, nrow(sheet), ncol(runs), seconds[1], seconds[2], 100 * (seconds[2] / seconds[1] - 1)
))
