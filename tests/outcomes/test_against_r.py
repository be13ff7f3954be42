"""Against R's survival package, on tied times that include 0; see tests/data/survival/make.R."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from anndata import AnnData
from pytest import approx  # noqa: PT013

import omicweft as ow
from omicweft.evaluation.metrics import measure
from omicweft.learners.ridge import penalised
from omicweft.nn.training import error_of
from omicweft.tasks import Times
from omicweft.tasks.calibrators import SurvivalCalibrator
from omicweft.tasks.predictions import Predictions

FOLDER = Path(__file__).parents[1] / "data" / "survival"
PATIENTS = pd.read_csv(FOLDER / "patients.csv")
R = pd.read_csv(FOLDER / "expected.csv", index_col="name")["value"]
TIMES = Times.of(PATIENTS["event"], PATIENTS["time"], horizons=[4, 10])
RISK, X = PATIENTS["risk"].to_numpy(), PATIENTS[["x1", "x2", "x3"]].to_numpy()


def several(name):
    return approx(R.filter(regex=rf"^{name}\d$").to_numpy(), abs=1e-6)


def test_the_cox_loss_and_its_gradient_in_torch():
    assert (TIMES.time[TIMES.event] == 0).sum() > 1
    scores = torch.tensor(RISK[:, None], requires_grad=True)
    loss = error_of(TIMES, torch.arange(len(RISK)), scores, torch.ones_like(scores))
    loss.backward()
    assert loss.item() == approx(R["loss"], abs=1e-9)
    assert -scores.grad[:, 0].numpy() == approx(PATIENTS["martingale"].to_numpy(), abs=1e-9)


def test_patients_who_are_not_counted_might_as_well_be_absent():
    counted = np.random.default_rng(0).random(X.shape) < 0.6
    values, gradients = TIMES.error(X, counted)
    for j, own in enumerate(counted.T):
        value, gradient = TIMES.take(own).error(X[own, j, None])
        assert values[j] == approx(value[0])
        assert gradients[own, j] == approx(gradient[:, 0])
        assert not gradients[~own, j].any()


def test_features_are_scored_by_the_cox_score_test():
    data = AnnData(X, obs=PATIENTS[["event", "time"]].rename(index=str))
    ow.pp.select_features(data, "event", time="time", n_features=1, max_features=1)
    assert data.var["selected_f"].to_numpy() == several("score_test")
    assert data.var["selected"].tolist() == [True, False, False]


def test_ridge_cox():
    assert np.diff(penalised(X, TIMES, ridge=5).weights)[:, 0] == several("ridge")


def test_metrics():
    curve = np.exp(-np.outer(np.exp(RISK), np.linspace(0, 10, 21) / 8))
    arrays = {"risk": RISK, "curve": curve, "decision": np.zeros(len(RISK))}
    said = Predictions(PATIENTS.index, Times.classes, arrays, TIMES.horizons)
    found = measure(said, TIMES, np.array([np.ones(len(RISK)), PATIENTS["w"]]), None)
    for name in ("concordance", "concordance_uno", "integrated_brier"):
        assert found[name][0] == approx(R[name], abs=1e-9), name
    assert found["concordance"][1] == approx(R["weighted_concordance"], abs=1e-9)
    assert [found["auc_at_4"][0], found["auc_at_10"][0]] == several("auc")
    assert found["time_dependent_auc"][0] == approx((R["auc1"] + R["auc2"]) / 2)


def test_survival_probabilities_follow_breslows_baseline(monkeypatch):
    base = SimpleNamespace(stacking=None, explained=0, score=lambda _: RISK)
    monkeypatch.setattr(SurvivalCalibrator, "pooled", lambda _: base)
    held_out = SimpleNamespace(scores=[], training=SimpleNamespace(outcome=TIMES))
    found = SurvivalCalibrator.fit(held_out).survival(np.array([0, 1]), [6])[:, 0]
    assert found == approx([R["baseline"], R["baseline"] ** np.e], abs=1e-9)


@pytest.mark.parametrize("column", ["survival", "low", "high", "at_risk"])
def test_kaplan_meier_curves_of_the_risk_groups(column):
    held_out = {
        "risk": RISK,
        "decision": 1.0 * (RISK > 0),
        "uncertainty": RISK * 0,
        "survival": np.zeros((len(RISK), 0)),
    }
    result = {
        "task": "survival",
        "independent": True,
        "models": ["m"],
        "samples": PATIENTS.index,
        "classes": Times.classes,
        "truth": TIMES.event,
        "truth_time": TIMES.time,
        "held_out": {name: own[None, None] for name, own in held_out.items()},
    }
    curves = ow.get.kaplan_meier(AnnData(X, uns={"evaluation": result}))
    near = "bfill" if column == "at_risk" else "ffill"
    by_group = curves.set_index("time").groupby("group")[column]
    assert [own.reindex([6.0], method=near).item() for _, own in by_group] == several(column)
    assert curves["p"].to_numpy() == approx(R["log_rank"], rel=1e-6)
