"""The shape of a TEMINET network."""

from dataclasses import dataclass

from ..storage import stored


@stored("teminet.architecture")
@dataclass(frozen=True)
class Architecture:
    heads: tuple[int, ...]
    """Of each attention level; none gives the plain network."""
    channels: tuple[int, ...]
    slope: float
    hidden: tuple[int, ...]
    dropout: float
    fusion: str
    use_pyg: bool = False
