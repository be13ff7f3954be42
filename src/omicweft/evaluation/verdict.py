"""An evaluation in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from .inference import Bootstrap, Draws
from .metrics import title

CLINICAL = "clinical"
"""The name of the model of the covariates alone."""


@dataclass(frozen=True)
class Verdict:
    beating_chance: list[str]
    chance: str
    """Whether the first model, or any, beats chance."""
    rivals: str = ""
    """How the first model compares with the comparators that beat chance too."""
    gain: str = ""
    """What the omics add to the covariates."""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.chance, self.gain, self.rivals]))

    @classmethod
    def of(cls, bootstrap: Bootstrap, draws: Mapping[str, Draws], comparators: set[str]) -> Self:
        first, key_metrics = next(iter(draws)), bootstrap.key_metrics
        metric, chance = key_metrics.headline, key_metrics.chance
        if bootstrap.units < 2 or np.isnan(draws[first][metric][0]):
            return cls(
                [], "The held-out patients are too few, or all alike: nothing can be concluded."
            )
        # Each model is another try at beating chance by luck, so each is held to a stricter level.
        level = 1 - 0.05 / len(draws)
        beating = [
            m
            for m, own in draws.items()
            if bootstrap.interval(metric, own[metric], level)[0] > chance
        ]
        if not beating:
            return cls(
                [],
                f"Nothing beats chance: no model's {title(metric)} is clearly above {chance:g}, so "
                "do not use these predictions or rankings.",
            )
        if first not in beating:
            doubt = f"{first} does not clearly beat chance, but {', '.join(beating)} can."
            return cls(beating, doubt)
        table = bootstrap.comparisons(draws)
        rivals = table["versus"].isin(comparators & set(beating) - {CLINICAL, f"{first}_omics"})
        return cls(
            beating,
            f"{first} beats chance ({title(metric)} {draws[first][metric][0]:.2f}).",
            _against(
                table[rivals & (table["metric"] == key_metrics.loss)], title(key_metrics.loss)
            ),
            _gain(
                table[(table["versus"] == CLINICAL) & (table["metric"] == metric)], title(metric)
            ),
        )


def _against(losses: pd.DataFrame, loss: str) -> str:
    if losses.empty:
        return ""
    rivals, clear = losses["versus"], losses["p"] < 0.05
    if len(better := rivals[clear & (losses["difference"] > 0)]):
        return f"A simpler model does better in {loss}: {', '.join(better)}."
    if len(equal := rivals[~clear]):
        return (
            f"A simpler model does as well, as far as these patients can tell: {', '.join(equal)}."
        )
    return f"Its {loss} is clearly lower than that of every simpler model."


def _gain(over_clinical: pd.DataFrame, metric: str) -> str:
    if over_clinical.empty:
        return ""
    gain, low, high = over_clinical[["difference", "low", "high"]].iloc[0]
    finding = "add to" if low > 0 else "do not clearly add to"
    return (
        f"The omics {finding} the clinical covariates: {metric} changes by {gain:+.3f} "
        f"(95% interval {low:+.3f} to {high:+.3f})."
    )
