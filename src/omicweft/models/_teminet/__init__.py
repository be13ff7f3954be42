"""TEMINET: graph attention on each layer's co-expression network, fused by uncertainty."""

from ._member import STEPS, TeminetLearner, TeminetMember
from ._model import TEMINET

__all__ = ["STEPS", "TEMINET", "TeminetLearner", "TeminetMember"]
