connection <- new.env(parent = emptyenv())

abort <- function(..., class = "omicweft_input_error") {
  stop(errorCondition(paste0(...), class = c(class, "omicweft_error")))
}

warn <- function(text) {
  warning(warningCondition(text, class = "omicweft_warning"))
}

# Every call into Python. Arguments cross as data, never as code.
ask <- function(verb, ...) {
  arguments <- encode_dict(list(...))
  reply <- bridge()$call(verb, arguments, show_output)
  for (text in reply$warnings) warn(text)
  if (!is.null(reply$refusal)) abort(reply$refusal)
  if (!is.null(reply$failure)) abort(reply$failure, class = "omicweft_python_error")
  decode(reply$value)
}

# Not message(): a handler that exits would jump over Python's frames.
show_output <- function(text, progress) {
  cat(text, file = if (progress) stderr() else "")
}
