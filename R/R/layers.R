is_summarized <- function(x) {
  methods::is(x, "SummarizedExperiment")
}

as_layer_list <- function(data) {
  if (length(dim(data)) == 2) return(list(X = data))
  if (!(is.list(data) || methods::is(data, "List")) || !length(data) || !is_named(data)) {
    abort(
      "`data` must be a MultiAssayExperiment, a path, or a list of layers with a name for each, ",
      "as in list(rna = counts)."
    )
  }
  as.list(data)
}

as_matrices <- function(layers, assays) {
  if (length(assays) && !(is_named(assays) && all(names(assays) %in% names(layers)))) {
    abort("`assays` must be named by layer, and the layers are ", quoted(names(layers)), ".")
  }
  Map(function(layer, name) as_matrix(layer, name, as.list(assays)[[name]]), layers, names(layers))
}

as_matrix <- function(layer, name, assay) {
  where <- paste0("Layer '", name, "'")
  if (is_summarized(layer)) {
    known <- SummarizedExperiment::assayNames(layer)
    if (is.character(assay) && !assay %in% known) {
      abort(where, " has no assay '", assay, "': choose from ", quoted(known), ".")
    }
    layer <- SummarizedExperiment::assay(layer, if (is.null(assay)) 1L else assay)
  } else if (methods::is(layer, "ExpressionSet")) {
    layer <- SummarizedExperiment::assay(layer)
  }
  check_matrix(if (length(dim(layer)) == 2) as.matrix(layer), where)
}

check_matrix <- function(values, where) {
  if (!(is.numeric(values) || is.logical(values))) {
    abort(where, " is not a matrix of numbers: move any text to its row or column names.")
  }
  names <- dimnames(values)
  if (length(Filter(length, names)) < 2 || anyNA(names, recursive = TRUE)) {
    abort(where, " needs a name for each feature (rows) and an ID for each patient (columns).")
  }
  values
}

# The experiments that have patients, with the patients' IDs as column names.
mapped_layers <- function(data, assays) {
  map <- MultiAssayExperiment::sampleMap(data)
  layers <- as.list(MultiAssayExperiment::experiments(data))
  layers <- as_matrices(as_layer_list(Filter(function(x) all(dim(x) > 0), layers)), assays)
  for (name in names(layers)) {
    own <- map[map$assay == name, ]
    patients <- own$primary[match(colnames(layers[[name]]), own$colname)]
    if (anyDuplicated(patients)) {
      abort(
        "Layer '", name, "' has replicates of the patient ",
        quoted(unique(patients[duplicated(patients)]), 3),
        ": combine them with MultiAssayExperiment::mergeReplicates(), or keep one of each."
      )
    }
    colnames(layers[[name]]) <- patients
  }
  layers
}

quoted <- function(names, most = 20) {
  rest <- if (length(names) > most) paste(" and", length(names) - most, "more")
  paste0(paste0("'", utils::head(names, most), "'", collapse = ", "), rest)
}
