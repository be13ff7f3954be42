#' Find a fit's biomarkers
#'
#' Each step returns the fit with more in it, for [ow_get()], [plot()] and [ow_annotate()].
#'
#' | step | adds | `ow_get()` table |
#' |---|---|---|
#' | `ow_attribute()` | each feature's share in the held-out predictions | `"biomarkers"` |
#' | `ow_stability()` | how often it ranks high in refits on disjoint halves | `"biomarkers"` |
#' | `ow_panel()` | the fewest features that keep the performance | `"panel"`, `"panel_curve"` |
#' | `ow_attention()` | TEMINET's attention, as a graph | `"attention"` |
#' | `ow_enrich()` | gene sets that are over-represented at the top | `"enrichment"` |
#'
#' @param fit From [ow_ensemble()], [ow_teminet()] or [ow_psn()].
#' @param gene_sets A named list of feature names, or the path of a GMT file.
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
ow_enrich <- function(fit, gene_sets, ...) {
  sets <- if (is.list(gene_sets)) {
    lapply(gene_sets, function(members) texts(members[!is.na(members)]))
  } else {
    check_path(gene_sets)
  }
  explain(fit, "enrich", gene_sets = sets, ...)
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
