"""Plots of the results in a MuData.

Each draws on one matplotlib ``Axes``: `ax`, or that of a new figure. It returns the ``Axes``
unless it shows the figure, which by default it does only when it made the figure itself.
"""

from ._across_layers import correlation_circle, marker_circos, marker_network
from ._biomarkers import biomarkers, enrichment, explanation, layer_shares, panel_curve
from ._clinical import decision_curve, forest
from ._cohort import layer_presence, uncertainty
from ._colors import class_colors
from ._curves import calibration, precision_recall, roc
from ._heatmap import marker_heatmap
from ._layer_axes import layer_axes
from ._networks import feature_network, patient_network, scale_free_fit
from ._outcomes import kaplan_meier, predicted
from ._scores import added_value, comparison, confusion, study

__all__ = [
    "added_value",
    "biomarkers",
    "calibration",
    "class_colors",
    "comparison",
    "confusion",
    "correlation_circle",
    "decision_curve",
    "enrichment",
    "explanation",
    "feature_network",
    "forest",
    "kaplan_meier",
    "layer_axes",
    "layer_presence",
    "layer_shares",
    "marker_circos",
    "marker_heatmap",
    "marker_network",
    "panel_curve",
    "patient_network",
    "precision_recall",
    "predicted",
    "roc",
    "scale_free_fit",
    "study",
    "uncertainty",
]
