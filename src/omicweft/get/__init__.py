"""Results in a MuData, as models and tidy DataFrames."""

from ._biomarkers import (
    attention,
    biomarkers,
    enrichment,
    explanation,
    layer_shares,
    network_relevance,
    panel,
    panel_curve,
    panel_model,
    reasons,
)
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
from ._studies import study

__all__ = [
    "attention",
    "biomarkers",
    "by_class",
    "comparisons",
    "enrichment",
    "explanation",
    "held_out",
    "layer_shares",
    "metrics",
    "model",
    "network_relevance",
    "opinions",
    "panel",
    "panel_curve",
    "panel_model",
    "permutation_test",
    "predictions",
    "reasons",
    "study",
]
