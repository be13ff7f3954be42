"""What every kind of outcome answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ..data.blocks import Block
from ..errors import InputError

if TYPE_CHECKING:
    from .calibrators import Calibrator
    from .predictions import Predictions


@dataclass(frozen=True)
class KeyMetrics:
    """Which of a task's metrics tell the story."""

    headline: str
    """Higher is better; this one is tested against chance."""
    chance: float
    loss: str
    """A proper score, on which models are compared; lower is better."""
    shown: tuple[str, ...]
    compared: tuple[str, ...]


@dataclass(frozen=True)
class Terms:
    """What a paper's Methods call the form that each method takes for a task."""

    selection: str
    rank_test: str
    ridge: str
    trees: str = ""
    loss: str = ""


class Outcome(ABC):
    """What is predicted, for each patient of a cohort.

    Every score has a column for each of the `classes`, and only their differences count. For
    numbers and times these are the two ends of a scale, so that what explains, stores or pools a
    score for classes does the same for them.
    """

    task: ClassVar[str]
    has_classes: ClassVar[bool]
    """False if patients are scored on one scale."""
    calibrator: ClassVar[type[Calibrator]]
    key_metrics: ClassVar[KeyMetrics]
    terms: ClassVar[Terms]
    rank_metric: ClassVar[str] = "concordance"
    """What `rank_score` is called."""
    order: Any = ""
    """Whether the classes have an order: ``"given"``, ``"likely"``, or empty."""
    name: str

    if TYPE_CHECKING:  # each is a field, a constant or a property, as suits the class
        classes: Any
        known: Any
        """Masks the patients whose outcome is known."""
        informative: Any
        """Masks those who inform a fit: for survival, the events."""
        seen: Any
        """Masks the classes that some patient has."""
        prior: Any
        """The scores of a patient of whom nothing is known."""
        freedom: Any
        """The degrees of freedom of `association`."""

    @property
    @abstractmethod
    def array(self) -> np.ndarray:
        """Each patient's class code, value, or time and event."""

    @property
    @abstractmethod
    def indicators(self) -> np.ndarray:
        """Patients × classes: what a good score rises and falls with."""

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """What folds should share out evenly."""

    @property
    @abstractmethod
    def varies(self) -> bool:
        """Whether there is anything to learn."""

    @classmethod
    @abstractmethod
    def restored(cls, name: str, classes: np.ndarray, array: np.ndarray, calibrator: Any) -> Self:
        """The outcome from its `array`, as the model with this `calibrator` was trained on it."""

    @abstractmethod
    def take(self, positions: np.ndarray) -> Self: ...

    @abstractmethod
    def association(self, values: Block) -> np.ndarray:
        """How closely each column goes with the outcome, as a share of variance."""

    @abstractmethod
    def loss(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """What calibration minimises, and its gradient."""

    @abstractmethod
    def xgboost_objective(self) -> tuple[np.ndarray, dict[str, Any]]:
        """XGBoost's labels and settings, with a base score that starts the trees' sum at 0."""

    @abstractmethod
    def metrics(
        self, predictions: Predictions, weights: np.ndarray, positive: int | None
    ) -> dict[str, np.ndarray]:
        """Each metric for each row of `weights` (weightings × patients), which sum to 1."""

    @abstractmethod
    def rank_score(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        """How often two patients are put in the right order, for each row of `weights`."""

    @abstractmethod
    def uninformed(self, predictions: Predictions) -> Predictions:
        """The `predictions`, as one who knew only these training outcomes would make them."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """The patients' ``truth``, as a result stores it."""

    @abstractmethod
    def summary(self) -> str:
        """The counts or the range, for a message."""

    @abstractmethod
    def check_learnable(self, least: int, why: str) -> None:
        """Refuse an outcome with fewer than `least` patients of some kind."""

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The sheet's columns that make up the outcome."""
        return {self.name: self.array}

    @property
    def kinds(self) -> list[np.ndarray]:
        """Masks of the patients whose number limits a score's precision: each class, or events."""
        return [self.informative]

    @property
    def settings(self) -> dict[str, Any]:
        """What a result records of how the outcome was defined."""
        return {}

    def error(
        self, scores: np.ndarray, counted: np.ndarray | bool = True, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """On one scale: the negative log-likelihood of each column of `scores`, and its gradient.

        The scores are those of the patients at `rows`, and only the `counted` ones take part.
        """
        raise NotImplementedError

    @property
    def residuals(self) -> np.ndarray:
        """The `indicators` about their means; of two columns, just their difference."""
        centred = self.indicators - self.indicators.mean(axis=0)
        return np.diff(centred) if centred.shape[1] == 2 else centred

    @property
    def exposure(self) -> np.ndarray | None:
        """For events in time: how many each patient would have, if all had the same hazard."""
        return None

    def explained(self, spread: np.ndarray) -> np.ndarray:
        """On one scale: the share of variance that a calibrated score of this spread explains."""
        raise NotImplementedError

    def test_statistic(self, association: np.ndarray) -> np.ndarray:
        """The F statistic that `association` amounts to."""
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = association / np.maximum(1 - association, 0)
        return odds * (len(self.known) - self.freedom - 1) / self.freedom

    def observed(self) -> Self:
        """The same outcome, without the classes that nobody here has."""
        return self

    def for_training(self) -> Self:
        """The same outcome, checked, with whatever the training patients must settle."""
        outcome = self.observed()
        outcome.check_learnable(2, "to be learned")
        return outcome

    def against(self, classes: np.ndarray) -> Self:
        """The same outcome in the terms of a model with these `classes`."""
        return self

    def check_comparable(self, test: Self) -> None:  # noqa: B027
        """Warn if the test patients' outcome seems to be in another unit."""

    def positive_class(self, positive: object) -> int | None:
        """With two classes, the position of the one that F1 refers to."""
        if positive is not None:
            raise InputError(f"There is no positive class in {self.task}: leave it out.")
        return None
