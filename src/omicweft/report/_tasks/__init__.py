"""All that the page says differently of classes, numbers and survival."""

from .._analysis import Analysis
from ._base import Task, Wording
from ._classes import Classes
from ._numbers import Numbers
from ._times import Times

__all__ = ["TASKS", "Task", "Wording", "task_of"]

TASKS: dict[str, type[Task]] = {"classification": Classes, "regression": Numbers, "survival": Times}


def task_of(analysis: Analysis) -> Task:
    return TASKS[analysis.task](analysis)
