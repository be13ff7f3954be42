#' Find a fit's biomarkers
#'
#' Each step returns the fit with more in it, for [ow_get()], [plot()] and [ow_annotate()].
#'
#' | step | adds | `ow_get()` table |
#' |---|---|---|
#' | `ow_attribute()` | the ranking, with each feature's effect and q-value | `"biomarkers"` |
#' | `ow_stability()` | how often it ranks high in halves of the patients | `"biomarkers"` |
#' | `ow_panel()` | the fewest features that keep the performance | `"panel"`, `"panel_curve"` |
#' | `ow_attention()` | TEMINET's attention, as a graph | `"attention"` |
#' | `ow_enrich()` | gene sets that are over-represented at the top | `"enrichment"` |
#'
#' @param fit From [ow_ensemble()], [ow_teminet()] or [ow_psn()].
#' @param gene_sets A named list of feature names, the path of a GMT file, `"hallmark"` or
#'   `"reactome"`; by default the last two.
#' @param ... Settings of `tl.attribute` and its like; see [ow_help()].
#' @return The `omicweft_fit`.
#' @examplesIf ow_available()
#' fit <- ow_simulate(n_patients = 40, n_features = 10, effect = 1.5) |>
#'   ow_teminet("outcome", folds = 2, inner_folds = 2, epochs = 5, verbose = FALSE) |>
#'   ow_attribute()
#' head(ow_get(fit, "biomarkers"))
#' @export
ow_attribute <- function(fit, ...) {
  explain(fit, "attribute", ...)
}

#' @rdname ow_attribute
#' @export
ow_stability <- function(fit, ...) {
  explain(fit, "stability", ...)
}

#' @rdname ow_attribute
#' @export
ow_panel <- function(fit, ...) {
  explain(fit, "panel", ...)
}

#' @rdname ow_attribute
#' @export
ow_attention <- function(fit, ...) {
  explain(fit, "attention", ...)
}

#' @rdname ow_attribute
#' @export
ow_enrich <- function(fit, gene_sets = NULL, ...) {
  if (is.list(gene_sets)) {
    gene_sets <- lapply(gene_sets, function(members) names_node(members[!is.na(members)]))
  } else if (!is.null(gene_sets)) {
    gene_sets <- check_path(gene_sets)
  }
  explain(fit, "enrich", gene_sets = gene_sets, ...)
}

#' A fit's biomarkers, by class, layer or gene
#'
#' @inheritParams ow_attribute
#' @param class One class of the target: the features that tell it from the rest, with their effects
#'   for it.
#' @param layer One layer.
#' @param symbol Gene symbols or feature names, to look up in every layer.
#' @return A data frame with a row for each feature, best first; `ow_help("get.biomarkers")` has
#'   its columns. If [ow_attribute()] has not been run, it is run for this table.
#' @examplesIf ow_available()
#' cohort <- ow_simulate(n_patients = 40, n_features = 10, effect = 1.5)
#' fit <- ow_teminet(cohort, "outcome", folds = 2, inner_folds = 2, epochs = 5, verbose = FALSE)
#' head(ow_biomarkers(fit, layer = "mrna"))
#' @export
ow_biomarkers <- function(fit, class = NULL, layer = NULL, symbol = NULL) {
  key <- key_of_fit(fit)
  if (!paste0(key, "_importance") %in% names(ow_features(fit, fit$layers$layer[1]))) {
    fit <- ow_attribute(fit)
  }
  markers <- table_of(fit, "biomarkers", layer = layer, of_class = class)
  if (is.null(symbol)) return(markers)
  markers[markers$symbol %in% symbol | markers$feature %in% symbol, ]
}

explain <- function(fit, .step, ...) {
  run_step(fit, .step, settings(key = key_of_fit(fit), ...))
}

key_of_fit <- function(fit) {
  if (!inherits(fit, "omicweft_fit")) {
    abort("`fit` must come from ow_ensemble(), ow_teminet(), ow_psn() or ow_result().")
  }
  fit$result$key
}
