"""An evaluation in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from .inference import Bootstrap, Draws


@dataclass(frozen=True)
class Verdict:
    beating_chance: list[str]
    chance: str
    """Whether the first model, or any, beats chance."""
    rivals: str = ""
    """How the first model compares with the comparators that beat chance too."""

    def __str__(self) -> str:
        return f"{self.chance} {self.rivals}".strip()

    @classmethod
    def of(cls, bootstrap: Bootstrap, draws: Mapping[str, Draws], comparators: set[str]) -> Self:
        first = next(iter(draws))
        if bootstrap.units < 2 or not draws[first]["auc"][0] >= 0:
            return cls(
                [], "The held-out patients are too few, or of one class: nothing can be concluded."
            )
        # Each model is another try at beating chance by luck, so each is held to a stricter level.
        level = 1 - 0.05 / len(draws)
        beating = [
            m for m, own in draws.items() if bootstrap.interval("auc", own["auc"], level)[0] > 0.5
        ]
        if not beating:
            return cls(
                [],
                "Nothing beats chance: no model's AUC is clearly above 0.5, so do not use these "
                "predictions or rankings.",
            )
        if first not in beating:
            doubt = f"{first} does not clearly beat chance, but {', '.join(beating)} can."
            return cls(beating, doubt)
        table = bootstrap.comparisons(draws)
        rivals = (table["metric"] == "log_loss") & table["versus"].isin(comparators & set(beating))
        success = f"{first} beats chance (AUC {draws[first]['auc'][0]:.2f})."
        return cls(beating, success, _against(table[rivals]))


def _against(log_losses: pd.DataFrame) -> str:
    if log_losses.empty:
        return ""
    rivals, clear = log_losses["versus"], log_losses["p"] < 0.05
    if len(better := rivals[clear & (log_losses["difference"] > 0)]):
        return f"A simpler model does better in log loss: {', '.join(better)}."
    if len(equal := rivals[~clear]):
        return (
            f"A simpler model does as well, as far as these patients can tell: {', '.join(equal)}."
        )
    return "Its log loss is clearly lower than that of every simpler model."
