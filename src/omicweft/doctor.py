"""Whether all that a run needs can be imported, and how to get the rest."""

import importlib
import platform
import sys

from . import __version__

# One module of each required distribution; a test keeps this in step with pyproject.toml.
REQUIRED = {
    "anndata": "anndata",
    "biom-format": "biom",
    "captum": "captum.attr",
    "click": "click",
    "cloudpickle": "cloudpickle",
    "filelock": "filelock",
    "h5py": "h5py",
    "jinja2": "jinja2",
    "joblib": "joblib",
    "lazy-loader": "lazy_loader",
    "llvmlite": "llvmlite.binding",
    "matplotlib": "matplotlib.figure",
    "mudata": "mudata",
    "networkx": "networkx",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "platformdirs": "platformdirs",
    "pooch": "pooch",
    "psutil": "psutil",
    "pyarrow": "pyarrow.parquet",
    "python-calamine": "python_calamine",
    "rdata": "rdata",
    "scikit-learn": "sklearn.linear_model",
    "scipy": "scipy.stats",
    "somadata": "somadata",
    "threadpoolctl": "threadpoolctl",
    "torch": "torch",
    "torch-geometric": "torch_geometric.nn",
    "tqdm": "tqdm",
    "xgboost": "xgboost",
    "zarr": "zarr",
}
_VERSIONS_SHOWN = ("mudata", "numba", "torch", "xgboost")
_EXTRAS = {"dask": "distributed", "mofa": "mofapy2"}


def examine() -> tuple[str, bool]:
    """The findings as text, and whether a run has all that it needs."""
    rows = {"omicweft": __version__, "Python": f"{platform.python_version()} ({sys.executable})"}
    broken = {name: error for name, module in REQUIRED.items() if (error := _failure(module))}
    if broken:
        rows |= {name: f"does not import ({error})" for name, error in broken.items()}
        return f"{_table(rows)}\n\n{_remedy(broken)}", False

    import joblib
    import torch

    from .graphs import rbridge

    rows |= {name: sys.modules[name].__version__ for name in _VERSIONS_SHOWN}
    rows["cores"] = str(joblib.cpu_count())
    rows["GPU"] = torch.cuda.get_device_name() if torch.cuda.is_available() else "none (not needed)"
    for extra, module in _EXTRAS.items():
        error = _failure(module)
        rows[extra] = f"missing ({error}); install omicweft's extra [{extra}]" if error else "ready"
    for name, status in rbridge.status().items():
        rows[name] = status.version or f"missing; {status.hint}"
    verdict = (
        f"All {len(REQUIRED)} required libraries import. "
        "By default omicweft runs SNF and WGCNA in Python, which gives R's results sooner."
    )
    return f"{_table(rows)}\n\n{verdict}", True


def _failure(module: str) -> str | None:
    try:
        importlib.import_module(module)
    except Exception as error:  # A broken library can raise anything.
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
    return None


def _remedy(broken: dict[str, str]) -> str:
    remedy = "omicweft cannot run: install it again in a new environment"
    if sys.platform == "darwin" and "xgboost" in broken:
        return f"{remedy}, and give XGBoost its OpenMP with `brew install libomp`."
    return f"{remedy}."


def _table(rows: dict[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(f"{name:<{width}}{finding}" for name, finding in rows.items())
