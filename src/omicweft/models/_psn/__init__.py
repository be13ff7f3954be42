"""Patient similarity networks: a patient's place among the others is what is classified."""

from ._member import PsnMember, View
from ._model import PSN

__all__ = ["PSN", "PsnMember", "View"]
