"""Bundled, downloaded and simulated cohorts."""

from ._miniacc import miniacc
from ._rosmap import rosmap
from ._simulate import simulate

__all__ = ["miniacc", "rosmap", "simulate"]
