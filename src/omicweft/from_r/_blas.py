"""Load torch so that it calls its own BLAS.

On Linux it would bind to the one that R has loaded. That rounds differently, so training would
drift from Python's, and it may be the slow reference BLAS.
"""

import importlib
import os
import sys

if hasattr(os, "RTLD_DEEPBIND"):
    flags = sys.getdlopenflags()
    sys.setdlopenflags(flags | os.RTLD_DEEPBIND)
    try:
        importlib.import_module("torch")
    finally:
        sys.setdlopenflags(flags)
