# A fit from R against the same fit from Python.
#   RETICULATE_PYTHON=.venv/bin/python Rscript benchmarks/from_r.R FOLDER TARGET [MODEL] [RUNS]
# FOLDER has a table for each layer and samples.csv. If that has a `split` column, only the
# training rows are used. Each run is a new process, timed from data in memory to the finished
# cross-validated fit, so both sides pay for importing torch, and R for starting Python.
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
  fit <- getExportedValue("omicweft", paste0("ow_", model))
  seconds <- system.time({
    scores <- summary(fit(omicweft::ow_cohort(layers, sheet), target, verbose = FALSE))
  })
  c(seconds[["elapsed"]], scores$value[scores$metric == "log_loss"])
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
getattr(ow.tl, model)(data, target, backend='python', verbose=False)
print(time.perf_counter() - start)
print(ow.get.metrics(data, model).set_index('metric').loc['log_loss', 'value'])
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
  "%s, %d patients, median of %d: Python %.1f s, R %.1f s (%+.1f%%); the same log loss\n",
  model, nrow(sheet), ncol(runs), seconds[1], seconds[2], 100 * (seconds[2] / seconds[1] - 1)
))
