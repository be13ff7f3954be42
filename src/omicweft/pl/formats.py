"""Metrics as a reader knows them."""

import math

import pandas as pd

from ..errors import check_choice
from ..evaluation.metrics import KEY_METRICS, title
from ..get.records import Data, entry

_NAMES = {
    "f1_macro": "Macro F1",
    "f1_weighted": "Weighted F1",
    "mcc": "Matthews correlation",
    "brier": "Brier score",
    "set_size": "Classes in a set",
    "interval_width": "Width of the intervals",
}
IN_UNITS = ("rmse", "mae", "interval_width")
"""Those in the units of the outcome, which may be of any size."""
_LOWER_IS_BETTER = (
    *("log_loss", "brier", "calibration_error", "set_size", "integrated_brier"),
    *IN_UNITS,
)
_BALANCED = "_if_balanced"


def metric_name(metric: str, task: str) -> str:
    if metric.endswith(_BALANCED):
        return f"{metric_name(metric.removesuffix(_BALANCED), task)}, balanced decision"
    if metric == "coverage":
        return f"Coverage of the {'intervals' if task == 'regression' else 'sets'}"
    name = _NAMES.get(metric, title(metric))
    if metric.startswith("auc_at"):
        return f"Time-dependent {name}"
    return name[0].upper() + name[1:]


def axis_name(metric: str, task: str) -> str:
    return metric_name(metric, task) + (" (lower is better)" if metric in _LOWER_IS_BETTER else "")


def rows_of(
    table: pd.DataFrame, data: Data, key: str, metric: str | None
) -> tuple[pd.DataFrame, str, str]:
    """One metric's rows, by default the task's headline; that metric; and its name on an axis."""
    task = entry(data, key, "task")
    metric = KEY_METRICS[task].headline if metric is None else metric
    check_choice("metric", metric, list(table["metric"].unique()))
    return table[table["metric"] == metric], metric, axis_name(metric, task)


def three_digits(size: float) -> str:
    """The format that gives a number of this size three digits, or all before the point."""
    power = math.floor(math.log10(abs(size))) if size and math.isfinite(size) else 0
    return f",.{max(2 - power, 0)}f" if -5 < power < 9 else ".2e"


def form_of(metric: str, size: float, usual: str = ".2f") -> str:
    if metric == "integrated_brier":  # small, and models differ in its third place
        return ".3f"
    return three_digits(size) if metric in IN_UNITS else usual


def number(value: float, form: str = ".2f") -> str:
    if value is None or not math.isfinite(value):
        return "–"
    # Rounding must not turn a near miss into a certainty.
    if form == ".0%" and (0 < value < 0.005 or 0.995 <= value < 1):
        return "<1%" if value < 0.5 else ">99%"
    # With "z", what rounds to zero has no minus sign.
    signless = f"+z{form[1:]}" if form[0] == "+" else f"z{form}"
    return format(value, signless).replace("-", "−")


def p_value(p: float, letter: str = "p") -> str:
    return f"{letter} < 0.001" if p < 0.001 else f"{letter} = {p:#.2g}"
