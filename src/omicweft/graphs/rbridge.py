"""The only door to R. Nothing here imports rpy2 or starts R until it is asked to."""

import functools
import importlib
import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import threading
import warnings
from typing import Any, Literal, NamedTuple

import numpy as np

from ..errors import InputError, Option, check_choice

type Backend = Literal["auto", "r", "python"]
type Resolved = Literal["r", "python"]

HINTS = {
    "R": "install R 4.5 or later (https://www.r-project.org) and put it on PATH, or set R_HOME",
    "rpy2": "run pip install rpy2, which needs R 4.5 or later",
    "WGCNA": 'in R, run install.packages("BiocManager"); BiocManager::install("WGCNA")',
    "SNFtool": 'in R, run install.packages("SNFtool")',
}

# Swallows all that R would print. An error comes back as text in a list, for the same reason.
# Loading WGCNA draws random numbers, so the workspace's seed is put back as it was.
_QUIETLY = """function(f, ...) {
    workspace <- globalenv()
    seed <- workspace$.Random.seed
    on.exit({
        workspace$.Random.seed <- seed
        if (is.null(seed)) rm(".Random.seed", envir = workspace)
    })
    utils::capture.output(result <- tryCatch(
        suppressWarnings(suppressMessages(f(...))),
        error = function(e) list(conditionMessage(e))
    ))
    result
}"""

HOSTED = "OMICWEFT_CALLED_FROM_R"
"""Set during a call from R, so that worker processes choose the backend as their parent does."""

_LIBRARY_PATH = "LD_LIBRARY_PATH"
_lock = threading.RLock()  # R has one thread


class RError(RuntimeError):
    """A call into R failed."""


class Status(NamedTuple):
    """A component's version (None if it cannot be used), and a line on how to get it."""

    version: str | None
    hint: str


def resolve_backend(backend: str, package: str) -> Resolved:
    """Say which backend will run a method of the R package `package`.

    ``"auto"`` is Python, which gives the same results sooner. ``"r"`` raises rather than fall back.
    """
    check_choice("backend", backend, ("auto", "r", "python"))
    if backend != "r":
        return "python"
    if _r_is_host():
        raise InputError("rpy2 can crash the R session that hosts it: use backend 'python'.")
    if problem := _problem(package):
        component, reason = problem
        raise InputError(t"{reason}: {HINTS[component]}; or use {Option('backend', 'python')}.")
    return "r"


def status() -> dict[str, Status]:
    """Report on R, rpy2, WGCNA and SNFtool. Starts R if it can."""
    if _r_is_host():
        return dict.fromkeys(HINTS, Status(None, "not used when omicweft is called from R"))
    found = {name: Status(None, hint) for name, hint in HINTS.items()}
    versions = {}
    if problem := _start():
        component, reason = problem
        found[component] = Status(None, f"{reason}: {HINTS[component]}")
        for package in ("WGCNA", "SNFtool"):
            found[package] = Status(None, f"needs R and rpy2; then, {HINTS[package]}")
        versions["R"] = _version_of_r_program()
        if component == "R" and importlib.util.find_spec("rpy2"):
            versions["rpy2"] = importlib.metadata.version("rpy2")
    else:
        versions["R"] = _run("function() as.character(getRversion())")[0]
        versions["rpy2"] = importlib.metadata.version("rpy2")
        for package in ("WGCNA", "SNFtool"):
            if problem := _problem(package):
                found[package] = Status(None, f"{problem[1]}: {HINTS[package]}")
            else:
                versions[package] = _run("getNamespaceVersion", package)[0]
    return found | {name: Status(v, HINTS[name]) for name, v in versions.items() if v}


def call(package: str, function: str, *args: Any) -> np.ndarray:
    """Call the R source `function` with the package's namespace and `args`; return its numbers.

    Arrays go in as double vectors or matrices, and lists as lists.
    """
    resolve_backend("r", package)
    with _lock:
        result = _run(function, _namespace(package), *args)
        shape = tuple(result.do_slot("dim")) if "dim" in result.list_attrs() else (-1,)
        # The copy outlives R's garbage collector.
        return np.array(result.memoryview(), dtype=np.float64).reshape(shape, order="F")


def _r_is_host() -> bool:
    # "rpycall" is reticulate's own built-in module.
    return "rpycall" in sys.modules or HOSTED in os.environ


def _rinterface() -> Any:
    return importlib.import_module("rpy2.rinterface")


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__


def _r_program() -> str | None:
    home = os.environ.get("R_HOME")
    return shutil.which("R", path=f"{home}{os.sep}bin" if home else None)


def _version_of_r_program() -> str | None:
    if not (program := _r_program()):
        return None
    try:
        banner = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30)
    except OSError, subprocess.TimeoutExpired:
        return None
    version = re.search(r"R version (\S+)", banner.stdout + banner.stderr)
    return version[1] if version else None


@functools.cache
def _start() -> tuple[str, str] | None:
    """Start R, or name the component at fault and what is wrong with it."""
    if importlib.util.find_spec("rpy2") is None:
        return "rpy2", "rpy2 is not installed"
    # On Windows rpy2 can also find R through the registry.
    if sys.platform != "win32" and not _r_program():
        return "R", "R was not found"
    libraries = os.environ.get(_LIBRARY_PATH)
    try:
        with _lock, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # rpy2 lists each variable that R's start-up sets
            _rinterface().initr()
    except Exception as error:  # a broken rpy2 raises OSError, ffi.error, ValueError and more
        return "rpy2", f"rpy2 is installed but cannot start R ({_one_line(error)})"
    finally:
        # rpy2 puts the system's libraries first. That does nothing for this process, and can give
        # a worker the system's libpython in place of its own, on which it crashes.
        os.environ.pop(_LIBRARY_PATH, None)
        if libraries is not None:
            os.environ[_LIBRARY_PATH] = libraries
    return None


@functools.cache
def _problem(package: str) -> tuple[str, str] | None:
    if problem := _start():
        return problem
    try:
        _namespace(package)
    except RError as error:
        if _run("function(name) system.file(package = name)", package)[0]:
            return package, f"The R package {package} does not load ({_one_line(error)})"
        return package, f"The R package {package} is not installed"
    return None


def _namespace(package: str) -> Any:
    return _run("loadNamespace", package)


@functools.cache
def _compile(source: str) -> Any:
    r = _rinterface()
    # Under the base environment, a function neither sees nor changes the user's workspace.
    return r.baseenv["eval"](r.parse(source), r.baseenv)


def _run(function: str, *args: Any) -> Any:
    with _lock:
        result = _compile(_QUIETLY)(_compile(function), *map(_to_r, args))
        if isinstance(result, _rinterface().ListSexpVector):
            raise RError(result[0][0])
        return result


def _to_r(value: Any) -> Any:
    r = _rinterface()
    if isinstance(value, list):
        return r.ListSexpVector([_to_r(item) for item in value])
    if isinstance(value, np.ndarray):
        flat = np.ascontiguousarray(value.ravel(order="F"), dtype=np.float64)
        vector = r.FloatSexpVector.from_memoryview(flat.data)
        if value.ndim > 1:
            vector.do_slot_assign("dim", r.IntSexpVector(value.shape))
        return vector
    return value.item() if isinstance(value, np.generic) else value
