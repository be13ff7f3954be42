# Formulas. A term such as log(age) becomes a column of that name, which a model computes again for
# new patients. So a term may use only functions whose value for a patient depends on no other
# patient. The list also bounds what a model file's terms can do.
row_functions <- c(
  "(", "+", "-", "*", "/", "^", "==", "!=", "<", "<=", ">", ">=", "!", "&", "|", "%in%", "c",
  "I", "factor", "as.factor", "ifelse", "is.na", "abs", "exp", "log", "log10", "log1p", "log2",
  "pmax", "pmin", "sqrt"
)
most_products <- 50

# The columns that a formula names, with those to compute as the attribute `computed`.
formula_settings <- function(formula) {
  if (length(formula) != 3) abort("The formula needs a left side, as in Surv(time, event) ~ age.")
  left <- formula[[2]]
  is_surv <- is.call(left) && deparse1(left[[1]]) %in% c("Surv", "survival::Surv")
  parts <- if (is_surv) surv_arguments(left) else list(target = left)
  event <- parts$event
  parts$event <- NULL
  covariates <- right_side(formula)
  name_of <- function(term) if (is.name(term)) as.character(term) else deparse1(term)
  computed <- Filter(Negate(is.name), c(parts, covariates))
  lapply(computed, check_term)
  covariates <- vapply(covariates, name_of, "")
  own <- c(lapply(parts, name_of), list(event = event, covariates = covariates))
  structure(Filter(length, own), computed = unname(vapply(computed, name_of, "")))
}

right_side <- function(formula) {
  if ("." %in% all.vars(formula[[3]])) {
    abort("The formula has '.', but the omics are always used: name any covariates, or write ~ 1.")
  }
  described <- tryCatch(stats::terms(formula[-2]), error = function(error) {
    abort("The formula cannot be read (", conditionMessage(error), ").")
  })
  # An offset is among the variables, but not among the terms.
  lapply(as.list(attr(described, "variables"))[-1], check_term)
  lapply(attr(described, "term.labels"), str2lang)
}

check_term <- function(term, whole = term) {
  if (!is.call(term)) return(invisible())
  known <- is_call_of(term, c(row_functions, ":"))
  if (!known || (is_call_of(term, c("factor", "as.factor")) && length(term) != 2)) {
    abort(
      "The formula has '", deparse1(whole), "', but takes only columns, arithmetic, interactions, ",
      "factor(), log() and their like, which are the same for new patients: add what you need to ",
      "the colData or the sample sheet, and name it. Strata and clusters are `batch` and `group`."
    )
  }
  lapply(as.list(term)[-1], check_term, whole)
}

surv_arguments <- function(surv) {
  parts <- tryCatch(
    as.list(match.call(function(time, time2, event, type) NULL, surv))[-1],
    error = function(error) list()
  )
  if (isTRUE(parts[["type"]] %in% c("right", "counting"))) parts$type <- NULL
  if (!length(parts) %in% 2:3 || !is.null(parts[["type"]])) {
    abort(
      "The formula has '", deparse1(surv), "', but only right-censored times can be predicted: ",
      "write Surv(time, event) or Surv(entry, time, event)."
    )
  }
  names(parts) <- utils::tail(c("entry", "time", "target"), length(parts))
  status <- parts$target
  if (is_call_of(status, "==") && is.name(status[[2]]) && is.atomic(status[[3]])) {
    parts[c("target", "event")] <- as.list(status)[2:3]
  }
  parts
}

# Adds the columns of a formula's `computed` terms, and those of a model's `known` terms that the
# sheet has the makings of. The attribute `expansions` gives the columns of each interaction.
with_terms <- function(source, computed, known, model) {
  # The cohort is made once, so that its files are read, and its warnings given, once.
  if (is.null(source$h5mu)) {
    made <- source_of(ask_cohort("cohort", source, model = model$bytes))
    source <- structure(made, order = attr(source, "order"), assays = attr(source, "assays"))
  }
  sheet <- ask("samples", data = source, layer = NULL)
  expansions <- lapply(stats::setNames(nm = computed), function(name) {
    if (length(absent <- setdiff(all.vars(str2lang(name)), names(sheet)))) {
      abort("There is no column ", quoted(absent), " for the formula's '", name, "'.")
    }
    products(str2lang(name), sheet)
  })
  possible <- Filter(function(name) all(all.vars(str2lang(name)) %in% names(sheet)), known)
  terms <- union(unlist(expansions), possible)
  if (!length(terms)) return(source)
  columns <- lapply(stats::setNames(nm = terms), function(name) computed_column(name, sheet))
  source <- with_columns(source, columns, "A term of the formula", sheet$sample)
  source$terms <- as.list(terms)
  structure(source, expansions = expansions)
}

expanded <- function(covariates, expansions) {
  unlist(lapply(covariates, function(name) expansions[[name]] %||% name))
}

# An interaction as products of numbers, with a factor as an indicator of each of its levels.
products <- function(term, sheet) {
  if (!is_call_of(term, ":")) return(deparse1(term))
  sides <- lapply(as.list(term)[-1], function(side) {
    if (is_call_of(side, ":")) return(products(side, sheet))
    values <- evaluated(side, sheet)
    text <- deparse1(side, backtick = TRUE)
    if (is.numeric(values) || is.logical(values)) return(text)
    vapply(levels(factor(values)), function(level) deparse1(bquote((.(side) == .(level)))), "")
  })
  if (prod(lengths(sides)) > most_products) {
    abort("The formula's '", deparse1(term), "' has too many levels: merge some, or leave it out.")
  }
  as.vector(outer(sides[[1]], sides[[2]], paste, sep = ":"))
}

computed_column <- function(name, sheet) {
  term <- str2lang(name)
  check_term(term)
  values <- evaluated(term, sheet)
  if (length(values) != nrow(sheet)) abort("The formula's '", name, "' is not a value a patient.")
  # The sheet's own gaps are NA, so a NaN is the log or the root of a negative number.
  if (is.numeric(values) && any(odd <- is.nan(values) | is.infinite(values))) {
    abort(
      "The formula's '", name, "' is ", values[odd][1], " for patient ",
      quoted(sheet$sample[odd], 3), ": correct the value, or use another function."
    )
  }
  values
}

evaluated <- function(term, sheet) {
  functions <- list2env(mget(row_functions, baseenv()), parent = emptyenv())
  functions$`:` <- `*`
  functions$I <- identity
  # A factor's levels differ between cohorts, so it is compared as text.
  columns <- lapply(sheet[all.vars(term)], function(x) if (is.factor(x)) as.character(x) else x)
  tryCatch(suppressWarnings(eval(term, columns, functions)), error = function(error) {
    abort("The formula's '", deparse1(term), "' fails (", conditionMessage(error), ").")
  })
}
