"""What a method supplies, if it needs more of a cohort than a plain matrix."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..data.cohort import Cohort
from ..errors import InputError, examples
from ..preprocessing.pipeline import Inputs, Pipeline
from ..tasks import Outcome
from ..tasks.study import Study

if TYPE_CHECKING:
    from torch import Tensor

type Forward = Callable[[Tensor, Tensor], Tensor]
"""From patients × features, and patients × layers for who has which, to patients × classes."""

JOINT = ""
"""The name of the single part of a learner that looks at all layers at once."""


class Member:
    """One fit of a learner, on the training patients of one inner fold.

    It scores in parts: one for each layer, or just `JOINT`. A patient's scores depend on that
    patient alone.
    """

    pipelines: dict[str, Pipeline]

    @property
    def part_names(self) -> list[str]:
        return [JOINT]

    def pipelines_of(self, part: str) -> dict[str, Pipeline]:
        """The layers that a part looks at, each with its preprocessing."""
        return self.pipelines if part == JOINT else {part: self.pipelines[part]}

    def score_part(self, part: str, inputs: Inputs) -> np.ndarray:
        """Patients × classes on a log scale, from the part's preprocessed layers."""
        raise NotImplementedError

    def decision_function(self, cohort: Cohort) -> Mapping[str, np.ndarray]:
        """Each part's scores; NaN for a patient of whom it has nothing to go on."""
        inputs = {part: Inputs.of(cohort, self.pipelines_of(part)) for part in self.part_names}
        return {part: x.where_any(self.score_part(part, x)) for part, x in inputs.items()}

    def explainable(self) -> Member:
        """The form of this fit that attribution should look at."""
        return self

    def differentiable(self, part: str) -> Forward | None:
        """The part's scores in torch's operations, if they have a gradient."""
        return None

    def attribute(self, part: str, inputs: Inputs) -> np.ndarray | None:
        """Each feature's share of the part's scores: patients × features × classes.

        None leaves it to gradients, or to setting one feature at a time to its training mean.
        """
        return None

    @property
    def networks(self) -> list[dict[str, object]]:
        """For a method on patient networks: how each came about."""
        return []

    def network_relevance(self, cohort: Cohort) -> list[tuple[str, float]]:
        """For a method on patient networks: how much it relies on each measure of them."""
        return []


class BaseLearner:
    """A method with its settings. Equal learners are trained once, and shared between models."""

    role: ClassVar[str] = "omics"
    """What it learns from: ``"omics"`` or ``"covariates"``."""
    per_layer: Any = False
    """Whether the parts are the layers, or just `JOINT`."""
    preprocessing: Any = None
    prior_weight: Any = 1.0
    """Its weight among the learners, before held-out scores adjust it."""

    def fit_cohort(self, training: Study, seed: int) -> Member:
        """Learn from `training` alone, in which some classes or layers may have no patient."""
        raise NotImplementedError

    def check(self, training: Study) -> None:
        """Refuse unusable settings before any training."""

    def describe(self, outcome: type[Outcome]) -> str:
        """The method's name, as it would stand in a paper's Methods."""
        return type(self).__name__

    @property
    def scope(self) -> str:
        """What it looks at, in words that follow its name."""
        return ""

    def details(self, members: Sequence[Any], outcome: type[Outcome]) -> Iterator[str]:
        """Further sentences for a paper's Methods, on these fits."""
        return iter(())

    @property
    def attention_levels(self) -> int:
        return 0

    def for_half(self, patients: int) -> Self:
        """The learner to refit on half of this many patients."""
        return self

    def with_settings(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        if unknown := [name for name in changes if not hasattr(self, name)]:
            raise InputError(f"{type(self).__name__} has no setting {examples(unknown)}.")
        changed = copy(self)
        vars(changed).update(changes)
        return changed

    def __eq__(self, other: object) -> bool:
        try:
            return type(self) is type(other) and vars(self) == vars(other)
        except ValueError:  # a setting is an array
            return self is other


def stack(member: Member, cohort: Cohort, parts: Sequence[str], classes: int) -> np.ndarray:
    """A member's scores as patients × parts × classes."""
    stacked = np.full((len(cohort), len(parts), classes), np.nan)
    for part, scores in member.decision_function(cohort).items():
        stacked[:, parts.index(part)] = scores
    return stacked
