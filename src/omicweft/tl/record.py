"""Where an evaluation goes in the MuData. `omicweft.get` reads it back."""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import checks
from ..errors import InputError
from ..evaluation.evaluate import Evaluation
from ..explain.fitted import left_out_by
from ..models import Model
from ..models.description import describe_steps
from ..models.loading import keep
from ..models.training import Training
from ..storage import FORMAT
from ..validation.external import Validation

MATRICES = (
    "proba",
    "set",
    "interval",
    "survival",
    "layer_belief",
    "layer_uncertainty",
    "layer_weight",
)
HELD_OUT = ("decision", "uncertainty", "proba", "set", "value", "interval", "risk", "survival")
PACKAGES = ("omicweft", "numpy", "scikit-learn", "torch", "xgboost", "xgboost-cpu", "captum")


def check_key(data: MuData | AnnData, key: str, *columns: object) -> None:
    """Refuse a key whose results would replace something other than earlier results."""
    taken = {f"{key}_{name}" for name in MATRICES} | {f"X_{key}"}
    clash = "/" in key or not key or taken & set(getattr(data, "mod", ()))
    own_columns = [key, f"{key}_uncertainty", f"{key}_role", f"{key}_risk", f"{key}_layers"]
    foreign = key not in data.uns and any(name in data.obs for name in own_columns)
    if clash or foreign or any(isinstance(c, str) and c in own_columns for c in columns):
        raise InputError(f"Results named {key!r} would clash with the data: use another key_added.")


def check_table_key(data: MuData | AnnData, key: str) -> None:
    """Refuse to put an evaluation or a study in the place of a model's results."""
    if isinstance(earlier := data.uns.get(key), Mapping) and "training" in earlier:
        raise InputError(f"{key!r} holds a fitted model: use another key_added.")


def record_model(data: MuData | AnnData, key: str, evaluation: Evaluation) -> None:
    """Write the first model's predictions, its scores, and the model itself."""
    predictions, roles = evaluation.everyone
    model = evaluation.final_model
    data.obs[key] = pd.Categorical.from_codes(
        predictions.codes, pd.Index(list(predictions.classes))
    )
    if "value" in predictions.arrays:
        data.obs[key] = predictions["value"]
    if "risk" in predictions.arrays:
        data.obs[f"{key}_risk"] = predictions["risk"]
    elif f"{key}_risk" in data.obs:
        del data.obs[f"{key}_risk"]
    data.obs[f"{key}_uncertainty"] = predictions["uncertainty"]
    data.obs[f"{key}_role"] = pd.Categorical(roles)
    data.obs[f"{key}_layers"] = pd.Categorical(evaluation.layers_used)
    data.obsm[f"X_{key}"] = np.nan_to_num(predictions["embedding"])
    for name in MATRICES:
        data.obsm.pop(f"{key}_{name}", None)
        if name in predictions.arrays:
            data.obsm[f"{key}_{name}"] = predictions[name]
    metrics = evaluation.metrics
    data.uns[key] = {
        **_description(evaluation, list(evaluation.held_out)[:1]),
        "params": settings_of(model),
        **{name: _indexed(table) for name, table in model.tables().items()},
        "layers": np.array(list(evaluation.design.cohort.layers), dtype=object),
        "metrics": _indexed(metrics[metrics["model"] == metrics["model"].iloc[0]]),
        "training": _training(evaluation.trained),
        **keep(model, data),
    }
    if model.covariates_:
        data.uns[key]["covariate_effects"] = _indexed(model.covariate_effects_)
    if len(gains := evaluation.added_value):
        data.uns[key]["added_value"] = _indexed(gains)
    record_checks(data, evaluation.findings)


def record_checks(
    data: MuData | AnnData, findings: list[checks.Finding], key: str = "checks"
) -> None:
    """Write the latest checks, unless the key holds something else."""
    earlier = data.uns.get(key, {"checks": None})
    if key != "checks" or (isinstance(earlier, Mapping) and set(earlier) <= {"checks", "format"}):
        data.uns[key] = {"format": FORMAT, "checks": _indexed(checks.table(findings))}


def _training(trained: Training) -> dict[str, np.ndarray]:
    """What later steps need of the training patients. The model itself must hold none of it."""
    training = trained.training
    return {
        "samples": training.cohort.patients.to_numpy(dtype=object),
        "outcome": training.outcome.array,
        "left_out_by": left_out_by(trained),
        **({} if training.groups is None else {"groups": training.groups}),
    }


def record_evaluation(
    data: MuData | AnnData, key: str, evaluation: Evaluation, **tables: pd.DataFrame
) -> None:
    """Write several models' scores and held-out predictions."""
    tables = {
        "metrics": evaluation.metrics,
        "comparisons": evaluation.comparisons,
        "by_class": evaluation.by_class,
        "added_value": evaluation.added_value,
        **tables,
    }
    data.uns[key] = {
        **_description(evaluation, list(evaluation.held_out)),
        **{name: _indexed(table) for name, table in tables.items() if len(table)},
    }
    record_checks(data, evaluation.findings)


def record_tables(data: MuData | AnnData, key: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Add tables to a result, with the rows of the models that it holds."""
    for name, table in tables.items():
        if "model" in table:
            table = table[table["model"].isin(data.uns[key]["models"])]
        if len(table):
            data.uns[key][name] = _indexed(table)


def record_validation(data: MuData | AnnData, key: str, validation: Validation) -> None:
    """Write a frozen model's scores as an evaluation's, with what is known of the model."""
    model = validation.model
    record_evaluation(data, key, validation.evaluation)
    record_tables(data, key, validation.tables)
    data.uns[key] |= {
        "classes": model.fit_.score_names,
        "verdict": validation.verdict,
        "validated": {
            "name": model.name,
            "layers": np.array([name for name, used in model.features_.items() if used], object),
            "covariates": np.array(model.covariates_, object),
            "description": np.array(model.describe(), object),
            "steps": np.array(list(describe_steps(model.fit_)), object),
            "version": model.fit_.version,
            "coverage": model.coverage,
            "with_training": validation.compared_with_training,
        },
    }


def _held_out(evaluation: Evaluation, models: list[str]) -> dict[str, Any]:
    scored, held_out = evaluation.design.scored, evaluation.held_out
    return {
        "models": np.array(models, dtype=object),
        "samples": scored.cohort.patients.to_numpy(dtype=object),
        **scored.outcome.record(),
        # Models × repeats × patients.
        "held_out": {
            name: np.array([[repeat[name] for repeat in held_out[model]] for model in models])
            for name in HELD_OUT
            if name in held_out[models[0]][0].arrays
        },
    }


def _description(evaluation: Evaluation, models: list[str]) -> dict[str, Any]:
    outcome, positive = evaluation.design.training.outcome, evaluation.positive
    sheet = evaluation.design.training.cohort.covariates
    return {
        "format": FORMAT,
        **_held_out(evaluation, models),
        "task": outcome.task,
        "target": outcome.name,
        **outcome.settings,
        **({} if sheet is None else {"covariates": sheet.columns.to_numpy(dtype=object)}),
        "classes": outcome.classes,
        "design": str(evaluation.design),
        "intervals": evaluation.bootstrap.describe(),
        "seed": evaluation.design.seed,
        "omics_beat_chance": evaluation.omics_beat_chance,
        "independent": evaluation.design.scored.units == len(evaluation.design.scored),
        "verdict": str(evaluation.verdict),
        "verdict_within": evaluation.verdict.within,
        "cautions": np.array(evaluation.verdict.cautions, dtype=object),
        "checks": _indexed(checks.table(evaluation.findings)),
        "within": _indexed(evaluation.within[evaluation.within["model"].isin(models)]),
        "verdict_on_rivals": evaluation.verdict.rivals,
        "verdict_on_gain": evaluation.verdict.gain,
        "beats_chance": np.isin(models, evaluation.verdict.beating_chance),
        "versions": _versions(),
        **({} if positive is None else {"positive": str(outcome.classes[positive])}),
    }


def _versions() -> dict[str, str]:
    """Of the software that made the results, which may be reported on long afterwards."""
    found = {"Python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


def settings_of(model: Model) -> dict[str, Any]:
    """The settings in a form that ``uns`` holds: what is not one number or text becomes JSON."""

    def plain(value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            return asdict(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        return dict(value) if isinstance(value, Mapping) else type(value).__name__

    return {
        name: value if isinstance(value, str | int | float) else json.dumps(value, default=plain)
        for name, value in model.get_params(deep=False).items()
    }


def _indexed(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.Index(map(str, range(len(table))), dtype=object))
