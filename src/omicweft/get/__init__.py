"""Results in a MuData, as models and tidy DataFrames."""

from ._results import (
    by_class,
    comparisons,
    held_out,
    metrics,
    model,
    opinions,
    permutation_test,
    predictions,
)

__all__ = [
    "by_class",
    "comparisons",
    "held_out",
    "metrics",
    "model",
    "opinions",
    "permutation_test",
    "predictions",
]
