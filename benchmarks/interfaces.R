# Every exported R function, with its peak memory. interfaces.py runs this, in a folder that holds
# cohort.h5mu with the columns outcome, split, age, days and died.
#   Rscript interfaces.R SHAPE [STEPS_REGEX] [JOBS]
# A step whose result a chosen one needs is run too, untimed.
library(omicweft)
arguments <- commandArgs(trailingOnly = TRUE)
if (!length(arguments)) stop("usage: interfaces.R SHAPE [STEPS_REGEX] [JOBS]")
arguments <- c(arguments, utils::tail(c("", "", "1"), 3 - length(arguments)))
shape <- arguments[1]
jobs <- as.integer(arguments[3])

held_out <- function(step, data, ...) {
  step(data, ..., split = "split", n_jobs = jobs, verbose = FALSE)
}
study <- function(data, name, ...) held_out(ow_study, data, "outcome", name, seeds = 1, ...)
draw <- function(...) print(plot(...))
first <- function(cohort) min(cohort$layers$layer)

# Each step's result is known to the others by the step's name.
steps <- alist(
  ow_cohort = ow_cohort("cohort.h5mu"),
  ow_samples = ow_samples(ow_cohort),
  ow_features = ow_features(ow_cohort, first(ow_cohort)),
  ow_matrix = sapply(ow_cohort$layers$layer, simplify = FALSE, function(layer) {
    ow_matrix(ow_cohort, "X", layer)
  }),
  ow_cohort.matrices = ow_cohort(ow_matrix, ow_samples),
  ow_simulate = ow_simulate(),
  ow_dataset = ow_dataset("miniacc"),
  subset = subset(ow_cohort, split == "test"),
  ow_check = ow_check(ow_cohort, "outcome"),
  ow_preprocessing = ow_preprocessing(),
  ow_estimator = ow_estimator("ensemble", preprocessing = ow_preprocessing, n_jobs = jobs),
  ow_train = ow_train(ow_cohort, "outcome", ow_estimator),
  predict = predict(ow_train, ow_cohort),
  ow_adapt = ow_adapt(ow_train, subset),
  ow_validate = ow_validate(subset, ow_train, verbose = FALSE),
  ow_report_patients = ow_report_patients(ow_train, subset[, 1:10], "patients"),
  ow_run = held_out(ow_run, ow_cohort, "outcome"),
  ow_save = ow_save(ow_train, "model.omicweft"),
  ow_load = ow_load(ow_save),
  ow_reasons = ow_reasons(ow_train, lapply(ow_matrix, function(x) {
    x[, colnames(x) %in% ow_samples$sample[1:10], drop = FALSE]
  })),
  ow_filter_features = ow_filter_features(ow_cohort),
  ow_select_features = ow_select_features(ow_cohort, "outcome"),
  ow_transform = ow_transform(ow_cohort),
  ow_impute = ow_impute(ow_cohort),
  ow_scale = ow_scale(ow_cohort),
  ow_coexpression = ow_coexpression(ow_select_features, mask_var = "selected"),
  ow_patient_network = ow_patient_network(ow_select_features, mask_var = "selected"),
  ow_snf = ow_snf(ow_patient_network),
  ow_centrality = ow_centrality(ow_snf),
  ow_modules = ow_modules(ow_snf),
  ow_ensemble = held_out(ow_ensemble, ow_cohort, "outcome"),
  ow_teminet = held_out(ow_teminet, ow_cohort, "outcome"),
  ow_psn = ow_attribute(held_out(ow_psn, ow_cohort, "outcome")),
  ow_evaluate = held_out(ow_evaluate, ow_cohort, outcome ~ age, permutations = 5),
  ow_attribute = ow_attribute(ow_ensemble),
  ow_stability = ow_stability(ow_attribute, n_jobs = jobs, verbose = FALSE),
  ow_panel = ow_panel(ow_attribute, n_jobs = jobs, verbose = FALSE),
  ow_attention = ow_attention(ow_teminet),
  ow_enrich = ow_enrich(ow_attribute, lapply(
    split(ow_features$feature, seq_len(nrow(ow_features)) %% 20), utils::head, 200
  )),
  ow_study.components = study(ow_cohort, "components"),
  ow_study.layers = study(ow_cohort, "layers", max_size = 1),
  ow_study.masking = study(ow_cohort, "masking"),
  ow_study.psn = study(ow_cohort, "psn"),
  regression = held_out(ow_ensemble, ow_cohort, age ~ outcome),
  survival = held_out(ow_ensemble, ow_cohort, Surv(days, died) ~ 1),
  ow_get = ow_get(ow_attribute, "biomarkers"),
  ow_biomarkers = ow_biomarkers(ow_attribute),
  tidy = tidy(ow_attribute),
  glance = glance(ow_ensemble),
  augment = augment(ow_ensemble),
  ow_model = ow_model(ow_ensemble),
  ow_result = ow_result(ow_attribute, "ensemble"),
  ow_annotate = ow_annotate(summarized, ow_attribute),
  summary = summary(ow_ensemble),
  print = utils::capture.output(print(ow_ensemble)),
  plot.roc = draw(ow_ensemble),
  plot.predicted = draw(regression),
  plot.kaplan_meier = draw(survival),
  plot.added_value = draw(regression, "added_value"),
  plot.biomarkers = draw(ow_attribute, "biomarkers"),
  plot.network = draw(ow_snf, "network"),
  ow_report = ow_report(ow_attribute, "report.html"),
  ow_write_graphml = ow_write_graphml(
    ow_get(ow_attention, "attention", layer = first(ow_cohort)), "edges.graphml"
  ),
  ow_write_h5mu = ow_write_h5mu(ow_attribute, "results.h5mu")
)
untimed <- alist(summarized = lapply(ow_matrix, SummarizedExperiment::SummarizedExperiment))
set_up <- c("ow_install", "ow_available", "ow_doctor", "ow_help")
stopifnot(
  "a step is not timed" =
    getNamespaceExports("omicweft") %in% c(sub("\\..*", "", names(steps)), set_up)
)

# R would sample nothing while a step runs, so another process does. The proportional size counts
# a matrix that workers share only once.
held <- function(pid, watcher = Sys.getpid()) {
  own <- ps::ps_handle(pid)
  others <- Filter(function(p) ps::ps_pid(p) != watcher, ps::ps_children(own, recursive = TRUE))
  sum(vapply(c(own, others), function(p) {
    sizes <- ps::ps_memory_full_info(p)
    sizes[[if ("pss" %in% names(sizes)) "pss" else "rss"]]
  }, 0))
}
samples <- tempfile()
watcher <- callr::r_bg(function(held, pid, samples) {
  repeat {
    try(cat(held(pid), "\n", file = samples, append = TRUE), silent = TRUE)
    Sys.sleep(0.25)
  }
}, list(held, Sys.getpid(), samples), supervise = TRUE)

results <- new.env()
result_of <- function(name) {
  if (!exists(name, results, inherits = FALSE)) {
    code <- c(steps, untimed)[[name]]
    assign(name, suppressWarnings(eval(code, inputs_of(name))), results)
  }
  results[[name]]
}

# The earlier results that a step names. The first argument of held_out() is a function.
inputs_of <- function(name) {
  code <- c(steps, untimed)[[name]]
  if (identical(code[[1]], quote(held_out))) code <- code[-2]
  earlier <- c(names(steps)[seq_len(match(name, names(steps), length(steps)) - 1)], names(untimed))
  sapply(setdiff(intersect(all.vars(code), earlier), name), result_of, simplify = FALSE)
}

grDevices::pdf(NULL)
# Python's side has its imports behind it too.
stopifnot(ow_available())
for (name in grep(arguments[2], names(steps), value = TRUE, perl = TRUE)) {
  outcome <- tryCatch({
    inputs_of(name)
    cat("", file = samples)
    seconds <- system.time(result_of(name))[["elapsed"]]
    peak <- max(scan(samples, quiet = TRUE), held(Sys.getpid(), watcher$get_pid()))
    sprintf("%9.2f s%7.2f GiB", seconds, peak / 2^30)
  }, omicweft_input_error = function(refusal) paste(" refused:", conditionMessage(refusal)))
  cat(sprintf("%-9s%-7s%-28s%s\n", shape, "r", name, outcome))
}
invisible(watcher$kill())
