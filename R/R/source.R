# What Python needs to open `data`; omicweft.from_r._cohorts is the other half. The attribute
# `order` has the IDs that values without names follow, or is NULL for the cohort's own order.
source_of <- function(data, samples = NULL, assays = NULL, options = list(), model = NULL,
                      outcome = NULL) {
  if (inherits(data, "omicweft_model")) {
    abort("`data` is a model, which holds no patients: see predict() and ow_validate().")
  }
  if (inherits(data, "omicweft_cohort")) {
    if (length(c(samples, assays, options))) {
      abort("A cohort has its sample sheet and assays already: start from the original data.")
    }
    return(held_source(data, model))
  }
  if (is.null(data) || (is.character(data) && !is.matrix(data))) {
    return(list(read = read_options(data, samples, options)))
  }
  if (length(options$layers)) abort("`layers` is for files: put these layers in the list.")
  if (is_mapped(data)) {
    layers <- mapped_layers(data, assays, model$assays, options$replicates)
    order <- list(rownames(annotations(data, "patients")))
    if (is.null(samples)) samples <- table_node(annotations(data, "patients"), order[[1]])
    return(layers_source(layers, FALSE, order, read_options(NULL, samples, options)))
  }
  layers <- as_layers(without_ragged(as_layer_list(data)), assays, model$assays)
  plain <- vapply(layers, `[[`, NA, "plain")
  in_rows <- plain & switch(options$patients_in %||% "auto",
    rows = TRUE, columns = FALSE, patients_in_rows(layers[plain], outcome)
  )
  order <- unique(Map(function(x, rows) if (rows) x$rows else x$columns, layers, in_rows))
  layers_source(layers, in_rows, order, read_options(NULL, samples, options))
}

held_source <- function(cohort, model) {
  guessed <- intersect(names(cohort$guessed_assays), names(model$assays))
  for (name in guessed[unlist(cohort$guessed_assays[guessed]) != unlist(model$assays[guessed])]) {
    abort(
      "Layer '", name, "' holds the assay '", cohort$guessed_assays[[name]], "', but the model ",
      "was fitted on '", model$assays[[name]], "': choose one, with ow_cohort(data, assays = )."
    )
  }
  structure(
    list(
      h5mu = cohort$h5mu, text = as.list(cohort$text), held = dict_node(cohort$held),
      values = dict_node(lapply(cohort$values, assay_node))
    ),
    values = cohort$values, assays = cohort$assays, guessed_assays = cohort$guessed_assays,
    given = cohort$given
  )
}

read_options <- function(paths, samples, options) {
  if (length(paths)) options$path <- unname(lapply(paths, check_path))
  if (length(options$layers)) options$layers <- lapply(options$layers, check_path)
  if (is.character(samples) && is.null(dim(samples))) {
    options$samples <- unname(lapply(samples, check_path))
  } else if (!is.null(samples)) {
    options$samples <- sheet_node(samples)
  }
  dict_node(options)
}

layers_source <- function(layers, in_rows, order, read) {
  field <- function(name, of = layers) Filter(length, lapply(of, `[[`, name))
  described <- Map(layers, in_rows, f = function(layer, rows) {
    list(
      rows = names_node(layer$rows), columns = names_node(layer$columns),
      rows_are = if (rows) "sample" else "feature",
      sheet = if (length(layer$sheet)) table_node(layer$sheet, layer$columns),
      symbols = if (length(layer$symbols)) names_node(layer$symbols)
    )
  })
  structure(
    list(
      layers = described, values = lapply(field("values"), assay_node),
      read = read, assays = dict_node(Filter(is.character, field("assay")))
    ),
    order = order, values = field("values"), assays = field("assay"),
    guessed_assays = field("assay", Filter(guessed_assay, layers))
  )
}

guessed_assay <- function(layer) {
  isTRUE(layer$guessed)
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

# Adds `columns`, which have a value for each patient, to the sheet.
with_columns <- function(source, columns, what, ids = NULL) {
  n <- NROW(columns[[1]])
  order <- attr(source, "order")
  if (is.null(ids) && !is.null(order)) {
    if (length(order) > 1 || length(order[[1]]) != n) {
      abort(
        what, " has ", n, " values, which cannot be matched by position to the patients of ",
        "`data`: set its names() to the patients' IDs."
      )
    }
    ids <- order[[1]]
  }
  table <- table_node(columns, if (is.null(ids)) seq_len(n) else ids)
  source$columns <- c(source$columns, list(list(what = what, table = table, named = !is.null(ids))))
  attr(source, "given") <- union(attr(source, "given"), names(spread_surv(columns)))
  source
}

# Asks for a cohort. The assays that Python used as they are stay R's own: none is copied.
ask_cohort <- function(verb, source, ...) {
  packed <- ask(verb, data = source, ...)
  packed$values <- attr(source, "values")[names(packed$held)]
  for (name in c("assays", "guessed_assays", "given")) packed[[name]] <- attr(source, name, TRUE)
  new_cohort(packed)
}

new_cohort <- function(packed) {
  kind <- if (!is.null(packed$result)) paste0("omicweft_", c(packed$result$kind, "result"))
  structure(packed, class = c(kind, "omicweft_cohort"))
}
