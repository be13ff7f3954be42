#' Set up Python
#'
#' `ow_install()` makes the virtual environment `r-omicweft`, and installs the Python package in
#' it. Later R sessions find it by themselves. To use your own Python instead, install omicweft
#' there, and set `RETICULATE_PYTHON` or call [reticulate::use_python()] before the first call.
#'
#' On Linux, pip's torch brings gigabytes of CUDA, which omicweft does not need. To avoid them,
#' pass the index of the CPU build, from <https://pytorch.org>, as
#' `pip_options = c("--extra-index-url", url)`.
#'
#' @param source The folder of a clone, or a git URL, of the same version as this R package.
#' @param extras Optional parts: `"mofa"` for that comparator.
#' @param python Python 3.11 or later, built with a shared library, to make the environment from.
#' @param pip_options More arguments for `pip install`.
#' @param topic A step, such as `"ow_teminet"`; a table of [ow_get()], such as `"get.biomarkers"`;
#'   or another name that a help page gives, such as `"tl.study_layers"`.
#' @return `ow_install()` returns the environment's Python, invisibly. `ow_available()` is `TRUE`
#'   if the Python package can be used. `ow_doctor()` prints what is installed, and `ow_help()` a
#'   function's settings and defaults; both return that text, invisibly.
#' @examples
#' if (ow_available()) {
#'   ow_doctor()
#'   ow_help("ow_stability")
#' }
#' @export
ow_install <- function(source, extras = character(), python = Sys.which("python3"),
                       pip_options = character()) {
  requirement <- pip_requirement(source, extras)
  home <- path.expand(file.path(reticulate::virtualenv_root(), "r-omicweft"))
  own <- file.path(home, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
  if (!file.exists(own)) {
    run(python, c("-c", "import sys; sys.exit(sys.version_info < (3, 11))"), paste0(
      "'", python, "' is not Python 3.11 or later: install one, and give its path as `python`."
    ))
    run(python, c("-m", "venv", home), paste0("Python could not make an environment in ", home))
  }
  run(
    own, c("-m", "pip", "install", "--upgrade", pip_options, "--", requirement),
    "pip could not install omicweft: its own message is above."
  )
  message("omicweft is set up. If this session has used Python already, restart R.")
  invisible(own)
}

pip_requirement <- function(source, extras) {
  check_text(source, "source")
  extras <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]")
  if (file.exists(file.path(source, "pyproject.toml"))) {
    return(paste0(normalizePath(source), extras))
  }
  if (!grepl("://", source, fixed = TRUE)) {
    abort("'", source, "' is neither a clone of omicweft nor a URL such as https://host/repo.git.")
  }
  paste0("omicweft", extras, " @ git+", sub("^git\\+", "", source))
}

run <- function(program, arguments, failure) {
  found <- nzchar(Sys.which(program))
  if (!found || system2(program, shQuote(arguments), env = own_libraries()) != 0) {
    abort(failure, class = "omicweft_setup_error")
  }
}

# R puts the system's libraries first, so a Python from pyenv would load the system's libpython,
# and lose its ssl module. Those folders are searched last in any case.
own_libraries <- function() {
  folders <- strsplit(Sys.getenv("LD_LIBRARY_PATH"), ":", fixed = TRUE)[[1]]
  if (!length(folders)) return(character())
  folders <- folders[!grepl("^/usr/lib(64|/[^/]+-linux-gnu)?/?$", folders)]
  paste0("LD_LIBRARY_PATH=", shQuote(paste(folders, collapse = ":")))
}

#' @rdname ow_install
#' @export
ow_available <- function() {
  tryCatch(!is.null(bridge()), omicweft_setup_error = function(error) FALSE)
}

#' @rdname ow_install
#' @export
ow_doctor <- function() {
  show_text(c(ask("doctor"), paste("Python is", reticulate::py_config()$python)))
}

#' @rdname ow_install
#' @export
ow_help <- function(topic) {
  show_text(ask("manual", name = check_text(topic, "topic")))
}

show_text <- function(lines) {
  writeLines(lines)
  invisible(lines)
}
