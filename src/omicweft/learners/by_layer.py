"""A learner of all layers at once, fitted to each alone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..data.cohort import Cohort
from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.settings import NothingToLearnError
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from .base import JOINT, BaseLearner, Member


@stored("by_layer.member")
@dataclass(frozen=True, eq=False)
class ByLayerMember(Member):
    members: dict[str, Member]

    @property
    def pipelines(self) -> dict[str, Pipeline]:  # type: ignore[override]
        return {name: member.pipelines[name] for name, member in self.members.items()}

    @property
    def part_names(self) -> list[str]:
        return list(self.members)

    def decision_function(self, cohort: Cohort) -> dict[str, np.ndarray]:
        found = {name: member.decision_function(cohort) for name, member in self.members.items()}
        return {name: scores[JOINT] for name, scores in found.items() if scores}

    def score_part(self, part: str, inputs: Inputs) -> np.ndarray:
        return self.members[part].score_part(JOINT, inputs)

    def attribute(self, part: str, inputs: Inputs) -> np.ndarray | None:
        return self.members[part].attribute(JOINT, inputs)

    def explainable(self) -> Member:
        return ByLayerMember({name: member.explainable() for name, member in self.members.items()})

    def network_relevance(self, cohort: Cohort) -> list[tuple[str, float]]:
        return [row for member in self.members.values() for row in member.network_relevance(cohort)]

    @property
    def networks(self) -> list[dict[str, object]]:
        return [row for member in self.members.values() for row in member.networks]


@stored("by_layer")
@dataclass(eq=False)
class ByLayer(BaseLearner):
    learner: BaseLearner
    per_layer = True

    def fit_cohort(self, training: Study, seed: int) -> ByLayerMember:
        members = {}
        for name in training.cohort.layers:
            with suppress(NothingToLearnError):
                alone = replace(training, cohort=training.cohort.only([name]))
                members[name] = self.learner.fit_cohort(alone, seed)
        if not members:
            raise NothingToLearnError
        return ByLayerMember(members)

    def describe(self, outcome: type[Outcome]) -> str:
        return f"{self.learner.describe(outcome)} for each layer"

    def details(self, members: Sequence[ByLayerMember], outcome: type[Outcome]) -> Iterator[str]:
        return self.learner.details([m for each in members for m in each.members.values()], outcome)
