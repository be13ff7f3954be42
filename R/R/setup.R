#' Set up Python
#'
#' `ow_install()` makes the virtual environment `r-omicweft`, and installs the Python package in
#' it. Later R sessions find it by themselves.
#'
#' Python starts at first use. omicweft takes the first of these:
#' 1. the one in `RETICULATE_PYTHON` or [reticulate::use_python()];
#' 2. the active virtual environment, `r-omicweft`, or `./.venv`, if omicweft is installed there;
#' 3. the one on `PATH`, if omicweft is installed there;
#' 4. one that reticulate makes, through [reticulate::py_require()]. For this the R package must
#'    have been installed from a clone or a git URL by remotes or pak, which note the source.
#'
#' On Linux, pip's torch brings gigabytes of CUDA, which omicweft does not need. To avoid them,
#' pass the index of the CPU build, from <https://pytorch.org>, as
#' `pip_options = c("--extra-index-url", url)`.
#'
#' @param source The folder of a clone, or a git URL, of the same version as this R package. By
#'   default, the one that this package was installed from.
#' @param extras Optional parts: `"mofa"` for that comparator, `"dask"` for a cluster.
#' @param python Python 3.14, built with a shared library, to make the environment from. By default
#'   it is searched for. An environment that another Python made is replaced.
#' @param into A Python of your own to install into, in place of `r-omicweft`.
#' @param pip_options More arguments for `pip install`.
#' @param topic A step, such as `"ow_teminet"`; a table of [ow_get()], such as `"get.biomarkers"`;
#'   or another name that a help page gives, such as `"tl.study_layers"`.
#' @return `ow_install()` returns the environment's Python, invisibly. `ow_available()` is `TRUE`
#'   if the Python package can be used; it downloads nothing.
#'   `ow_doctor()` prints what is installed, and `ow_help()` a
#'   function's settings and defaults; both return that text, invisibly.
#' @examples
#' if (ow_available()) {
#'   ow_doctor()
#'   ow_help("ow_stability")
#' }
#' @export
ow_install <- function(source = NULL, extras = character(), python = NULL,
                       pip_options = character(), into = NULL) {
  if (is.null(source)) source <- installed_from()
  if (is.null(source)) abort("Give the folder of omicweft's clone, or its git URL, as `source`.")
  requirement <- pip_requirement(source, extras)
  target <- if (is.null(into)) make_environment(python) else checked_python(into)
  run(
    target, c("-m", "pip", "install", "--upgrade", pip_options, "--", requirement),
    paste0("pip could not install omicweft for ", target, ": its own message is above.")
  )
  message("omicweft is set up.", if (reticulate::py_available()) " Restart R to use it.")
  invisible(target)
}

# The Python of r-omicweft, which is made anew unless it comes from the right Python.
make_environment <- function(python) {
  home <- own_environment()
  own <- file.path(home, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
  if (is.null(python) && is_wanted(own)) return(own)
  python <- if (is.null(python)) find_python() else checked_python(python)
  base <- "import sys; print(sys.base_prefix)"
  if (!identical(python_says(own, base), python_says(python, base))) {
    failure <- paste0("The Python ", python, " could not make an environment in ", home, ".")
    run(python, c("-m", "venv", "--clear", home), failure)
  }
  own
}

find_python <- function() {
  on_path <- Filter(nzchar, Sys.which(c(paste0("python", python_version), "python3", "python")))
  found <- Find(is_wanted, on_path)
  if (is.null(found)) found <- Find(is_wanted, reticulate::virtualenv_starter(all = TRUE)$path)
  if (is.null(found)) no_python(if (length(on_path)) unique(on_path) else "python3")
  found
}

checked_python <- function(python) {
  python <- check_path(python)
  if (!is_wanted(python, or_later = TRUE)) no_python(python)
  python
}

no_python <- function(tried) {
  abort(
    "omicweft needs Python ", python_version, ", which ", quoted(tried), " is not: run ",
    "ow_install(source, python = reticulate::install_python(\"", python_version, "\")).",
    class = "omicweft_setup_error"
  )
}

is_wanted <- function(python, or_later = FALSE) {
  said <- python_says(python, "import sys; print('%d.%d' % sys.version_info[:2])")
  found <- numeric_version(c(said, "")[1], strict = FALSE)
  isTRUE(found == python_version || (or_later && found > python_version))
}

# What `code` prints; NULL if there is no such Python, or if it fails.
python_says <- function(python, code) {
  if (!nzchar(Sys.which(python))) return(NULL)
  said <- suppressWarnings(system2(python, c("-c", shQuote(code)),
    stdout = TRUE, stderr = FALSE, env = own_libraries()
  ))
  if (is.null(attr(said, "status"))) said
}

pip_requirement <- function(source, extras) {
  source <- check_path(source)
  extras <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]")
  if (file.exists(file.path(source, "pyproject.toml"))) {
    return(paste0(normalizePath(source), extras))
  }
  if (!grepl("://", url <- as_url(source), fixed = TRUE)) {
    abort("'", source, "' is neither a clone of omicweft nor a URL such as https://host/repo.git.")
  }
  paste0("omicweft", extras, " @ git+", sub("^git\\+", "", url))
}

# pip takes neither git's user@host:path nor a bare folder as a repository.
as_url <- function(source) {
  if (dir.exists(source)) return(paste0("file:///", sub("^/", "", normalizePath(source, "/"))))
  sub("^([^/:@]+@[^/:]+):", "ssh://\\1/", source)
}

run <- function(program, arguments, failure) {
  if (system2(program, shQuote(arguments), env = own_libraries()) != 0) {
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
  tryCatch(!is.null(bridge(make = FALSE)), omicweft_setup_error = function(error) FALSE)
}

#' @rdname ow_install
#' @export
ow_doctor <- function() {
  show_text(ask("doctor"))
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
