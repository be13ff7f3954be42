"""What acting on the predictions would do: calibration, thresholds, net benefit and risk groups."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from ... import get, pl
from ...pl.formats import number
from .._analysis import Analysis
from .._blocks import Block, Plot, Table
from .._tasks import Task
from .._words import with_interval
from .base import Section

_RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
}
_CALIBRATION = {"calibration_slope": "Slope", "calibration_intercept": "Intercept"}
_MOST_CURVES = 4
_FROM_TRAINING = {
    "classification": "the class's share among the training patients",
    "regression": "the training patients' mean",
    "survival": "the training patients' median risk",
}
_CALIBRATED_BY = {
    "classification": "The calibration slope and intercept (at a slope of 1) are from logistic "
    "regressions of the outcome on the predicted log-odds.",
    "regression": "The calibration slope is that of the observed on the predicted values, and the "
    "intercept is their mean difference.",
    "survival": "The calibration slope is the Cox coefficient of the predicted log hazard, and the "
    "intercept is the log of the observed over the predicted share with the event.",
}


def blocks(analysis: Analysis, task: Task) -> Iterator[Block]:
    data, key = analysis.data, analysis.key
    if "thresholds" not in (result := data.uns[key]):
        return
    if len(rows := get.metrics(data, key).query("metric in @_CALIBRATION")):
        yield _calibration(rows, result.get("positive"))
    rates = get.thresholds(data, key)
    if "positive" in result:
        rates = rates[rates["outcome"] == result["positive"]]
    yield _thresholds(rates, str(result["task"]))
    if "risk_groups" in result:
        yield _risk_groups(get.risk_groups(data, key))
    if "decision_curve" in result:
        # The evaluation also has the covariates alone, against which the omics must prove useful.
        source = getattr(analysis, "evaluation_key", key)
        source = source if "decision_curve" in data.uns[source] else key
        known = get.decision_curve(data, source).dropna(subset="treat_all")["outcome"]
        outcomes = rates.loc[rates["outcome"].isin(known), "outcome"].unique()
        for at, outcome in enumerate(outcomes[:_MOST_CURVES]):
            yield Plot(
                "decision_curve" + (f"_{at + 1}" if at else ""),
                f"Decision curve: {outcome}",
                "The model is worth acting on at thresholds where it lies above both grey lines.",
                partial(pl.decision_curve, key=source, outcome=outcome),
            )


def _wide(rows: pd.DataFrame, index: list[str], heads: dict[str, str], form: str) -> pd.DataFrame:
    """A column for each metric, with its interval."""
    cells = rows.assign(cell=[with_interval(row, form) for row in rows.to_dict("records")])
    wide = cells.pivot_table("cell", index, "metric", "first", fill_value="–", sort=False)
    return wide.rename(columns=heads).reset_index().rename(columns=_capital)


def _capital(name: str) -> str:
    return name[0].upper() + name[1:]


def _calibration(rows: pd.DataFrame, positive: str | None) -> Table:
    return Table(
        "calibration",
        "Calibration",
        "A slope under 1 means that the predictions are too extreme. An intercept above 0 means "
        f"that they are too low{'' if positive is None else f' for {positive}'}.",
        _wide(rows, ["model"], _CALIBRATION, ".3g" if rows["value"].abs().max() > 10 else ".2f"),
        1,
        data=rows,
    )


def _thresholds(rates: pd.DataFrame, task: str) -> Table:
    shown = rates.assign(
        threshold=["high risk" if pd.isna(x) else number(x, ".3g") for x in rates["threshold"]]
    )
    index = ["outcome", "threshold"] if rates["model"].nunique() == 1 else None
    cells = _wide(shown, index or ["model", "outcome", "threshold"], _RATES, ".2f")
    return Table(
        "thresholds",
        "At a threshold",
        f"{_threshold(rates, task)} Predictive values hold only where the outcome is as common as "
        "in these patients.",
        cells,
        len(cells.columns) - len(_RATES),
        data=rates,
    )


def _threshold(rates: pd.DataFrame, task: str) -> str:
    if (rates["source"] == "given").all():
        return f"The threshold was given as {rates['threshold'].iloc[0]:g}."
    return f"The threshold was {_FROM_TRAINING[task]}."


def _risk_groups(rows: pd.DataFrame) -> Table:
    cells = {"Model": rows["model"]} if rows["model"].nunique() > 1 else {}
    cells["Group"] = rows["group"]
    words = len(cells)
    cells |= {"Patients": rows["patients"], "Events": rows["events"]}
    ratios = rows.rename(columns={"hazard_ratio": "value"}).to_dict("records")
    cells["Hazard ratio (95% interval)"] = [with_interval(row) for row in ratios]
    for name in rows.filter(like="observed_"):
        time = name.removeprefix("observed_")
        pairs = rows[[name, f"predicted_{time}"]].map(number, form=".0%").to_numpy()
        cells[f"Event by {time} (predicted)"] = [f"{seen} ({said})" for seen, said in pairs]
    caption = "The groups are cut at the training patients' median risk."
    return Table("risk_groups", "Risk groups", caption, pd.DataFrame(cells), words, data=rows)


def methods(analysis: Analysis, task: Task) -> Iterator[str]:
    if "thresholds" not in (result := analysis.data.uns[analysis.key]):
        return
    yield _CALIBRATED_BY[result["task"]]
    threshold = _threshold(get.thresholds(analysis.data, analysis.key), result["task"])
    yield f"Sensitivity, specificity and predictive values have Wilson intervals. {threshold}"
    if "decision_curve" in result:
        yield "Net benefit was computed as by Vickers and Elkin."
    if "risk_groups" in result:
        yield "The risk groups were compared by Cox regression."


SECTION = Section("Acting on the predictions", blocks, methods=methods, folded=True)
