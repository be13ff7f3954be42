"""Bundled, downloaded and simulated cohorts."""

from ._crc_microbiome import crc_microbiome
from ._miniacc import miniacc
from ._rosmap import rosmap
from ._simulate import simulate

__all__ = ["crc_microbiome", "miniacc", "rosmap", "simulate"]
