import os
import sys

import pytest

# Test files already run side by side; more threads would only get in each other's way.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

R_MARKERS = {"needs_wgcna": "WGCNA", "needs_snftool": "SNFtool"}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pytest_configure(config):
    for marker, package in R_MARKERS.items():
        config.addinivalue_line("markers", f"{marker}: runs only with R, rpy2 and {package}")


def pytest_runtest_setup(item):
    """Skip a test whose R package is absent. With OMICWEFT_REQUIRE_R set, WGCNA's must run."""
    for marker, package in R_MARKERS.items():
        if not item.get_closest_marker(marker):
            continue
        from omicweft import InputError
        from omicweft.graphs.rbridge import resolve_backend

        try:
            resolve_backend("r", package)
        except (InputError, ImportError, RuntimeError) as error:
            required = package == "WGCNA" and os.environ.get("OMICWEFT_REQUIRE_R")
            (pytest.fail if required else pytest.skip)(f"needs {package}: {error}")
