"""What is installed, and how to get the rest."""

import platform
from importlib.metadata import version

import joblib
import torch

from ..graphs import rbridge


def findings() -> str:
    rows = {name: version(name) for name in ("omicweft", "torch", "numba", "mudata")}
    rows["Python"] = platform.python_version()
    rows["cores"] = str(joblib.cpu_count())
    rows["GPU"] = torch.cuda.get_device_name() if torch.cuda.is_available() else "none (not needed)"
    for name, status in rbridge.status().items():
        rows[name] = status.version or f"missing; {status.hint}"
    backends = " and ".join(
        f"{package} in {'R' if rbridge.resolve_backend('auto', package) == 'r' else 'Python'}"
        for package in ("WGCNA", "SNFtool")
    )
    lines = [f"{name:<10}{finding}" for name, finding in rows.items()]
    return "\n".join(
        [*lines, "", f"By default omicweft runs {backends}; the results are the same."]
    )
