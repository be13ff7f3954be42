#' A cohort: layers joined by patient ID
#'
#' Every function that takes `data` converts it like this by itself. Call `ow_cohort()` to add a
#' sample sheet, to choose assays, or to say how to read files. Patients may lack layers.
#'
#' A cohort, like every result, is an ordinary R value that survives [saveRDS()]. Each step
#' returns a new one, which holds the data and all results so far.
#'
#' A plain matrix may have its patients in rows or in columns. The sheet's IDs, the outcome, a
#' model's features or the other layers tell which; failing those, they are in columns.
#'
#' @param data One of:
#'   * a `MultiAssayExperiment`, which is joined through its sample map. A `RaggedExperiment` in it
#'     is left out, with a warning;
#'   * a named list of layers, or one layer: a matrix, a data frame, a `SummarizedExperiment`, a
#'     `DESeqDataSet`, an `ExpressionSet`, a `DGEList` or an `EList`, with its sample data;
#'   * the paths of an `.h5mu` file, a workbook, tables or a folder of them;
#'   * a cohort or a result.
#' @param samples A data frame with the patient IDs as row names, or in a column `sample`; or the
#'   paths of tables. By default, the `colData`.
#' @param assays Assay names by layer, such as `c(rna = "counts")`. By default, each first assay.
#'   A model remembers its assays, and takes the same ones from new patients.
#' @param name `"miniacc"` or `"crc_microbiome"`, which come with omicweft, or `"rosmap"`, which is
#'   downloaded.
#' @param ... For `ow_cohort()`, the settings of `omicweft.read`, such as `patients_in`, `only`,
#'   `where`, `classes`, `quantity` and `replicates`. For the others, those of `datasets.simulate`
#'   and its like. See [ow_help()].
#' @return An `omicweft_cohort`. That of `ow_simulate()` has its target in the column `outcome`;
#'   with `task = "survival"`, the times are in `time`.
#' @examplesIf ow_available()
#' rna <- matrix(rnorm(40), 4, dimnames = list(paste0("gene", 1:4), paste0("P", 1:10)))
#' sheet <- data.frame(sample = colnames(rna), status = c("case", "control"))
#' ow_cohort(list(rna = rna, protein = rna[1:2, 1:7]), sheet)
#' ow_simulate(n_patients = 40, n_features = 20)
#' @export
ow_cohort <- function(data = NULL, samples = NULL, assays = NULL, ...) {
  ask_cohort("cohort", source_of(data, samples, assays, list(...)))
}

#' @rdname ow_cohort
#' @export
ow_simulate <- function(...) {
  ow_dataset("simulate", ...)
}

#' @rdname ow_cohort
#' @export
ow_dataset <- function(name, ...) {
  new_cohort(ask("dataset", name = check_text(name, "name"), settings = settings(...)))
}

#' Take part of a cohort
#'
#' As for a `MultiAssayExperiment`, the indices are features, patients and layers. The part is a
#' plain cohort: results belong to the patients that they were found on, so they are left behind.
#'
#' @param x A cohort or a result.
#' @param i Names of features, from any layer.
#' @param j Patients: IDs, or positions or a logical vector in the order of [ow_samples()].
#' @param k,select Layers: names, positions or a logical vector.
#' @param subset A condition on the columns of [ow_samples()]. `NA` counts as `FALSE`.
#' @param ...,drop Unused.
#' @return An `omicweft_cohort`.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10)
#' cohort[, 1:30, "mrna"]
#' subset(cohort, outcome == outcome[1])
#' @export
`[.omicweft_cohort` <- function(x, i, j, k, ..., drop = FALSE) {
  if (nargs() < 3 || ...length()) abort("Index a cohort as cohort[features, patients, layers].")
  layers <- x$layers$layer
  if (!missing(k)) layers <- picked(layers, k, "layer")
  patients <- ow_samples(x)$sample
  if (!missing(j)) patients <- picked(patients, j, "patient")
  features <- if (!missing(i)) {
    if (!is.character(i)) abort("Features are taken by name, since each layer has its own.")
    names_node(picked(unlist(lapply(layers, function(k) ow_features(x, k)$feature)), i, "feature"))
  }
  ask_cohort("subset", source_of(x),
    features = features, patients = names_node(patients), layers = names_node(layers)
  )
}

#' @rdname sub-.omicweft_cohort
#' @export
subset.omicweft_cohort <- function(x, subset, select = TRUE, ...) {
  if (missing(subset)) return(x[, , select])
  kept <- eval(substitute(subset), ow_samples(x), parent.frame())
  if (!is.logical(kept)) abort("`subset` must be a condition, as in age > 50.")
  x[, kept, select]
}

picked <- function(names, index, what) {
  if (is.factor(index)) index <- as.character(index)
  if (is.logical(index)) {
    if (!length(index) %in% c(1, length(names))) {
      abort("There are ", length(names), " ", what, "s, and ", length(index), " TRUE or FALSE.")
    }
    return(names[index & !is.na(index)])
  }
  found <- if (is.character(index)) names[match(index, names)] else names[index]
  if (anyNA(found)) abort("The cohort has no ", what, " ", quoted(index[is.na(found)], 3), ".")
  unique(found)
}
