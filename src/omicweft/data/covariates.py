"""Clinical columns as a model's input. They bypass filters and selection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..errors import InputError, examples, warn
from ..storage import stored
from .columns import as_words, check_no_stray_text, numbers
from .outcome import Labels

MOST_LEVELS = 100


@stored("covariate")
@dataclass(frozen=True, eq=False)
class Covariate:
    """A number, or one of `levels`, as the training patients had it."""

    name: str
    levels: list[str] | None
    low: float = -np.inf
    high: float = np.inf
    """A number past these is far outside the training range."""

    @classmethod
    def fit(cls, values: pd.Series) -> Self:
        known = values.dropna().infer_objects()
        if known.empty or not pd.api.types.is_any_real_numeric_dtype(known):
            return cls(str(values.name), sorted(set(as_words(known))))
        low, high = float(known.min()), float(known.max())
        margin = 3 * (high - low) or np.inf
        return cls(str(values.name), None, low - margin, high + margin)

    @property
    def terms(self) -> list[str]:
        """The level of each column of `encode`; blank for a number."""
        return [""] if self.levels is None else self.levels

    def encode(self, values: pd.Series) -> np.ndarray:
        """The number, or an indicator of each level; NaN where missing or never seen."""
        if self.levels is None:
            return numbers(values, f"The covariate {self.name!r}")[:, None]
        codes = pd.Index(self.levels, dtype=object).get_indexer(as_words(values))
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(self.levels)))

    def admit(self, values: pd.Series) -> pd.Series:
        """The values as the model can use them; warns of those that it cannot."""
        encoded, given = self.encode(values), values.notna().to_numpy()
        odd = given & ~((encoded >= self.low) & (encoded <= self.high)).any(axis=1)
        if not odd.any():
            return values
        known = (
            "is far outside the training range"
            if self.levels is None
            else f"is none of the training values ({examples(self.levels, 8)})"
        )
        found = f"The covariate {self.name!r} {known} for patient {examples(values.index[odd])}"
        if odd.sum() == given.sum() > 1:
            raise InputError(f"{found}: use the units and spelling of the training data.")
        warn(f"{found}, and counts as missing there.")
        return values.mask(odd)


def check_covariates(sheet: pd.DataFrame) -> None:
    """Refuse training columns that are empty, mistyped, or like an ID."""
    for name, values in sheet.items():
        covariate, known = Covariate.fit(values), values.dropna()
        if known.empty:
            raise InputError(f"The covariate {name!r} is blank in training: leave it out.")
        covariate.encode(values)
        if (levels := covariate.levels) is None:
            continue
        if not isinstance(values.dtype, pd.CategoricalDtype):
            check_no_stray_text(known)
            Labels.of(known, "covariate")
        if len(levels) > MOST_LEVELS or len(levels) > max(10, len(known) / 2):
            raise InputError(
                f"The covariate {name!r} has {len(levels)} different values in {len(known)} "
                f"patients ({examples(levels)}), like an ID: merge them, or leave it out."
            )


def admit_covariates(
    sheet: pd.DataFrame | None, covariates: Sequence[Covariate], patients: pd.Index
) -> pd.DataFrame:
    """A column for each of a model's covariates, blank where the data lack it."""
    names = [own.name for own in covariates]
    sheet = pd.DataFrame(index=patients) if sheet is None else sheet
    if absent := [name for name in names if name not in sheet]:
        warn(
            f"The model uses the covariate {examples(absent, 8)}, which the sample sheet lacks; "
            "patients are predicted without it."
        )
    sheet = sheet.reindex(columns=names)
    return pd.DataFrame({own.name: own.admit(sheet[own.name]) for own in covariates}, patients)
