"""Results in a MuData, as models and tidy DataFrames."""

from ._across_layers import correlation_circle, marker_correlations, marker_heatmap
from ._biomarkers import (
    attention,
    enrichment,
    explanation,
    layer_shares,
    network_relevance,
    reasons,
)
from ._checks import checks, within
from ._clinical import (
    characteristics,
    checklist,
    decision_curve,
    flow,
    pooled,
    risk_groups,
    subgroups,
    thresholds,
)
from ._cohort import layer_overview, layer_presence
from ._curves import calibration, confusion, precision_recall_curve, roc_curve
from ._layer_axes import layer_axes
from ._marker_methods import biomarker_methods
from ._markers import biomarkers, marker_modules, marker_pairs
from ._networks import coexpression, patient_network, scale_free_fit
from ._panel import panel, panel_curve, panel_equation, panel_model, panel_score
from ._results import (
    added_value,
    by_class,
    comparisons,
    covariates,
    held_out,
    metrics,
    model,
    opinions,
    permutation_test,
    predictions,
)
from ._studies import study
from .survival import kaplan_meier

__all__ = [
    "added_value",
    "attention",
    "biomarker_methods",
    "biomarkers",
    "by_class",
    "calibration",
    "characteristics",
    "checklist",
    "checks",
    "coexpression",
    "comparisons",
    "confusion",
    "correlation_circle",
    "covariates",
    "decision_curve",
    "enrichment",
    "explanation",
    "flow",
    "held_out",
    "kaplan_meier",
    "layer_axes",
    "layer_overview",
    "layer_presence",
    "layer_shares",
    "marker_correlations",
    "marker_heatmap",
    "marker_modules",
    "marker_pairs",
    "metrics",
    "model",
    "network_relevance",
    "opinions",
    "panel",
    "panel_curve",
    "panel_equation",
    "panel_model",
    "panel_score",
    "patient_network",
    "permutation_test",
    "pooled",
    "precision_recall_curve",
    "predictions",
    "reasons",
    "risk_groups",
    "roc_curve",
    "scale_free_fit",
    "study",
    "subgroups",
    "thresholds",
    "within",
]
