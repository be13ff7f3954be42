# Finding Python, and saying what is wrong with it.

python_version <- "3.14"
environment_name <- "r-omicweft"

# Python starts here, at first use. With `make`, reticulate may download an environment.
bridge <- function(make = TRUE) {
  if (is.null(connection$bridge)) {
    started_before <- reticulate::py_available()
    connection$bridge <- tryCatch(connect(make), error = function(error) {
      abort(setup_failure(error, started_before), class = "omicweft_setup_error")
    })
  }
  connection$bridge
}

connect <- function(make) {
  if (!reticulate::py_available()) start_python(make)
  theirs <- reticulate::import("omicweft")
  # 0.1.0 had no __version__.
  theirs <- if (reticulate::py_has_attr(theirs, "__version__")) theirs$`__version__` else "0.1.0"
  ours <- as.character(utils::packageVersion("omicweft"))
  release <- function(version) sub("^(\\d+\\.\\d+).*", "\\1", version)
  if (release(theirs) != release(ours)) {
    abort("it has omicweft ", theirs, ", and this R package is ", ours)
  }
  module <- reticulate::import("omicweft.from_r")
  reg.finalizer(connection, function(connection) module$close(), onexit = TRUE)
  module
}

# reticulate obeys RETICULATE_PYTHON and use_python() before either of these two variables. Left to
# itself it would take any ./.venv, or download an environment without omicweft.
start_python <- function(make) {
  if (length(chosen_by_variable())) return(reticulate::import("sys"))
  found <- Find(has_omicweft, c(Sys.getenv("VIRTUAL_ENV"), own_environment(), ".venv", "venv"))
  managed <- is.null(found) && make && may_manage()
  if (managed) {
    reticulate::py_require(pip_requirement(installed_from(), NULL), python_version)
    message("Making a Python environment for omicweft. On Linux this downloads about 3 GB, once.")
  }
  withr::local_envvar(RETICULATE_USE_MANAGED_VENV = if (managed) "yes" else "no")
  if (!is.null(found)) withr::local_envvar(VIRTUAL_ENV = normalizePath(found))
  if (is.null(found) && !managed && !worth_starting()) abort("it lacks omicweft")
  reticulate::import("sys")
}

chosen_by_variable <- function() {
  chosen <- Sys.getenv(c("RETICULATE_PYTHON", "RETICULATE_PYTHON_ENV"))
  utils::head(chosen[!chosen %in% c("", "managed")], 1)
}

may_manage <- function() {
  declined <- tolower(Sys.getenv("RETICULATE_USE_MANAGED_VENV")) %in% c("no", "false", "0")
  !declined && !is.null(installed_from()) && !imports_omicweft(Sys.which("python3"))
}

# R can start only one Python, so one without omicweft is left alone: then ow_install() needs no
# restart. What reticulate would start is noted for the message.
worth_starting <- function() {
  config <- suppressWarnings(reticulate::py_discover_config("omicweft"))
  connection$tried <- config
  !is.null(config$required_module_path)
}

own_environment <- function() {
  path.expand(file.path(reticulate::virtualenv_root(), environment_name))
}

has_omicweft <- function(folder) {
  libraries <- c(
    list.files(file.path(folder, "lib"), "^python", full.names = TRUE), file.path(folder, "Lib")
  )
  installed <- list.files(file.path(libraries, "site-packages"), "^omicweft-.*info$")
  nzchar(folder) && length(installed) > 0
}

imports_omicweft <- function(python) {
  code <- "import importlib.util as u; print(u.find_spec('omicweft') is not None)"
  identical(python_says(python, code), "True")
}

# What remotes or pak noted of the clone or the repository that this R package came from.
installed_from <- function(about = utils::packageDescription("omicweft")) {
  type <- about$RemoteType %||% ""
  if (type == "local") {
    clone <- dirname(sub("^local::", "", about$RemoteUrl %||% about$RemotePkgRef))
    return(if (file.exists(file.path(clone, "pyproject.toml"))) clone)
  }
  url <- switch(type,
    git = , git2r = , xgit = about$RemoteUrl,
    github = paste0("https://github.com/", about$RemoteUsername, "/", about$RemoteRepo)
  )
  if (!is.null(url)) paste(c(as_url(url), about$RemoteSha), collapse = "@")
}

# One sentence with the Python that was tried, and the one call that mends it.
setup_failure <- function(error, started_before) {
  running <- reticulate::py_available()
  config <- if (running) reticulate::py_config() else connection$tried
  tried <- c(config$python, chosen_by_variable(), paste("of", own_environment()))[1]
  version <- if (length(config$version)) as.character(config$version)
  reason <- sub("[.:]?\\s*(\n.*)?$", "", trimws(conditionMessage(error)))
  paste0(
    "omicweft cannot use the Python ", tried, " (", paste(c(version, reason), collapse = "; "),
    "): ", setup_remedy(config, version, started_before), if (running) ", and restart R", "."
  )
}

setup_remedy <- function(config, version, started_before) {
  source <- if (is.null(installed_from())) "\"<clone or git URL>\""
  variable <- names(chosen_by_variable())
  in_code <- isTRUE(grepl("use_python", config$forced))
  if ((length(variable) || in_code) && identical(version, python_version)) {
    arguments <- c(source, paste("into =", deparse(config$python)))
    return(paste0("run ow_install(", toString(arguments), ")"))
  }
  if (length(variable)) return(paste0("run Sys.unsetenv(\"", variable, "\") before using Python"))
  if (in_code) return("leave out use_python()")
  own <- own_environment()
  if (started_before && has_omicweft(own) && !startsWith(config$python, own)) {
    return("call ow_available() before other packages start Python")
  }
  paste0("run ow_install(", source, ")")
}
