"""The page's words for survival."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ... import get, pl
from ...get.survival import event_free
from ...pl.formats import number, p_value
from ...words import counted, listed
from .._blocks import Block, Plot
from ._base import FEW, Cells, Scale, Wording

_IN_A_GROUP = 25
"""Fewer patients give a point of the calibration plot next to no precision."""


class Times(Scale):
    score = "the log hazard"
    comparisons = (
        "Ranking the patients",
        "Quality of the probabilities",
        "The squared error of the predicted survival curves, averaged over time.",
    )
    gloss = "the error of the survival probabilities"
    alike = "none outlives another's event"
    guide = "The hazard ratio is against the average training patient."
    network_note = " Colours are the predicted risk groups, which come from the same features."
    words = 2

    @property
    def times(self) -> list[float]:
        return list(self.analysis.result["times"])

    @property
    def middle(self) -> float:
        return self.times[len(self.times) // 2]

    @property
    def events(self) -> int:
        return int(self.analysis.scored["truth"].sum())

    def when(self, *times: float) -> str:
        return f"{self.analysis.result['time']} {listed(f'{time:g}' for time in times)}"

    @property
    def subject(self) -> str:
        return f"survival ({self.analysis.target})"

    @property
    def few(self) -> str:
        return "events" if self.events < FEW else ""

    @property
    def network_color(self) -> str:
        return self.analysis.key

    @property
    def competing(self) -> str:
        """The codes of the competing events; empty for none."""
        return listed(filter(None, self.analysis.result.get("competing", "").split("|")))

    @property
    def ratio(self) -> str:
        return self.wording.hazard_ratio

    def described(self) -> str:
        result = self.analysis.result
        return f"right-censored survival (time: {result['time']}; event: {result['target']})"

    def design(self) -> Iterator[str]:
        if entry := self.analysis.result.get("entry"):
            yield f"Patients were at risk from {entry} onwards (left truncation)."
        else:
            yield "All patients were taken to be at risk from time 0, with no late entry."
        if self.competing:
            yield (
                f"Status {self.competing} competed with the event, so hazards are Fine and Gray's "
                "subdistribution hazards, and a chance of no event is one less its cumulative "
                "incidence."
            )

    def summary(self) -> str:
        scored = self.analysis.scored
        competing = int(scored["competing"].sum()) if self.competing else 0
        counts = [
            counted(self.events, "event"),
            f"{len(scored) - self.events - competing:,} censored",
        ]
        if competing:
            counts.insert(1, counted(competing, "competing event"))
        return f"{listed(counts)}, followed up to {self.when(scored['time'].max())}"

    def numbers(self) -> dict[str, tuple[str, str]]:
        return {
            "concordance": ("concordance: 0.5 is chance, 1 is perfect", ".2f"),
            "concordance_uno": ("corrected for censoring (Uno's concordance)", ".2f"),
            "integrated_brier": ("integrated Brier score: 0 is perfect", ".3f"),
        }

    def how_well(self) -> str:
        analysis, sentences = self.analysis, []
        if pd.notna(right := analysis.scores.loc["concordance", "value"]):
            sentences.append(
                "Of two patients, it gave the higher risk to the one whose event came first "
                f"{number(right, '.0%')} of the time."
            )
        groups = analysis.scored.groupby("prediction")
        free = {name: float(event_free(group, self.middle)[0]) for name, group in groups}
        low, high = (free.get(name, np.nan) for name in analysis.classes)
        if pd.notna(low + high):
            p = get.kaplan_meier(analysis.data, analysis.key)["p"].iloc[0]
            test = "" if pd.isna(p) else f" (log-rank {p_value(p)} over all follow-up)"
            sentences.append(
                f"By {self.when(self.middle)}, {number(low, '.0%')} of its low-risk group had not "
                f"had the event, against {number(high, '.0%')} of its high-risk group{test}."
            )
        return " ".join(sentences)

    def baseline(self) -> str:
        return "Guessing would give a concordance of 0.5."

    def how_sure(self) -> str:
        scored = self.analysis.scored
        text = f"Each patient gets the chance of no event by {self.when(*self.times)}."
        if pd.isna(observed := float(event_free(scored, self.middle)[0])):
            return text
        return (
            f"{text} By {self.middle:g} it expected "
            f"{number(scored[f'survival_{self.middle:g}'].mean(), '.0%')} to be without the event, "
            f"and {number(observed, '.0%')} were."
        )

    def performance(self) -> Iterator[Block]:
        key, result = self.analysis.key, self.analysis.result
        caption = "Patients split at the training patients' median risk. Ticks mark censoring."
        if not result["independent"]:
            caption += " As patients come in groups, there are no bands and no log-rank test."
        elif "cross-validation" in result["design"]:
            caption += " Bands are 95% intervals. As folds share patients, p is approximate."
        else:
            caption += " Bands are 95% intervals."
        yield Plot(
            "kaplan_meier",
            "Survival of the risk groups",
            caption,
            partial(pl.kaplan_meier, key=key),
        )
        groups = int(np.clip(len(self.analysis.scored) // _IN_A_GROUP, 2, 5))
        yield Plot(
            "calibration",
            "Can the probabilities be believed?",
            f"They can where the points lie on the diagonal. Each is one of {groups} groups of "
            f"patients of like risk{', with its 95% interval' if result['independent'] else ''}.",
            partial(pl.calibration, key=key, n_bins=groups),
        )
        yield from self.layer_plot()

    def truth_cells(self, truths: pd.DataFrame) -> Cells:
        ended = truths.reindex(columns=["truth", "competing"]).eq(True).to_numpy().T
        ends = np.select(ended, ["event", "competing event"], "censored")
        pairs = zip(ends, truths["time"], strict=True)
        return {
            "Follow-up": ["–" if pd.isna(time) else f"{end} at {time:g}" for end, time in pairs]
        }

    @staticmethod
    def prediction_cells(predictions: pd.DataFrame, wording: Wording) -> Cells:
        times = [name.removeprefix("survival_") for name in predictions.filter(regex="^survival_")]
        return {
            "Risk group": list(predictions["prediction"].fillna("–")),
            wording.hazard_ratio: [number(ratio) for ratio in np.exp(predictions["risk"])],
            **{
                f"Chance of no event by {wording.time} {time}": [
                    number(chance, ".0%") for chance in predictions[f"survival_{time}"]
                ]
                for time in times
            },
        }

    @staticmethod
    def sides(predictions: pd.DataFrame, wording: Wording) -> list[str]:
        return ["right is higher risk, in log hazard"] * len(predictions)

    def calibration(self) -> Iterator[str]:
        yield (
            "The held-out scores calibrated the log hazard ratio by Cox's partial likelihood, and "
            "gave Breslow's baseline hazard, with Efron's ties, for the survival probabilities at "
            f"{self.when(*self.times)}. Risk groups were cut at the training patients' median "
            "held-out risk."
        )

    def metrics(self) -> Iterator[str]:
        which = " of the first repeat" if self.analysis.held_out["repeat"].nunique() > 1 else ""
        curves, test = "Aalen–Johansen" if self.competing else "Kaplan–Meier", ""
        if get.kaplan_meier(self.analysis.data, self.analysis.key)["p"].notna().any():
            test = " and the log-rank test" + (", on Gray's risk sets" if self.competing else "")
        yield (
            "The main metric was Harrell's concordance. Uno's concordance and the integrated Brier "
            f"score (both up to {self.when(self.times[-1])}) and the time-dependent AUC used "
            "inverse probability of censoring weights, estimated in the scored patients. "
            f"The held-out risk groups{which} were compared by {curves} curves{test}."
        )
