"""What is predicted: classes, numbers or survival times. One class holds all that differs."""

from .base import Outcome
from .classification import MAX_CLASSES, Labels
from .regression import Numbers
from .scale import POLES
from .survival import Times, checked_times

TASKS: dict[str, type[Outcome]] = {kind.task: kind for kind in (Labels, Numbers, Times)}

__all__ = [
    "MAX_CLASSES",
    "POLES",
    "TASKS",
    "Labels",
    "Numbers",
    "Outcome",
    "Times",
    "checked_times",
]
