"""Metrics as a reader knows them."""

import pandas as pd

from ..errors import check_choice

_NAMES = {
    "auc": "AUC",
    "f1": "F1",
    "f1_macro": "Macro F1",
    "f1_weighted": "Weighted F1",
    "mcc": "Matthews correlation",
    "brier": "Brier score",
    "coverage": "Coverage of the sets",
    "set_size": "Classes in a set",
}
_LOWER_IS_BETTER = ("log_loss", "brier", "calibration_error", "set_size")
_BALANCED = "_if_balanced"


def metric_name(metric: str) -> str:
    if metric.endswith(_BALANCED):
        return f"{metric_name(metric.removesuffix(_BALANCED))}, balanced decision"
    return _NAMES.get(metric, metric.replace("_", " ").capitalize())


def axis_name(metric: str) -> str:
    return metric_name(metric) + " (lower is better)" * (metric in _LOWER_IS_BETTER)


def rows_of(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    check_choice("metric", metric, list(table["metric"].unique()))
    return table[table["metric"] == metric]
