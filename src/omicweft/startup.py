"""Importing the libraries in a process of our own, which is most of a short command's time."""

import gc
import importlib
import sys
from types import ModuleType

_UNNEEDED = ("dask", "xarray")
"""anndata imports these wherever they are installed, for lazy arrays that no command makes."""


def load(module: str) -> ModuleType:
    """Import `module`, more quickly if nothing has been loaded yet."""
    if "anndata" in sys.modules:
        return importlib.import_module(module)
    hidden = [name for name in _UNNEEDED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    # Imports make a million objects and no garbage: searching them, now or at exit, is wasted.
    gc.disable()
    try:
        return importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]
