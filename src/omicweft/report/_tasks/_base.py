"""What the page asks of each kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar

import pandas as pd

from ... import pl
from ...pl.outcome_kinds import scale_ends
from .._analysis import Analysis
from .._blocks import Block, Plot

FEW = 100
"""Patients or, for survival, events."""


class Task(ABC):
    """The words, plots and columns of one kind of outcome."""

    has_classes: ClassVar[bool] = False
    ratio: ClassVar[str] = ""
    """What the exponential of an effect on the score is called."""
    score: ClassVar[str]
    """What features and covariates push on."""
    selection: ClassVar[str]
    rank_test: ClassVar[str]
    """A PSN's filter."""
    ridge: ClassVar[str]
    trees: ClassVar[str] = ""
    """The loss of the boosted trees, where it needs saying."""
    loss: ClassVar[str] = ""
    """Likewise, of a neural network."""
    comparisons: ClassVar[tuple[str, str, str]]
    """The titles of the plots of the headline metric and of the loss, and the latter's caption."""
    gloss: ClassVar[str]
    """The loss in plain words."""
    alike: ClassVar[str]
    """How held-out patients can fail to give a score."""
    network_note: ClassVar[str] = ""
    """On the colours of the patient network."""
    direction: ClassVar[str]
    """Heads the markers' directions."""
    guide: ClassVar[str]
    """To the table of patients."""
    example: ClassVar[str]
    """Whom `typical` chooses."""
    words: ClassVar[int]
    """How many of the columns of `patient` hold words."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @property
    def subject(self) -> str:
        """What is predicted."""
        return self.analysis.target

    @property
    def few(self) -> str:
        """What there is too little of; empty if nothing."""
        return "patients" * (len(self.analysis.scored) < FEW)

    @property
    def aim(self) -> str:
        """The coverage that was asked for."""
        return f"{100 * float(self.analysis.result['params']['coverage']):g}%"

    @property
    def network_color(self) -> str:
        return self.analysis.target

    def metrics(self) -> Iterator[str]:
        """Sentences for the methods, on metrics that need defining."""
        yield from ()

    @abstractmethod
    def described(self) -> str:
        """The outcome, for the methods."""

    @abstractmethod
    def summary(self) -> str:
        """The scored patients' outcomes."""

    @abstractmethod
    def numbers(self) -> dict[str, tuple[str, str]]:
        """The leading metrics, each with its meaning and format."""

    @abstractmethod
    def how_well(self) -> str: ...

    @abstractmethod
    def baseline(self) -> str:
        """What no model at all would score."""

    @abstractmethod
    def how_sure(self) -> str: ...

    @abstractmethod
    def end(self, name: str) -> str:
        """What a marker's high values point to, as a table's cell."""

    @abstractmethod
    def pointing(self, name: str) -> str:
        """The same as a phrase."""

    @abstractmethod
    def performance(self) -> Iterator[Block]:
        """The figures and tables of one model's performance."""

    @abstractmethod
    def typical(self) -> str:
        """The patient whose explanation is shown."""

    @abstractmethod
    def patient(self, row: Mapping[str, Any]) -> dict[str, object]:
        """The cells for a row of the predictions, between the ID and the uncertainty."""

    @abstractmethod
    def calibration(self) -> Iterator[str]:
        """Sentences for the methods, on what the inner folds' held-out scores were used for."""


class Scale(Task):
    """What numbers and survival share."""

    direction = "High values predict"
    ordered_by: ClassVar[str]

    def end(self, name: str) -> str:
        return scale_ends(self.analysis.data, self.analysis.key)[name]

    def pointing(self, name: str) -> str:
        return f"high values predict {self.end(name)}"

    def typical(self) -> str:
        # The middle patient would be pushed nowhere.
        ordered = self.analysis.scored.sort_values(self.ordered_by, kind="stable")["sample"]
        return str(ordered.iloc[3 * len(ordered) // 4])

    def layer_plot(self) -> Iterator[Plot]:
        if self.analysis.has_opinions:
            yield Plot(
                "layer_uncertainty",
                "How sure each layer is",
                "The less a layer leaves unexplained, the more it weighs. Weights are means over "
                "the patients.",
                partial(pl.uncertainty, key=self.analysis.key),
            )

    @cached_property
    def truth(self) -> dict[str, Any]:
        """The outcomes of the training and the scored patients, as the model read them."""
        result = self.analysis.result
        scored = pd.DataFrame({f: result[f] for f in ("truth_time", "truth") if f in result})
        trained = pd.DataFrame(result["training"]["outcome"])
        return {
            **dict(zip(result["training"]["samples"], trained.to_numpy(float), strict=True)),
            **dict(zip(result["samples"], scored.to_numpy(float), strict=True)),
        }
