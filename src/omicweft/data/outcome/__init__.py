"""What is predicted: classes, numbers or survival times.

Selection, folds, learners and calibration reach all three through the same few methods. Every
score has a column for each of the outcome's `classes`, and only their differences count. For
numbers and times these are the two ends of a scale, so that what explains, stores or pools a
score for classes does the same for them.
"""

from typing import TypeAlias

from ._labels import MAX_CLASSES, Labels
from ._numbers import Numbers
from ._scale import POLES, Scale
from ._times import Times, checked_times

Outcome: TypeAlias = Labels | Numbers | Times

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
