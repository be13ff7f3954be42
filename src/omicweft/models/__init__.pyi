from ._base import Model, Preprocessing
from ._block_pls import BlockPLSDA
from ._comparators import Clinical, Comparator
from ._ensemble import Ensemble
from ._mofa import MOFA
from ._panel import Panel
from ._psn import PSN
from ._teminet import TEMINET
from .loading import load

__all__ = [
    "MOFA",
    "PSN",
    "TEMINET",
    "BlockPLSDA",
    "Clinical",
    "Comparator",
    "Ensemble",
    "Model",
    "Panel",
    "Preprocessing",
    "load",
]
