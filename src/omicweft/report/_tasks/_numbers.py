"""The page's words for a number."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ... import pl
from ...pl.formats import number, three_digits
from .._blocks import Block, Plot
from ._base import Cells, Scale, Wording


class Numbers(Scale):
    score = "the predicted value"
    comparisons = (
        "The variation explained",
        "Size of the errors",
        "The root of the mean squared error, in the outcome's units.",
    )
    gloss = "the typical error"
    alike = "all have the same value"
    guide = "The interval widens when a patient lacks a layer."
    words = 0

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

    def truth_cells(self, truths: pd.DataFrame) -> Cells:
        return {"True value": [self.amount(value) for value in truths["truth"]]}

    @staticmethod
    def prediction_cells(predictions: pd.DataFrame, wording: Wording) -> Cells:
        value, low, high = (predictions[name] for name in ("prediction", "low", "high"))
        width = (high - low).median() / 2
        form = three_digits(width if np.isfinite(width) else value.abs().median())
        return {
            "Prediction": [number(each, form) for each in value],
            f"{wording.aim} interval": [
                f"{number(a, form)} to {number(b, form)}" if np.isfinite(a) else "–"
                for a, b in zip(low, high, strict=True)
            ],
        }

    @staticmethod
    def sides(predictions: pd.DataFrame, wording: Wording) -> list[str]:
        return [f"right is higher {wording.target}"] * len(predictions)

    def calibration(self) -> Iterator[str]:
        yield (
            f"The held-out scores calibrated the predicted values, and their errors set {self.aim} "
            "conformal prediction intervals, which widen for a patient who lacks a layer."
        )
