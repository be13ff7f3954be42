"""What the page asks of each kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import pandas as pd

from ... import pl
from ...pl.outcome_kinds import scale_ends
from ...tasks import TASKS
from .._analysis import Analysis
from .._blocks import Block, Plot

type Cells = dict[str, list[str]]

FEW = 100
"""Patients or, for survival, events."""


@dataclass(frozen=True)
class Wording:
    """All that it takes to put a prediction into words."""

    target: str
    time: str
    """The name of the follow-up time, for survival."""
    coverage: float
    competing: bool = False

    @property
    def hazard_ratio(self) -> str:
        return "Subdistribution hazard ratio" if self.competing else "Hazard ratio"

    @property
    def aim(self) -> str:
        return f"{100 * self.coverage:g}%"


class Task(ABC):
    """The words, plots and columns of one kind of outcome."""

    has_classes: ClassVar[bool] = False
    score: ClassVar[str]
    """What features and covariates push on."""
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
    words: ClassVar[int]
    """How many of the columns of `truth_cells` and `prediction_cells` hold words."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, time = analysis, str(analysis.result.get("time", ""))
        self.terms = TASKS[analysis.task].terms
        coverage = float(analysis.params["coverage"])
        self.wording = Wording(analysis.target, time, coverage, "competing" in analysis.result)
        self.aim = self.wording.aim

    @property
    def subject(self) -> str:
        """What is predicted."""
        return self.analysis.target

    @property
    def ratio(self) -> str:
        """What the exponential of an effect on the score is called, if anything."""
        return ""

    @property
    def few(self) -> str:
        """What there is too little of; empty if nothing."""
        return "patients" if len(self.analysis.scored) < FEW else ""

    @property
    def network_color(self) -> str:
        return self.analysis.target

    def design(self) -> Iterator[str]:
        """Sentences for the methods, on what was assumed of the outcome."""
        yield from ()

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
    def truth_cells(self, truths: pd.DataFrame) -> Cells:
        """The column that says what became of each patient."""

    @staticmethod
    @abstractmethod
    def prediction_cells(predictions: pd.DataFrame, wording: Wording) -> Cells: ...

    @staticmethod
    @abstractmethod
    def sides(predictions: pd.DataFrame, wording: Wording) -> list[str]:
        """For each patient, what a positive attribution means."""

    @abstractmethod
    def calibration(self) -> Iterator[str]:
        """Sentences for the methods, on what the inner folds' held-out scores were used for."""


class Scale(Task):
    """What numbers and survival share."""

    direction = "High values predict"

    def end(self, name: str) -> str:
        return scale_ends(self.analysis.data, self.analysis.key)[name]

    def pointing(self, name: str) -> str:
        return f"high values predict {self.end(name)}"

    def layer_plot(self) -> Iterator[Plot]:
        if self.analysis.has_opinions:
            yield Plot(
                "layer_uncertainty",
                "How sure each layer is",
                "The less a layer leaves unexplained, the more it weighs. Weights are means over "
                "the patients.",
                partial(pl.uncertainty, key=self.analysis.key),
            )
