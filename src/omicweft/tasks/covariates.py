"""Clinical columns as a model's input. They bypass filters and selection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..data.columns import as_words, check_case, check_no_stray_text, numbers
from ..errors import InputError, examples, warn
from ..storage import stored

MOST_LEVELS = 100
_WILD = 10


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
            # Text among numbers is unknown, unless there is nothing else.
            parsed = pd.to_numeric(values.astype(object), errors="coerce")
            given = parsed if parsed.count() or values.count() < 2 else values
            return numbers(given, f"The covariate {self.name!r}")[:, None]
        codes = pd.Index(self.levels, dtype=object).get_indexer(as_words(values))
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(self.levels)))

    def prepare(self, values: pd.Series) -> pd.Series:
        """The values as the model can use them; warns of those that it cannot."""
        encoded, given = self.encode(values), values.notna().to_numpy()
        odd = given & ~((encoded >= self.low) & (encoded <= self.high)).any(axis=1)
        if not odd.any():
            return values
        if self.levels is not None:
            known = f"is none of the training values ({examples(self.levels, 8)})"
        elif (text := odd & np.isnan(encoded[:, 0])).any():
            known = f"is no number ({examples(values[text], 2)})"
        else:
            known = "is far outside the training range"
        found = f"The covariate {self.name!r} {known} for patient {examples(values.index[odd])}"
        if self.levels is None and odd.sum() == given.sum() > 1:
            raise InputError(f"{found}: use the units of the training data.")
        warn(f"{found}, and counts as missing there.")
        return values.mask(odd)


def fences(values: np.ndarray, reach: float) -> tuple[float, float]:
    """`reach` interquartile ranges beyond the quartiles; no bounds if most values are alike."""
    low, high = np.nanquantile(values, [0.25, 0.75]) if np.isfinite(values).any() else (0, 0)
    margin = reach * (high - low) or np.inf
    return low - margin, high + margin


def checked_covariates(sheet: pd.DataFrame) -> pd.DataFrame:
    """The training patients' columns, each plainly numbers or text, so that all folds agree."""
    return pd.DataFrame({name: _checked(_typed(values)) for name, values in sheet.items()})


def typed_covariates(sheet: pd.DataFrame) -> pd.DataFrame:
    """The columns as these patients alone make them: text that others brought changes nothing."""
    return pd.DataFrame({name: _typed(values) for name, values in sheet.items()})


def _typed(values: pd.Series) -> pd.Series:
    if _are_codes(values) or pd.api.types.infer_dtype(values.astype(object)) != "string":
        return values
    parsed = pd.to_numeric(values.astype(object), errors="coerce")
    return parsed if parsed.count() == values.count() else values


def _are_codes(values: pd.Series) -> bool:
    """Numbers made categorical on purpose. A file makes any column with text in it categorical."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return False
    levels = pd.Series(values.cat.categories, dtype=object)
    return bool(values.cat.ordered or pd.to_numeric(levels, errors="coerce").notna().all())


def _checked(values: pd.Series) -> pd.Series:
    covariate, known = Covariate.fit(values), values.dropna()
    what = f"The covariate {covariate.name!r}"
    if known.empty:
        raise InputError(f"{what} is blank in training: leave it out.")
    if pd.api.types.infer_dtype(known).startswith(("date", "time", "period")):
        raise InputError(f"{what} holds dates or durations: give a number of days instead.")
    if (levels := covariate.levels) is None:
        low, high = fences(given := covariate.encode(values)[:, 0], _WILD)
        if (wild := (given < low) | (given > high)).any():
            warn(
                f"{what} is {given[wild][0]:g} for patient {examples(values.index[wild])}, far "
                "from most values; it is capped, but if it stands for unknown, leave it blank."
            )
        return values
    check_no_stray_text(known)
    if not _are_codes(values):
        check_case(known, "covariate")
    if len(levels) > MOST_LEVELS or len(levels) > max(10, len(known) / 2):
        raise InputError(
            f"{what} has {len(levels)} different values in {len(known)} patients "
            f"({examples(levels)}), like an ID: merge them, or leave it out."
        )
    words = as_words(values)
    return words.astype(pd.CategoricalDtype(levels, True)) if _are_codes(values) else words


def prepare_covariates(
    sheet: pd.DataFrame | None, covariates: Sequence[Covariate], patients: pd.Index
) -> pd.DataFrame:
    """A column for each of a model's covariates, blank where the data lack it."""
    names = [covariate.name for covariate in covariates]
    sheet = pd.DataFrame(index=patients) if sheet is None else sheet
    if absent := [name for name in names if name not in sheet]:
        warn(
            f"The model uses the covariate {examples(absent, 8)}, which the sample sheet lacks; "
            "patients are predicted without it."
        )
    sheet = sheet.reindex(columns=names)
    return pd.DataFrame(
        {covariate.name: covariate.prepare(sheet[covariate.name]) for covariate in covariates},
        patients,
    )
