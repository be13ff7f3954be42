"""Which code makes a fit, so that fits made by different code are never mixed."""

import functools
import hashlib
from importlib.metadata import distributions
from pathlib import Path

from .. import __version__

# XGBoost is published under two names.
_LIBRARIES = (
    "numba",
    "numpy",
    "pandas",
    "scikit-learn",
    "scipy",
    "torch",
    "xgboost",
    "xgboost-cpu",
)


@functools.cache
def omicweft() -> str:
    """The version and a digest of the source, since installs from git share a version."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        # As text, so that a checkout with Windows' line ends counts as the same.
        digest.update(file.read_text(encoding="utf-8").encode())
    return f"{__version__} (source {digest.hexdigest()[:12]})"


def libraries() -> str:
    """The versions of the libraries that shape a fit."""
    return ", ".join(
        f"{name} {found.version}" for name in _LIBRARIES for found in distributions(name=name)
    )
