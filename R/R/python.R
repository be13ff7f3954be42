connection <- new.env(parent = emptyenv())

abort <- function(..., class = "omicweft_input_error") {
  stop(errorCondition(paste0(...), class = c(class, "omicweft_error")))
}

warn <- function(text) {
  warning(warningCondition(text, class = "omicweft_warning"))
}

# Python starts here, at first use.
bridge <- function() {
  if (is.null(connection$bridge)) {
    connection$bridge <- tryCatch(connect(), error = function(error) {
      abort(
        "omicweft has no usable Python (", first_line(conditionMessage(error)), "): run ",
        "ow_install(\"<clone or git URL>\") and restart R, or set RETICULATE_PYTHON to a Python ",
        "that has omicweft.",
        class = "omicweft_setup_error"
      )
    })
  }
  connection$bridge
}

connect <- function() {
  # reticulate would download a Python of its own, which cannot have omicweft.
  offers <- c(RETICULATE_USE_MANAGED_VENV = "no", RETICULATE_MINICONDA_ENABLED = "FALSE")
  offers <- offers[!names(offers) %in% names(Sys.getenv())]
  if (length(offers)) do.call(Sys.setenv, as.list(offers))
  on.exit(Sys.unsetenv(as.character(names(offers))))
  # Asked for this module first, reticulate prefers the environment called "r-omicweft".
  module <- reticulate::import("omicweft.from_r")
  theirs <- reticulate::import("omicweft")$`__version__`
  ours <- as.character(utils::packageVersion("omicweft"))
  release <- function(version) sub("^(\\d+\\.\\d+).*", "\\1", version)
  if (release(theirs) != release(ours)) {
    abort("it has omicweft ", theirs, ", and this R package is ", ours)
  }
  reg.finalizer(connection, function(connection) module$close(), onexit = TRUE)
  module
}

first_line <- function(text) {
  sub("[.:]?\\s*(\n.*)?$", "", trimws(text))
}

# Every call into Python. Arguments cross as data, never as code.
ask <- function(verb, ...) {
  arguments <- encode_dict(list(...))
  reply <- bridge()$call(verb, arguments, show_progress)
  for (text in reply$warnings) warn(text)
  if (!is.null(reply$refusal)) abort(reply$refusal)
  if (!is.null(reply$failure)) abort(reply$failure, class = "omicweft_python_error")
  decode(reply$value)
}

# Not message(): a handler that exits would jump over Python's frames.
show_progress <- function(text) {
  cat(text, file = stderr())
}
