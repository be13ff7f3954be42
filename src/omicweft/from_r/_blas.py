"""Load torch, if it is ever needed, so that it calls its own BLAS.

On Linux it would bind to the one that R has loaded. That rounds differently, so training would
drift from Python's, and it may be the slow reference BLAS.
"""

import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _DeepLoader(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        flags = sys.getdlopenflags()
        sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
        try:
            return super().create_module(spec)
        finally:
            sys.setdlopenflags(flags)


class _TorchFinder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "torch._C" else None
        if spec and spec.origin:
            spec.loader = _DeepLoader(name, spec.origin)
        return spec


if hasattr(os, "RTLD_DEEPBIND"):
    sys.meta_path.insert(0, _TorchFinder())
