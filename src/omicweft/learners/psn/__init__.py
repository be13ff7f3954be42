"""Patient similarity networks: a patient's place among the others is what is classified."""

from .learner import PsnMember, View

__all__ = ["PsnMember", "View"]
