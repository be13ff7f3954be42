# The settings of a step that has a target, which may be a column, a formula or a Surv object.
# omicweft.from_r._surv is the other half.
with_target <- function(data, target, given) {
  if (inherits(target, "formula")) {
    own <- formula_settings(target)
    twice <- intersect(names(own), names(Filter(length, given)))
    if (length(twice)) abort("The formula gives ", quoted(twice), " already: drop one of the two.")
    given[names(own)] <- NULL
    return(c(own, given))
  }
  if (inherits(target, "Surv")) {
    if (!is.null(given[["test"]])) {
      abort("A Surv object says nothing of the `test` cohort: name the columns, in a formula.")
    }
    return(c(list(target = surv_node(target, data)), given))
  }
  if (!(is.character(target) && length(target) == 1)) {
    abort(
      "`target` must be the name of one column of the colData or the sample sheet, a formula or ",
      "a Surv object."
    )
  }
  c(list(target = unname(target)), given)
}

# A formula is only taken apart. Nothing in it is evaluated.
formula_settings <- function(formula) {
  if (length(formula) != 3) abort("The formula needs a left side, as in Surv(time, event) ~ age.")
  left <- formula[[2]]
  is_surv <- is.call(left) && deparse1(left[[1]]) %in% c("Surv", "survival::Surv")
  outcome <- if (is_surv) surv_settings(left) else list(target = column_of(left))
  Filter(length, c(outcome, list(covariates = summands(formula[[3]]))))
}

summands <- function(side) {
  if (identical(side, 1)) return(character())
  if (is_call_of(side, "+")) unlist(lapply(as.list(side)[-1], summands)) else column_of(side)
}

is_call_of <- function(term, name) {
  is.call(term) && identical(term[[1]], as.name(name))
}

column_of <- function(term) {
  if (!is.name(term) || identical(term, quote(.))) {
    abort(
      "The formula has '", deparse1(term), "', but takes only the names of columns, joined by +: ",
      "add what you need to the colData or the sample sheet, and name it."
    )
  }
  as.character(term)
}

surv_settings <- function(surv) {
  parts <- tryCatch(
    as.list(match.call(function(time, event, type) NULL, surv))[-1],
    error = function(error) list()
  )
  if (identical(parts[["type"]], "right")) parts$type <- NULL
  if (!setequal(names(parts), c("time", "event"))) {
    abort(
      "The formula has '", deparse1(surv), "', but only right-censored times can be predicted: ",
      "write Surv(time, event)."
    )
  }
  status <- parts$event
  compared <- is_call_of(status, "==") && is.atomic(status[[3]])
  list(
    target = column_of(if (compared) status[[2]] else status),
    time = column_of(parts$time),
    event = if (compared) status[[3]]
  )
}

surv_node <- function(surv, data) {
  ids <- rownames(surv)
  if (is.null(ids)) ids <- ids_in_order(data, nrow(surv))
  dict_node(list(
    censoring = attr(surv, "type"), named = !is.null(ids),
    parts = table_node(surv_parts(surv), if (is.null(ids)) seq_len(nrow(surv)) else ids)
  ))
}

surv_parts <- function(surv) {
  values <- unclass(surv)
  if (attr(surv, "type") != "right") return(list(censoring = rep(attr(surv, "type"), nrow(values))))
  list(time = values[, "time"], event = values[, "status"])
}

# The patients of a Surv object without names. NULL leaves it to the order of the cohort.
ids_in_order <- function(data, n) {
  if (inherits(data, "omicweft_cohort") || is.character(data)) return(NULL)
  orders <- if (methods::is(data, "MultiAssayExperiment")) {
    list(rownames(SummarizedExperiment::colData(data)))
  } else {
    unique(lapply(as_layer_list(data), colnames))
  }
  if (length(orders) > 1 || length(orders[[1]]) != n) {
    abort(
      "The Surv object's ", n, " times cannot be matched by position to the patients of `data`: ",
      "set its names() to the patients' IDs."
    )
  }
  orders[[1]]
}

# A sheet's columns, with a Surv column "os" as "os (time)" and "os (event)".
spread_surv <- function(columns) {
  is_surv <- vapply(columns, inherits, NA, "Surv")
  parts <- lapply(which(is_surv), function(at) {
    own <- surv_parts(columns[[at]])
    stats::setNames(own, paste0(names(columns)[at], " (", names(own), ")"))
  })
  c(columns[!is_surv], do.call(c, unname(parts)))
}
