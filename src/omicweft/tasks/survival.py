"""Right-censored survival times."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.blocks import Block, dense
from ..data.cohort import BLOCK_VALUES
from ..data.columns import as_words
from ..errors import InputError, examples, warn
from ..storage import stored
from .base import KeyMetrics, Terms
from .calibrators import SurvivalCalibrator
from .cox import RiskSets, concordance
from .follow_up import read_status, read_times
from .life_table import LifeTable
from .predictions import Predictions
from .scale import Scale
from .survival_metrics import of_times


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
        " on Cox's partial likelihood within each minibatch (Efron's ties)",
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
    entry: np.ndarray | None = None
    """When each patient came under observation, if not at 0."""
    entry_name: str = ""
    competing: np.ndarray | None = None
    """Whether the follow-up ended in another event, which rules this one out."""
    competing_names: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        status: pd.Series,
        time: pd.Series,
        event: object = None,
        horizons: object = None,
        entry: pd.Series | None = None,
        competing: tuple[str, ...] = (),
    ) -> Self:
        name = "event" if status.name is None else str(status.name)
        time_name = "time" if time.name is None else str(time.name)
        elapsed = read_times(time, time_name, from_zero=entry is None)
        named = tuple(as_words(pd.Series(np.ravel(np.array(event, dtype=object)))).dropna())
        happened, competed, competing = read_status(status, name, named, competing)
        if (untimed := status.notna().to_numpy() & np.isnan(elapsed)).any():
            warn(
                f"Patient {examples(time.index[untimed])} has a value for {name!r} but no time in "
                f"{time_name!r}, and so counts as unlabelled."
            )
        elapsed = np.where(status.isna(), np.nan, elapsed)
        outcome = cls(name, elapsed, happened, time_name, named, checked_times(horizons))
        if competing:
            outcome = replace(outcome, competing=competed, competing_names=competing)
        return outcome if entry is None else outcome._entering(entry)

    def _entering(self, entry: pd.Series) -> Self:
        name = "entry" if entry.name is None else str(entry.name)
        entered = read_times(entry, name, from_zero=False)
        if (late := entered > self.time).any():
            raise InputError(
                f"Patient {examples(entry.index[late])} enters ({name!r}) after leaving "
                f"({self.time_name!r}): give both on one scale, such as age."
            )
        if (unseen := self.known & ~(entered < self.time)).any():
            warn(
                f"Patient {examples(entry.index[unseen])} has no {name!r}, or no follow-up after "
                "it, and so counts as unlabelled."
            )
        return replace(
            self, time=np.where(unseen, np.nan, self.time), entry=entered, entry_name=name
        )

    @classmethod
    def restored(cls, name: str, classes: np.ndarray, array: np.ndarray, calibrator: Any) -> Self:
        time, status, *entry = array.T
        return cls(
            name,
            time,
            status == 1,
            calibrator.time_name,
            calibrator.event_names,
            calibrator.horizons,
            next(iter(entry), None),
            calibrator.entry_name,
            status == 2 if calibrator.competing_names else None,
            calibrator.competing_names,
        )

    @classmethod
    def in_table(cls, patients: pd.DataFrame) -> Self:
        """From rows of :func:`omicweft.get.held_out`."""
        given = {
            name: patients[name].to_numpy() for name in ("entry", "competing") if name in patients
        }
        return cls("truth", patients["time"].to_numpy(), patients["truth"].to_numpy(bool), **given)

    @property
    def ended(self) -> np.ndarray:
        """Masks those with the event, or a competing one."""
        return self.event if self.competing is None else self.event | self.competing

    @cached_property
    def life_table(self) -> LifeTable:
        return LifeTable(self)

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
        status = np.where(self.event, 1, 2 * self.ended)
        return np.column_stack([self.time, status, *([] if self.entry is None else [self.entry])])

    def take(self, positions: np.ndarray) -> Self:
        arrays = {name: getattr(self, name) for name in ("time", "event", "entry", "competing")}
        return replace(self, **{k: x[positions] for k, x in arrays.items() if x is not None})

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {self.name: self.event, self.time_name: self.time}

    @property
    def settings(self) -> dict[str, Any]:
        design = {"entry": self.entry_name, "competing": "|".join(self.competing_names)}
        given = {name: value for name, value in design.items() if value}
        return {"time": self.time_name, "times": np.array(self.horizons), **given}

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
        # At 0 nothing has happened yet, and at the end nobody is left to compare with.
        inside = self.time[(self.time > 0) & (self.time < last)]
        first, latest = (inside.min(), inside.max()) if len(inside) else (last / 2, last / 2)
        digits = 2 if self.entry is None else 4
        rounded = [float(f"{time:.{digits}g}") for time in quartiles]
        usable = {float(min(time or first, latest)) for time in rounded}
        return replace(self, horizons=self.horizons or tuple(sorted(usable)))

    def association(self, values: Block) -> np.ndarray:
        """Each column's Cox score statistic, for each patient but one, as for ANOVA's share."""
        patients, features = values.shape
        null = RiskSets(self, np.zeros((patients, 1)))
        # Sums over risk sets are dense, whatever the input.
        width = max(BLOCK_VALUES // patients, 1)
        blocks = (dense(values[:, at : at + width]) for at in range(0, max(features, 1), width))
        return np.concatenate([*map(null.score_test, blocks)]) / max(patients - 1, 1)

    def error(
        self, scores: np.ndarray, counted: np.ndarray | bool = True, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        subset = self if rows is None else self.take(rows)
        return RiskSets(subset, scores, counted).error()

    @property
    def exposure(self) -> np.ndarray:
        return (self.event - self.residuals[:, 0]).clip(0)

    def baseline(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The times of events, and the cumulative hazard by each at a risk of 0."""
        steps = RiskSets(self, risk[:, None]).baseline()[self.event, 0]
        times, at = np.unique(self.time[self.event], return_inverse=True)
        return times, np.bincount(at, steps).cumsum().astype(float)

    def explained(self, spread: np.ndarray) -> np.ndarray:
        # Kent and O'Quigley: under proportional hazards, the noise has variance π² / 6.
        return spread**2 / (spread**2 + np.pi**2 / 6)

    def concordance(
        self, risk: np.ndarray, weights: np.ndarray, of_event: np.ndarray | float = 1.0
    ) -> np.ndarray:
        return concordance(self, risk, weights, of_event)

    def test_statistic(self, association: np.ndarray) -> np.ndarray:
        """The χ² of Cox's score test."""
        return association * (len(self.time) - 1)

    def xgboost_objective(self) -> tuple[np.ndarray, dict[str, Any]]:
        if self.entry is not None or self.competing is not None:
            # XGBoost's Cox loss knows neither, so its trees fit the martingale residuals.
            residuals = np.diff(self.indicators)[:, 0]
            return residuals, {"objective": "reg:squarederror", "base_score": 0}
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
        design = {"truth_entry": self.entry, "truth_competing": self.competing}
        given = {name: array for name, array in design.items() if array is not None}
        return {"truth": self.event, "truth_time": self.time, **given}

    def check_comparable(self, test: Self) -> None:
        if test.time.max() < self.horizons[0] or test.time.min() > self.time.max():
            warn(
                f"{self.time_name!r} runs from {test.time.min():g} to {test.time.max():g} in the "
                f"test patients, but survival is scored at {self.horizons[0]:g} and later, and "
                f"training ends at {self.time.max():g}: check that both have the same unit."
            )

    def summary(self) -> str:
        known = self.take(self.known)
        competing = f" and {known.competing.sum()} competing" if known.competing is not None else ""
        return (
            f"{known.event.sum()} events{competing} in {len(known.time)} patients, followed up to "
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
