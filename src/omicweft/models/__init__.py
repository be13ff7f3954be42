"""Estimators that follow scikit-learn and take a MuData."""

from ..data.preprocessing import Preprocessing
from ._base import Model
from ._comparators import Comparator
from ._ensemble import Ensemble
from ._registry import load
from ._teminet import TEMINET

__all__ = ["TEMINET", "Comparator", "Ensemble", "Model", "Preprocessing", "load"]
