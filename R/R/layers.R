# Layers in R's and Bioconductor's containers, as matrices with their names and annotations.

is_summarized <- function(x) {
  methods::is(x, "SummarizedExperiment")
}

is_mapped <- function(x) {
  methods::is(x, "MultiAssayExperiment")
}

# The kind of container, or NULL for a plain matrix. Its package need not be attached.
container_of <- function(x) {
  if (!is.object(x)) return(NULL)
  Find(
    function(kind) methods::is(x, kind),
    c("SummarizedExperiment", "ExpressionSet", "DGEList", "EList", "RaggedExperiment")
  )
}

# Where edgeR and limma keep a layer's parts.
list_fields <- list(
  DGEList = c(values = "counts", patients = "samples", features = "genes"),
  EList = c(values = "E", patients = "targets", features = "genes")
)

# A container's table of its "patients" or its "features".
annotations <- function(x, of) {
  kind <- if (is_mapped(x)) "SummarizedExperiment" else container_of(x)
  by_patient <- of == "patients"
  switch(kind,
    SummarizedExperiment = {
      if (by_patient) SummarizedExperiment::colData(x) else SummarizedExperiment::rowData(x)
    },
    ExpressionSet = if (by_patient) Biobase::pData(x) else Biobase::fData(x),
    x[[list_fields[[kind]][[of]]]]
  )
}

`annotations<-` <- function(x, of, value) {
  kind <- if (is_mapped(x)) "SummarizedExperiment" else container_of(x)
  if (kind %in% names(list_fields)) {
    x[[list_fields[[kind]][[of]]]] <- value
  } else if (kind == "ExpressionSet") {
    if (of == "patients") Biobase::pData(x) <- value else Biobase::fData(x) <- value
  } else if (of == "patients") {
    SummarizedExperiment::colData(x) <- value
  } else {
    SummarizedExperiment::rowData(x) <- value
  }
  x
}

as_layer_list <- function(data) {
  if (!is.null(container_of(data)) || length(dim(data)) == 2) data <- list(X = data)
  if (!(is.list(data) || methods::is(data, "List")) || !length(data) || !is_named(data)) {
    abort(
      "`data` must be a MultiAssayExperiment, a path, or a list of layers with a name for each, ",
      "as in list(rna = counts)."
    )
  }
  as.list(data)
}

# Ranges have no matrix until the user says how to sum them up.
without_ragged <- function(layers) {
  ragged <- vapply(layers, function(x) identical(container_of(x), "RaggedExperiment"), NA)
  if (!any(ragged)) return(layers)
  text <- paste0(
    "The RaggedExperiment ", quoted(names(layers)[ragged]), " holds ranges, not a matrix",
    if (!all(ragged)) ", and was left out",
    ": to use it, make a matrix by gene with RaggedExperiment::qreduceAssay()."
  )
  if (all(ragged)) abort(text) else warn(text)
  layers[!ragged]
}

# `assays` are the user's choice, and `trained` those that a model was fitted on.
as_layers <- function(layers, assays, trained) {
  if (length(assays) && !(is_named(assays) && all(names(assays) %in% names(layers)))) {
    abort("`assays` must be named by layer, and the layers are ", quoted(names(layers)), ".")
  }
  Map(layers, names(layers), f = function(x, name) {
    as_layer(x, paste0("Layer '", name, "'"), as.list(assays)[[name]], trained[[name]])
  })
}

# The names stay beside the values: setting them would copy the matrix.
as_layer <- function(x, where, chosen, trained) {
  kind <- container_of(x)
  assay <- assay_name(x, where, chosen, trained)
  values <- as_values(stored_values(x, assay), where)
  names <- if (is_summarized(x)) dimnames(x) else dimnames(values)
  if (length(Filter(length, names)) < 2 || anyNA(names, recursive = TRUE)) {
    abort(where, " needs a name for each feature and an ID for each patient, as its dimnames.")
  }
  layer <- list(values = values, rows = names[[1]], columns = names[[2]], plain = is.null(kind))
  if (layer$plain) return(layer)
  # With one assay and no choice made, there is nothing to remember.
  if (!is.null(chosen) || length(assay_names(x)) > 1) layer$assay <- assay
  c(layer, list(
    guessed = is.null(chosen), sheet = annotations(x, "patients"),
    symbols = symbols_of(annotations(x, "features"))
  ))
}

assay_names <- function(x) {
  if (is_summarized(x)) return(SummarizedExperiment::assayNames(x))
  if (methods::is(x, "ExpressionSet")) union("exprs", Biobase::assayDataElementNames(x))
}

assay_name <- function(x, where, chosen, trained) {
  known <- assay_names(x)
  if (!length(known)) return(if (is.numeric(chosen)) chosen)
  if (is.numeric(chosen)) chosen <- known[chosen]
  wanted <- chosen %||% trained %||% known[1]
  if (!wanted %in% known) {
    abort(
      where, " has no assay '", wanted, "'", if (is.null(chosen)) ", which the model was fitted on",
      ": choose from ", quoted(known), ", with ow_cohort(data, assays = )."
    )
  }
  wanted
}

stored_values <- function(x, assay) {
  kind <- container_of(x)
  if (is.null(kind)) return(x)
  switch(kind,
    SummarizedExperiment = SummarizedExperiment::assay(x, assay %||% 1L, withDimnames = FALSE),
    ExpressionSet = Biobase::assayDataElement(x, assay),
    x[[list_fields[[kind]][["values"]]]]
  )
}

as_values <- function(x, where) {
  values <- if (length(dim(x)) == 2) tryCatch(as.matrix(x), error = function(error) NULL)
  if (!(is.numeric(values) || is.logical(values))) {
    abort(
      where, " (", class(x)[1], ") is not a matrix of numbers: make it one, with any text in its ",
      "row or column names."
    )
  }
  # reticulate would lose a logical NA, and would look for a method for a class such as "table".
  if (is.object(values)) values <- array(as.double(values), dim(values), dimnames(values))
  if (is.logical(values)) storage.mode(values) <- "integer"
  values
}

symbols_of <- function(features) {
  at <- grep("^(gene|hgnc)?[._ ]?symbols?$|^(external_)?gene[._ ]name$", tolower(names(features)))
  symbols <- if (length(at)) features[[at[1]]]
  if (is.character(symbols) || is.factor(symbols)) {
    replace(as.character(symbols), is.na(symbols), "")
  }
}

# The experiments that have patients, with the patients' IDs as their columns.
mapped_layers <- function(data, assays, trained, replicates) {
  map <- MultiAssayExperiment::sampleMap(data)
  layers <- without_ragged(as_layer_list(as.list(MultiAssayExperiment::experiments(data))))
  layers <- as_layers(as_layer_list(Filter(function(x) all(dim(x) > 0), layers)), assays, trained)
  for (name in names(layers)) {
    own <- map[map$assay == name, ]
    patients <- own$primary[match(layers[[name]]$columns, own$colname)]
    if (anyDuplicated(patients) && is.null(replicates)) {
      abort(
        "Layer '", name, "' has replicates of the patient ",
        quoted(unique(patients[duplicated(patients)]), 3),
        ": combine them with MultiAssayExperiment::mergeReplicates(), or keep one of each."
      )
    }
    layers[[name]][c("columns", "plain", "sheet")] <- list(patients, FALSE, NULL)
  }
  layers
}

# Whether plain matrices have their patients in rows, as mixOmics takes them. Python goes by a
# sheet's IDs or a model's features first. `outcome` has a value for each patient, or is NULL.
patients_in_rows <- function(layers, outcome) {
  fits <- function(axis) {
    names <- lapply(layers, `[[`, axis)
    c(
      named = any(names(outcome) %in% unlist(names)),
      counted = !is.null(outcome) && all(lengths(names) == NROW(outcome)),
      shared = all(vapply(seq_along(names), function(i) any(names[[i]] %in% unlist(names[-i])), NA))
    )
  }
  rows <- fits("rows")
  isTRUE(rows[rows != fits("columns")][1])
}

quoted <- function(names, most = 20) {
  rest <- if (length(names) > most) paste(" and", length(names) - most, "more")
  paste0(paste0("'", utils::head(names, most), "'", collapse = ", "), rest)
}
