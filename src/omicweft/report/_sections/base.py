"""What the page asks of a section."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .._analysis import Analysis
from .._blocks import Block
from .._tasks import Task

type Topic = Literal["Data", "Model", "Evaluation", "Markers", "Software"]


def _nothing(analysis: Analysis, task: Task) -> Iterable[str]:
    return ()


@dataclass(frozen=True)
class Section:
    title: str
    """Neighbours with the same title are shown as one."""
    blocks: Callable[[Analysis, Task], Iterable[Block]]
    """A section that yields nothing is left out, and one that raises says so."""
    findings: Callable[[Analysis, Task], Iterable[str]] = _nothing
    """Serious ones, which stand at the top of the page."""
    methods: Callable[[Analysis, Task], Iterable[str]] = _nothing
    """Sentences for the Methods, on the steps that were taken and no others."""
    topic: Topic = "Evaluation"
    """The paragraph that they join."""
    folded: bool = False
    """For what few readers need: only its title is shown until it is opened, or printed."""
