#' A cohort: layers joined by patient ID
#'
#' Every function that takes `data` converts it like this by itself. Call `ow_cohort()` to add a
#' sample sheet, to choose assays, or to check the data first. Patients may lack layers.
#'
#' A cohort, like every result, is an ordinary R value that survives [saveRDS()]. Each step
#' returns a new one, which holds the data and all results so far.
#'
#' @param data One of:
#'   * a `MultiAssayExperiment`, which is joined through its sample map;
#'   * a named list of matrices or `SummarizedExperiment`s, with features in rows and patient IDs
#'     as column names, or one such layer;
#'   * the path of an `.h5mu` file, a workbook, or a folder of tables;
#'   * a cohort or a result.
#' @param samples A data frame with the patient IDs as row names, or in a column `sample`; with a
#'   path as `data`, the path of a table. By default, the `colData`.
#' @param assays Assay names by layer, such as `c(rna = "counts")`. By default, each first assay.
#' @param ... For `ow_simulate()`, the settings of `datasets.simulate`; see [ow_help()].
#' @return An `omicweft_cohort`. That of `ow_simulate()` has its target in the column `outcome`;
#'   with `task = "survival"`, the times are in `time`.
#' @examplesIf ow_available()
#' rna <- matrix(rnorm(40), 4, dimnames = list(paste0("gene", 1:4), paste0("P", 1:10)))
#' sheet <- data.frame(sample = colnames(rna), status = c("case", "control"))
#' ow_cohort(list(rna = rna, protein = rna[1:2, 1:7]), sheet)
#' ow_simulate(n_patients = 40, n_features = 20)
#' @export
ow_cohort <- function(data, samples = NULL, assays = NULL) {
  new_cohort(ask("cohort", data = source_of(data, samples, assays)))
}

#' @rdname ow_cohort
#' @export
ow_simulate <- function(...) {
  new_cohort(ask("simulate", settings = settings(...)))
}

new_cohort <- function(packed) {
  kind <- if (!is.null(packed$result)) paste0("omicweft_", c(packed$result$kind, "result"))
  structure(packed, class = c(kind, "omicweft_cohort"))
}

# What Python needs to open `data`.
source_of <- function(data, samples = NULL, assays = NULL) {
  if (inherits(data, "omicweft_cohort")) {
    if (length(samples) || length(assays)) {
      abort("A cohort has its sample sheet and assays already: start from the original data.")
    }
    return(list(h5mu = data$h5mu, text = as.list(data$text)))
  }
  if (is.character(data) && !is.matrix(data)) {
    return(list(path = check_path(data), samples = if (length(samples)) check_path(samples)))
  }
  if (methods::is(data, "MultiAssayExperiment")) {
    if (is.null(samples)) samples <- sheet_of(data)
    return(layers_source(mapped_layers(data, assays), list(), samples))
  }
  layers <- as_layer_list(data)
  annotated <- Filter(is_summarized, layers)
  layers_source(as_matrices(layers, assays), lapply(annotated, sheet_of), samples)
}

layers_source <- function(matrices, annotations, samples) {
  list(
    layers = lapply(matrices, matrix_node),
    annotations = dict_node(lapply(annotations, sheet_node)),
    samples = if (!is.null(samples)) sheet_node(samples)
  )
}

# colData, marked so that a column that happens to be called "sample" is not taken for the IDs.
sheet_of <- function(x) {
  sheet <- SummarizedExperiment::colData(x)
  table_node(sheet, rownames(sheet))
}

sheet_node <- function(samples) {
  if (inherits(samples, "omicweft_node")) return(samples)
  if (length(dim(samples)) != 2) abort("`samples` must be a data frame with a row a patient.")
  samples <- as.data.frame(samples, optional = TRUE)
  if (.row_names_info(samples) > 0 && is.character(attr(samples, "row.names"))) {
    return(table_node(samples, rownames(samples)))
  }
  if (is.null(samples[["sample"]]) || anyNA(samples[["sample"]])) {
    abort("`samples` needs every patient's ID, as row names or in a column called 'sample'.")
  }
  table_node(samples[names(samples) != "sample"], samples[["sample"]])
}
