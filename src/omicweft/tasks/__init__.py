"""What is predicted: classes, numbers or survival times.

Selection, folds, learners and calibration reach all three through the same few methods. Every
score has a column for each of the outcome's `classes`, and only their differences count. For
numbers and times these are the two ends of a scale, so that what explains, stores or pools a
score for classes does the same for them.
"""

from .classification import MAX_CLASSES, Labels
from .regression import Numbers
from .scale import POLES, Scale
from .survival import Times, checked_times

type Outcome = Labels | Numbers | Times

__all__ = [
    "MAX_CLASSES",
    "POLES",
    "Labels",
    "Numbers",
    "Outcome",
    "Scale",
    "Times",
    "checked_times",
]
