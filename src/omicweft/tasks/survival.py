"""Right-censored survival times."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.blocks import Block, dense
from ..data.cohort import BLOCK_VALUES
from ..data.columns import as_words, numbers
from ..errors import InputError, examples, warn
from ..storage import stored
from .base import KeyMetrics, Terms
from .calibrators import SurvivalCalibrator
from .cox import RiskSets, concordance
from .predictions import Predictions
from .scale import Scale
from .survival_metrics import of_times

CODINGS = (("0", "1"), ("false", "true"), ("n", "y"), ("no", "yes"), ("alive", "dead"))
"""Censored, then the event."""


@stored("times")
@dataclass(frozen=True, eq=False)
class Times(Scale):
    """Each patient's follow-up, NaN where unknown. Scores are log hazard ratios."""

    task = "survival"
    calibrator = SurvivalCalibrator
    key_metrics = KeyMetrics(
        "concordance",
        0.5,
        "integrated_brier",
        ("concordance", "concordance_uno", "time_dependent_auc", "integrated_brier"),
        ("integrated_brier", "concordance", "concordance_uno", "time_dependent_auc"),
    )
    terms = Terms(
        "the Cox score test",
        "Cox score test (on ranks)",
        "ridge Cox regression (Efron's ties)",
        ", Cox loss with Breslow's ties",
        " on Cox's partial likelihood within each batch (Efron's ties)",
    )
    classes = np.array(["low risk", "high risk"], dtype=object)
    name: str
    time: np.ndarray
    event: np.ndarray
    """Whether the follow-up ended in the event."""
    time_name: str = "time"
    event_names: tuple[str, ...] = ()
    """The values of the target that the user named as the event."""
    horizons: tuple[float, ...] = ()
    """The times at which to give survival probabilities."""

    @classmethod
    def of(
        cls, status: pd.Series, time: pd.Series, event: object = None, horizons: object = None
    ) -> Self:
        name = "event" if status.name is None else str(status.name)
        time_name = "time" if time.name is None else str(time.name)
        elapsed = numbers(time, f"The time {time_name!r}")
        if (negative := elapsed < 0).any():
            raise InputError(
                f"The time {time_name!r} is negative for patient {examples(time.index[negative])}: "
                "correct it, or leave it blank."
            )
        words = as_words(status).map(str.casefold, na_action="ignore")
        named = as_words(pd.Series(np.ravel(np.array(event, dtype=object)))).dropna()
        happened = words.isin(_event_words(name, words, named)).to_numpy(bool)
        if (untimed := words.notna().to_numpy() & np.isnan(elapsed)).any():
            warn(
                f"Patient {examples(time.index[untimed])} has a value for {name!r} but no time in "
                f"{time_name!r}, and so counts as unlabelled."
            )
        elapsed = np.where(words.isna(), np.nan, elapsed)
        return cls(name, elapsed, happened, time_name, tuple(named), checked_times(horizons))

    @classmethod
    def restored(cls, name: str, classes: np.ndarray, array: np.ndarray, calibrator: Any) -> Self:
        names = calibrator.time_name, calibrator.event_names
        return cls(name, array[:, 0], array[:, 1] > 0, *names, calibrator.horizons)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.time)

    @property
    def informative(self) -> np.ndarray:
        return self.event

    @property
    def varies(self) -> bool:
        """Whether anyone is known to have outlived an event."""
        first = self.time[self.event].min(initial=np.inf)
        return bool(((self.time > first) | ((self.time == first) & ~self.event)).any())

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(int)

    @property
    def array(self) -> np.ndarray:
        return np.column_stack([self.time, self.event])

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, time=self.time[positions], event=self.event[positions])

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {self.name: self.event, self.time_name: self.time}

    @property
    def settings(self) -> dict[str, Any]:
        return {"time": self.time_name, "times": np.array(self.horizons)}

    def for_training(self) -> Self:
        """Unless horizons were chosen: the quartiles of the times of events, to two digits."""
        super().for_training()
        last = self.time.max()
        if late := [time for time in self.horizons if time > last]:
            raise InputError(
                f"The training patients were followed up to {self.time_name} {last:g}, which says "
                f"nothing of {late[0]:g}: choose earlier times."
            )
        quartiles = np.quantile(self.time[self.event], [0.25, 0.5, 0.75])
        rounded = {min(float(f"{time:.2g}"), last) for time in quartiles if time > 0}
        return replace(self, horizons=self.horizons or tuple(sorted(rounded or {last})))

    def association(self, values: Block) -> np.ndarray:
        """Each column's Cox score statistic, for each patient but one, as for ANOVA's share."""
        patients, features = values.shape
        null = RiskSets(self.time, self.event, np.zeros((patients, 1)), True)
        # Sums over risk sets are dense, whatever the input.
        width = max(BLOCK_VALUES // patients, 1)
        blocks = (dense(values[:, at : at + width]) for at in range(0, max(features, 1), width))
        return np.concatenate([*map(null.score_test, blocks)]) / max(patients - 1, 1)

    def error(
        self, scores: np.ndarray, counted: np.ndarray | bool = True, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        subset = self if rows is None else self.take(rows)
        return RiskSets(subset.time, subset.event, scores, counted).error()

    def baseline(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The times of events, and the cumulative hazard by each at a risk of 0."""
        steps = RiskSets(self.time, self.event, risk[:, None], True).baseline()[self.event, 0]
        times, at = np.unique(self.time[self.event], return_inverse=True)
        return times, np.bincount(at, steps).cumsum().astype(float)

    def explained(self, spread: np.ndarray) -> np.ndarray:
        # Kent and O'Quigley: under proportional hazards, the noise has variance π² / 6.
        return spread**2 / (spread**2 + np.pi**2 / 6)

    def concordance(
        self, risk: np.ndarray, weights: np.ndarray, of_event: np.ndarray | float = 1.0
    ) -> np.ndarray:
        return concordance(self.time, self.event, risk, weights, of_event)

    def test_statistic(self, association: np.ndarray) -> np.ndarray:
        """The χ² of Cox's score test."""
        return association * (len(self.time) - 1)

    def xgboost_objective(self) -> tuple[np.ndarray, dict[str, Any]]:
        # A negative time marks censoring, which a time of 0 could not show. Only the order counts.
        signed = (np.unique(self.time, return_inverse=True)[1] + 1) * np.where(self.event, 1, -1)
        return signed, {"objective": "survival:cox", "base_score": 1}

    def metrics(
        self, predictions: Predictions, weights: np.ndarray, positive: int | None
    ) -> dict[str, np.ndarray]:
        return of_times(predictions, self, weights)

    def rank_score(self, predictions: Predictions, weights: np.ndarray) -> np.ndarray:
        return self.concordance(predictions["risk"], weights)

    def uninformed(self, predictions: Predictions) -> Predictions:
        times, hazard = self.baseline(np.zeros(len(self.time)))
        grid = np.linspace(0, predictions.horizons[-1], predictions["curve"].shape[1])
        curve = np.exp(-np.append(0, hazard)[times.searchsorted(grid, "right")])
        return predictions.constant(curve=curve)

    def record(self) -> dict[str, Any]:
        return {"truth": self.event, "truth_time": self.time}

    def check_comparable(self, test: Self) -> None:
        if test.time.max() < self.horizons[0] or test.time.min() > self.time.max():
            warn(
                f"{self.time_name!r} runs from {test.time.min():g} to {test.time.max():g} in the "
                f"test patients, but survival is scored at {self.horizons[0]:g} and later, and "
                f"training ends at {self.time.max():g}: check that both have the same unit."
            )

    def summary(self) -> str:
        known = self.take(self.known)
        return (
            f"{known.event.sum()} events in {len(known.time)} patients, followed up to "
            f"{self.time_name} {known.time.max(initial=0):g}"
        )

    def check_learnable(self, least: int, why: str) -> None:
        """Refuse too few events, or follow-up in which nobody outlives one."""
        known = self.take(self.known)
        if known.event.sum() < least or len(known.time) < 2 * least:
            raise InputError(
                f"The target {self.name!r} needs {least} events in {2 * least} patients {why}, but "
                f"has {known.event.sum()} in {len(known.time)}: add patients"
                + (", or use fewer folds." if least > 2 else ".")
            )
        if not known.varies:
            raise InputError(
                f"No training patient outlives an event in {self.time_name!r}: check that this is "
                "the column of follow-up times."
            )


def checked_times(times: object) -> tuple[float, ...]:
    """The times that a user chose, in order."""
    given = pd.Series(np.ravel(np.array(() if times is None else times, dtype=object)))
    values = pd.to_numeric(given, errors="coerce").to_numpy(float)
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"times must be numbers of at least 0, not {times!r}.")
    return tuple(np.unique(values).tolist())


def _event_words(name: str, words: pd.Series, named: pd.Series) -> set[str]:
    found, chosen = set(words.dropna()), {word.casefold() for word in named}
    if not chosen:
        if coding := next((pair for pair in CODINGS if found <= set(pair)), None):
            return {coding[1]}
        raise InputError(
            f"The target {name!r} holds {examples(sorted(found), 5)}, which is not 0/1, "
            "true/false, Y/N or alive/dead: name the value that means the event (--event)."
        )
    if not chosen & found and len(found) > 1:
        raise InputError(
            f"The event {examples(named)} does not occur in {name!r}, which holds "
            f"{examples(sorted(found), 5)}: name one of those."
        )
    if len(others := found - chosen) > 1:
        warn(f"In {name!r}, {examples(sorted(others), 5)} all count as censored.")
    return chosen
