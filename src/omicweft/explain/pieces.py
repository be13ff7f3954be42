"""One member's score for one part, as a function of its scaled features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..data.cohort import Cohort
from ..learners.base import Forward, Member
from ..preprocessing.pipeline import Inputs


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
        if part not in member.part_names:
            return None
        pipelines = member.pipelines_of(part)
        inputs = Inputs.of(cohort, pipelines)
        baseline = np.hstack([pipeline.baseline for pipeline in pipelines.values()])
        return cls(
            member.explainable(), part, list(pipelines), inputs.joined, baseline, inputs.present
        )

    @property
    def widths(self) -> list[int]:
        return [len(self.member.pipelines[name].feature_names_out) for name in self.layers]

    def split(self, array: np.ndarray, axis: int = 1) -> list[np.ndarray]:
        return np.split(array, np.cumsum(self.widths)[:-1], axis)

    def by_layer(self, array: np.ndarray) -> Iterator[tuple[str, pd.Index, np.ndarray]]:
        """Each layer, its features, and their columns of `array`: zero for those who lack it."""
        for name, block, has in zip(self.layers, self.split(array), self.present.T, strict=True):
            block[~has] = 0
            yield name, self.member.pipelines[name].feature_names_out, block

    def differentiable(self) -> Forward | None:
        """The score in torch's own operations, if it has a gradient."""
        return self.member.differentiable(self.part)

    def attribute(self) -> np.ndarray | None:
        """Patients × features × classes, if the member can tell by itself."""
        return self.member.attribute(self.part, Inputs(self.split(self.values), self.present))

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """The score of any member, without a gradient."""
        inputs = Inputs(self.split(x.numpy()), present.numpy() > 0)
        scores = inputs.where_any(self.member.score_part(self.part, inputs))
        return torch.from_numpy(np.nan_to_num(scores))
