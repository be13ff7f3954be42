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
    within: str = ""
    """The scores within groups or batches."""
    cautions: tuple[str, ...] = ()
    """The checks' serious findings, and what else speaks against trusting the scores."""

    def __str__(self) -> str:
        parts = [self.chance, *self.cautions, self.within, self.gain, self.rivals]
        return " ".join(filter(None, parts))

    @classmethod
    def of(
        cls,
        bootstrap: Bootstrap,
        draws: Mapping[str, Draws],
        comparators: set[str],
        rank_metric: str,
        paired: Mapping[str, np.ndarray],
    ) -> Self:
        """`paired` has each model's draws of `rank_metric` within groups, if those hold pairs."""
        first, key_metrics = next(iter(draws)), bootstrap.key_metrics
        metric, chance = key_metrics.headline, key_metrics.chance
        if bootstrap.units < 2 or np.isnan(draws[first][metric][0]):
            return cls(
                [], "The held-out patients are too few, or all alike: nothing can be concluded."
            )
        # Each model is another try at beating chance by luck, so each is held to a stricter level.
        level = 1 - 0.05 / (len(draws) + len(paired))
        overall = [
            m for m in draws if bootstrap.interval(metric, draws[m][metric], level)[0] > chance
        ]
        within = [m for m in paired if bootstrap.interval(rank_metric, paired[m], level)[0] > 0.5]
        beating = [m for m in draws if m in overall + within]
        if not beating:
            return cls(
                [],
                f"Nothing beats chance: no model's {title(metric)} is clearly above {chance:g}, so "
                "do not use these predictions or rankings.",
            )
        if first not in beating:
            doubt = f"{first} does not clearly beat chance, but {', '.join(beating)} can."
            return cls(beating, doubt)
        score = f"{title(metric)} {draws[first][metric][0]:.2f}"
        if first not in overall:
            return cls(
                beating,
                f"{first} beats chance within groups, but not clearly between them ({score}).",
            )
        table = bootstrap.comparisons(draws)
        rivals = table["versus"].isin(comparators & set(beating) - {CLINICAL, f"{first}_omics"})
        return cls(
            beating,
            f"{first} beats chance ({score}).",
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
