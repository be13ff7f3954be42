"""The page's words for a number."""

from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from ... import pl
from ...pl.formats import number, three_digits
from .._blocks import Block, Plot
from ._base import Scale


class Numbers(Scale):
    score = "the predicted value"
    selection = "their squared Pearson correlation with the outcome"
    rank_test = "Spearman correlation"
    ridge = "ridge regression"
    trees = ", squared error"
    loss = " on the squared error of the standardised outcome"
    comparisons = (
        "The variation explained",
        "Size of the errors",
        "The root of the mean squared error, in the outcome's units.",
    )
    gloss = "the typical error"
    alike = "all have the same value"
    guide = (
        "Uncertainty is the share of the outcome's variance that is left unexplained. It grows, "
        "and the interval widens, when a patient lacks a layer."
    )
    example = "A patient at the upper quartile of the predictions"
    words = 1
    ordered_by = "prediction"

    @cached_property
    def spread(self) -> float:
        return float(self.analysis.scored["truth"].std(ddof=0))

    def amount(self, value: float) -> str:
        """In the outcome's units, to the digits that its spread calls for."""
        return number(value, three_digits(self.spread))

    def described(self) -> str:
        return f"{self.subject}, a continuous outcome,"

    def summary(self) -> str:
        truth = self.analysis.scored["truth"]
        return f"{self.subject} from {self.amount(truth.min())} to {self.amount(truth.max())}"

    def numbers(self) -> dict[str, tuple[str, str]]:
        return {
            "r2": ("R²: 0 is chance, 1 is perfect", ".2f"),
            "rmse": ("typical error (RMSE)", three_digits(self.spread)),
            "spearman": ("rank correlation (Spearman's ρ)", ".2f"),
        }

    def how_well(self) -> str:
        scores = self.analysis.scores["value"]
        share = number(scores["r2"], ".0%") if scores["r2"] > 0 else "none"
        return (
            f"It predicts a number, and was off by {self.amount(scores['mae'])} on average. That "
            f"explains {share} of the variation between these patients."
        )

    def baseline(self) -> str:
        return (
            f"Always answering their mean, {self.amount(self.analysis.scored['truth'].mean())}, "
            f"would give a typical error of {self.amount(self.spread)} and an R² of 0."
        )

    def how_sure(self) -> str:
        scores = self.analysis.scores["value"]
        if not np.isfinite(scores["interval_width"]):
            return f"The training patients are too few to put bounds on a {self.aim} interval."
        return (
            f"Each patient gets an interval, meant to hold the true value {self.aim} of the time. "
            f"It did for {number(scores['coverage'], '.0%')}, and reached "
            f"{self.amount(scores['interval_width'] / 2)} to either side on average."
        )

    def performance(self) -> Iterator[Block]:
        yield Plot(
            "predicted",
            "Predicted and true values",
            f"A dot for each patient, with the {self.aim} interval. Perfect predictions would lie "
            "on the dashed line.",
            partial(pl.predicted, key=self.analysis.key),
        )
        yield from self.layer_plot()

    def patient(self, row: Mapping[str, Any]) -> dict[str, object]:
        ends = f"{self.amount(row['low'])} to {self.amount(row['high'])}"
        return {
            "Role": row["role"],
            "Prediction": self.amount(row["prediction"]),
            f"{self.aim} interval": ends if np.isfinite(row["low"]) else "–",
            "True value": self.amount(*self.truth.get(row["sample"], [np.nan])),
        }

    def calibration(self) -> Iterator[str]:
        yield (
            f"The held-out scores calibrated the predicted values, and their errors set {self.aim} "
            "conformal prediction intervals, which widen for a patient who lacks a layer."
        )
