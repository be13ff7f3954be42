"""What a check is given, and what it gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..data.cohort import Layer
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from ..tasks.study import Study
from .sketches import Sketch, sketches_of

type Level = Literal["ok", "note", "serious"]


@dataclass(frozen=True)
class Finding:
    """A serious one means that the data or the scores cannot be taken at face value."""

    level: Level
    text: str
    layer: str = ""
    column: str = ""
    """A column of the sample sheet, within whose levels the models should also be scored."""
    banded: bool = False
    """Whether those levels are bands of its numbers or dates."""
    check: str = ""


@dataclass(frozen=True, eq=False)
class Subject:
    """The training patients, with what several checks need of them."""

    study: Study
    preprocessing: Preprocessing

    @cached_property
    def sketches(self) -> dict[str, Sketch]:
        used = self.preprocessing.of_layer
        return {n: p for n, p in sketches_of(self.study.cohort).items() if used(n)["use"]}

    @property
    def layers(self) -> dict[str, Layer]:
        """Those that are used, and that some patient has."""
        layers, used = self.study.cohort.layers, self.preprocessing.of_layer
        return {n: layer for n, layer in layers.items() if used(n)["use"] and layer.present.any()}

    def transform(self, layer: str) -> Transform:
        kind = self.preprocessing.of_layer(layer)["transform"]
        return Transform.fit(self.study.cohort.layers[layer], kind)

    @cached_property
    def response(self) -> np.ndarray:
        """Patients × directions of the outcome: one fewer than the classes, or a single one."""
        return self.study.outcome.indicators[:, 1:]

    @cached_property
    def independent(self) -> np.ndarray:
        """Masks one patient for each outcome in each group, so that tests count nobody twice."""
        groups = np.arange(len(self.study)) if self.study.groups is None else self.study.groups
        if self.study.units < 20:  # centres, not donors
            return np.ones(len(groups), bool)
        keys = np.column_stack([groups, self.study.outcome.array])
        return np.isin(np.arange(len(keys)), np.unique(keys, axis=0, return_index=True)[1])


@dataclass(frozen=True)
class Check:
    name: str
    passed: str
    """What to say when nothing is found."""
    find: Callable[[Subject], Iterable[Finding]]

    def __call__(self, subject: Subject) -> list[Finding]:
        findings = list(self.find(subject)) or [Finding("ok", self.passed)]
        return [replace(finding, check=self.name) for finding in findings]


def check(passed: str) -> Callable[[Callable[[Subject], Iterable[Finding]]], Check]:
    """Make a check, named as the function is."""
    return lambda find: Check(find.__name__, passed, find)
