"""All that the page says differently of classes, numbers and survival."""

from .._analysis import Analysis
from ._base import Task
from ._classes import Classes
from ._numbers import Numbers
from ._times import Times

__all__ = ["Classes", "Task", "task_of"]


def task_of(analysis: Analysis) -> Task:
    kinds: dict[str, type[Task]] = {
        "classification": Classes,
        "regression": Numbers,
        "survival": Times,
    }
    return kinds[analysis.task](analysis)
