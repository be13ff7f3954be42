# The data and the settings of a step that has a target: a column, a formula, or a value for each
# patient. `label` is the expression that the user gave as the target.
job_of <- function(data, target, given, label = NULL, model = NULL) {
  check_named(given)
  terms <- model$terms
  if (inherits(target, "formula")) {
    own <- formula_settings(target)
    twice <- intersect(names(own), names(Filter(length, given)))
    if (length(twice)) abort("The formula gives ", quoted(twice), " already: drop one of the two.")
    computed <- attr(own, "computed")
    given[names(own)] <- own
  } else {
    computed <- character()
    given$target <- target
  }
  source <- source_of(data, model = model, outcome = if (is_by_patient(target)) target)
  if (length(computed) || length(terms)) {
    source <- with_terms(source, computed, terms, model)
    given$covariates <- expanded(given[["covariates"]], attr(source, "expansions"))
  }
  for (name in intersect(names(by_patient), names(given))) {
    values <- given[[name]]
    if (!is_by_patient(values)) next
    if (!is.null(given[["test"]]) && name %in% c("target", "time", "entry", "batch")) {
      abort("`", name, "` says nothing of the `test` cohort: name a column that both have.")
    }
    column <- if (name == "target") column_name(label, values, model) else by_patient[[name]]
    source <- with_values(source, values, column, name)
    given[[name]] <- column
  }
  list(source = source, settings = settings_node(with_cohorts(given, source)))
}

# The settings that may be a value for each patient, and the column that each then becomes.
by_patient <- c(
  target = "outcome", time = "time", entry = "entry", group = "group", batch = "batch",
  split = "split", folds = "fold"
)

# Two names may be the two columns of times.
is_by_patient <- function(x) {
  inherits(x, "Surv") || (is.atomic(x) && length(x) > if (is.character(x)) 2 else 1)
}

column_name <- function(label, values, model) {
  if (is_call_of(label, "$")) label <- label[[3]]
  if (is.name(label)) return(as.character(label))
  if (inherits(values, "Surv")) "survival" else model$target %||% "outcome"
}

with_values <- function(source, values, column, setting) {
  surv <- inherits(values, "Surv")
  ids <- if (length(dim(values)) == 2) rownames(values) else names(values)
  if (!surv && NCOL(values) > 1) abort("`", setting, "` must have one value for each patient.")
  if (!surv) dim(values) <- NULL
  what <- if (surv) "The Surv object" else paste0("`", setting, "`")
  with_columns(source, stats::setNames(list(values), column), what, ids)
}

# A second cohort is read with the assays and the terms of the first.
with_cohorts <- function(given, source) {
  like <- list(assays = attr(source, "assays"), terms = unlist(source$terms))
  for (name in intersect(c("test", "training"), names(Filter(length, given)))) {
    given[[name]] <- dict_node(list(.omicweft = "cohort", source = new_source(given[[name]], like)))
  }
  given
}

# New patients, with the assays and the computed columns of the model's own.
new_source <- function(data, model) {
  source <- source_of(data, model = model)
  if (length(model$terms)) with_terms(source, character(), model$terms, model) else source
}

# To predict, the outcome's terms are not needed.
patients_for <- function(model, data) {
  model$terms <- intersect(model$terms, model$covariates)
  new_source(data, model)
}

is_call_of <- function(term, names) {
  is.call(term) && is.name(term[[1]]) && as.character(term[[1]]) %in% names
}

# A sheet's columns, with a Surv column "os" as "os (time)" and "os (event)".
# omicweft.from_r._surv is the other half.
spread_surv <- function(columns) {
  is_surv <- vapply(columns, inherits, NA, "Surv")
  parts <- lapply(which(is_surv), function(at) {
    own <- surv_parts(columns[[at]])
    stats::setNames(own, paste0(names(columns)[at], " (", names(own), ")"))
  })
  c(columns[!is_surv], do.call(c, unname(parts)))
}

surv_parts <- function(surv) {
  values <- unclass(surv)
  type <- attr(surv, "type")
  if (!type %in% c("right", "counting", "mright", "mcounting")) {
    return(list(censoring = rep(type, nrow(values))))
  }
  event <- values[, "status"]
  if (startsWith(type, "m")) event <- c("censored", attr(surv, "states"))[event + 1]
  if (endsWith(type, "right")) return(list(time = values[, "time"], event = event))
  list(entry = values[, "start"], time = values[, "stop"], event = event)
}
