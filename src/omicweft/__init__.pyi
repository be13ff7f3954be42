from . import datasets, get, io, learners, models, parallel, pl, pp, report, tl
from .errors import DataWarning, InputError
from .io import read
from .models import load
from .workflow.job import run

__all__ = [
    "DataWarning",
    "InputError",
    "datasets",
    "get",
    "io",
    "learners",
    "load",
    "models",
    "parallel",
    "pl",
    "pp",
    "read",
    "report",
    "run",
    "tl",
]

__version__: str
