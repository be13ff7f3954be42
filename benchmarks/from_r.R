# A fit from R against the same fit from Python.
#   RETICULATE_PYTHON=.venv/bin/python Rscript benchmarks/from_r.R FOLDER TARGET [RUNS]
# FOLDER has a table for each layer and samples.csv. If that has a `split` column, only the
# training rows are used. Each run is a new process, timed from data in memory to the default model
# with its cross-validation. Both sides pay for their imports, and R for starting Python.
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) < 2) stop("usage: from_r.R FOLDER TARGET [RUNS]")
n_runs <- if (length(arguments) > 2) as.integer(arguments[3]) else 3
target <- arguments[2]

cohort <- omicweft::ow_cohort(arguments[1])
sheet <- omicweft::ow_samples(cohort)
if (!is.null(sheet[["split"]])) sheet <- sheet[sheet$split %in% "train", ]
layers <- sapply(cohort$layers$layer, simplify = FALSE, function(name) {
  values <- omicweft::ow_matrix(cohort, "X", name)
  values[, colnames(values) %in% sheet$sample]
})
file <- omicweft::ow_write_h5mu(omicweft::ow_cohort(layers, sheet), tempfile(fileext = ".h5mu"))

in_r <- function(layers, sheet, target) {
  loadNamespace("omicweft")
  seconds <- system.time({
    fit <- omicweft::ow_ensemble(omicweft::ow_cohort(layers, sheet), target, verbose = FALSE)
  })
  cpu <- sum(seconds[c("user.self", "sys.self", "user.child", "sys.child")])
  c(seconds[["elapsed"]], cpu, sum(stats::predict(fit)$uncertainty))
}

# Reading the file is not timed, but importing what reads it is.
in_python <- "
import sys, time
import numpy as np
clock = lambda: np.array([time.perf_counter(), time.process_time()])
start = clock()
import omicweft as ow
read = ow.read
reading = clock()
data = read(sys.argv[1])
start += clock() - reading
ow.tl.ensemble(data, sys.argv[2], verbose=False)
print(*clock() - start, ow.get.predictions(data)['uncertainty'].sum(), sep=chr(10))
"

runs <- replicate(n_runs, {
  printed <- system2(
    reticulate::py_config()$python, shQuote(c("-W", "ignore", "-c", in_python, file, target)),
    stdout = TRUE, env = omicweft:::own_libraries()
  )
  c(as.numeric(printed), callr::r(in_r, list(layers, sheet, target)))
})
stopifnot("R and Python disagree" = max(abs(runs[3, ] - runs[6, ])) < 1e-6)
cat(sprintf("%d patients, median of %d; the same predictions\n", nrow(sheet), n_runs))
seconds <- matrix(apply(runs[-c(3, 6), , drop = FALSE], 1, stats::median), 2)
cat(sprintf(
  "%s: Python %.1f s, R %.1f s (%+.1f s, %+.0f%%)\n", c("wall", "CPU"), seconds[, 1], seconds[, 2],
  seconds[, 2] - seconds[, 1], 100 * (seconds[, 2] / seconds[, 1] - 1)
), sep = "")
