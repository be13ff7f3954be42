"""One member's score for one part, as a function of its scaled features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..data.cohort import Cohort, Layer
from ..learners.base import JOINT, Member
from ..learners.psn.learner import TransductiveMember
from ..learners.tabular import TabularMember
from ..learners.teminet import TeminetMember
from ..preprocessing.settings import Inputs
from .estimators import twin
from .placement import placing

Forward = Callable[[Tensor, Tensor], Tensor]
"""From patients × features, and patients × layers for who has which, to patients × classes."""


@dataclass(frozen=True, eq=False)
class Piece:
    """The features are those of the part's layers, side by side."""

    member: Member
    part: str
    layers: list[str]
    values: np.ndarray
    baseline: np.ndarray
    """The training means, which also stand in for a layer that a patient lacks."""
    present: np.ndarray

    @classmethod
    def of(cls, member: Member, part: str, cohort: Cohort) -> Self | None:
        """None if the member has no such part."""
        own = {name: p for name, p in member.preprocessors.items() if part in (name, JOINT)}
        if not own or (isinstance(member, TabularMember) and part not in member.parts):
            return None
        if isinstance(member, TransductiveMember):
            member = placing(member)
        inputs = Inputs.of(cohort, own)
        means = [p.scaler.apply(p.scaler.mean) for p in own.values()]
        return cls(
            member, part, list(own), np.hstack(inputs.values), np.hstack(means), inputs.present
        )

    @property
    def widths(self) -> list[int]:
        return [len(self.member.preprocessors[name].features) for name in self.layers]

    def split(self, array: np.ndarray, axis: int = 1) -> list[np.ndarray]:
        return np.split(array, np.cumsum(self.widths)[:-1], axis)

    def by_layer(self, array: np.ndarray) -> Iterator[tuple[str, list[str], np.ndarray]]:
        """Each layer, its features, and their columns of `array`: zero for those who lack it."""
        for name, block, has in zip(self.layers, self.split(array), self.present.T, strict=True):
            block[~has] = 0
            yield name, self.member.preprocessors[name].features, block

    def differentiable(self) -> Forward | None:
        """The score in torch's own operations, if it has a gradient."""
        member = self.member
        if isinstance(member, TeminetMember):
            if self.part == JOINT:
                return lambda x, present: member.network(x.split(self.widths, 1), present)[1]
            encoder = member.network.encoders[list(member.preprocessors).index(self.part)]
            return lambda x, present: encoder(x)[1]
        if isinstance(member, TabularMember) and (part := member.parts[self.part]).seen.all():
            return twin(part.scorer)
        return None

    def forward(self) -> Forward:
        """The score of any member, with or without a gradient."""
        if forward := self.differentiable():
            return forward
        member: Any = self.member
        as_given = {name: _AsGiven(own.features) for name, own in member.preprocessors.items()}
        return partial(self._scores, replace(member, preprocessors=as_given))

    def _scores(self, member: Member, x: Tensor, present: Tensor) -> Tensor:
        layers = {}
        for name, block, has in zip(self.layers, x.split(self.widths, 1), present.T, strict=True):
            rows = np.where(has.numpy() > 0, np.arange(len(x)), -1)
            layers[name] = Layer(name, block.numpy(), pd.Index([]), np.empty(0), rows)
        scores = member.scores(Cohort(pd.RangeIndex(len(x)), layers))[self.part]
        return torch.from_numpy(np.nan_to_num(scores))


@dataclass(frozen=True)
class _AsGiven:
    """Takes a preprocessor's place when the values are already scaled."""

    features: list[str]

    def apply(self, layer: Layer) -> np.ndarray:
        return layer.matrix[layer.present]
