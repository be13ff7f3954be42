"""Missing values, for the methods that would otherwise learn who has them."""

import numpy as np


def unfilled(values: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Scaled values with NaN for the blanks, which alone stand exactly at the `baseline`."""
    blank = values == baseline
    return np.where(blank, np.nan, values) if blank.any() else values


def drawn(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Fill each NaN with another patient's value of that feature, so that it leaves no trace."""
    blank = np.isnan(values)
    if not blank.any():
        return values
    rows, columns = np.nonzero(blank)
    observed = (~blank).sum(axis=0)
    observed_first = blank.argsort(axis=0, kind="stable")
    donors = observed_first[(rng.random(len(rows)) * observed[columns]).astype(int), columns]
    filled = values.copy()
    filled[rows, columns] = np.nan_to_num(values[donors, columns])
    return filled
