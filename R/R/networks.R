#' Networks of features and of patients
#'
#' No label is used. The values are taken as they are, so for counts run [ow_transform()] first,
#' and pass `layer = "transformed"`. The methods are omicweft's own implementations of WGCNA's and
#' SNFtool's; neither R package is needed.
#'
#' | step | adds | read it with |
#' |---|---|---|
#' | `ow_coexpression()` | each layer's feature network | `ow_get(x, "coexpression", layer = )` |
#' | `ow_patient_network()` | each layer's patient network | `ow_matrix(x, "psn", layer)` |
#' | `ow_snf()` | their fusion | `ow_matrix(x, "snf")` |
#' | `ow_centrality()` | each patient's centralities | `ow_samples(x)` |
#' | `ow_modules()` | spectral modules, and those of a block model | `ow_samples(x)` |
#'
#' @inheritParams ow_cohort
#' @param ... Settings of `pp.coexpression`, `pp.patient_network`, `pp.snf`, `tl.centrality` or
#'   `tl.modules`; see [ow_help()].
#' @return The cohort, with the result in it.
#' @examplesIf ow_available()
#' fused <- ow_simulate(n_patients = 40, n_features = 20) |>
#'   ow_patient_network() |>
#'   ow_snf(n_neighbors = 10)
#' ow_matrix(fused, "snf")[1:3, 1:3]
#' @export
ow_coexpression <- function(data, ...) {
  run_step(data, "coexpression", settings(...))
}

#' @rdname ow_coexpression
#' @export
ow_patient_network <- function(data, ...) {
  run_step(data, "patient_network", settings(...))
}

#' @rdname ow_coexpression
#' @export
ow_snf <- function(data, ...) {
  run_step(data, "snf", settings(...))
}

#' @rdname ow_coexpression
#' @export
ow_centrality <- function(data, ...) {
  run_step(data, "centrality", settings(...))
}

#' @rdname ow_coexpression
#' @export
ow_modules <- function(data, ...) {
  run_step(data, "modules", settings(...))
}
