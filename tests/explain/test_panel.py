import re
import warnings

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, frames, mudata
from scipy.special import softmax

import omicweft as ow

LEAN = QUICK | {"graph_attention": False, "inner_folds": 2, "epochs": 20, "hidden": (32,)}


def test_a_panel_of_counts_is_small_and_needs_only_its_features(tmp_path):
    layers, y = frames(90, 40, classes=("a", "b", "c"), effect=4)
    layers["rna"] = np.exp(4 + layers["rna"] / 2).round()
    layers["protein"] = layers["protein"].iloc[:80, 3:]
    data = mudata(layers, y)
    ow.tl.ensemble(data, "y", folds=2, inner_folds=2, learners=[("ridge", ow.learners.Ridge())])
    ow.tl.panel(data, sizes=[1, 3, 30, 500], folds=3)
    ow.io.write_h5mu(data, tmp_path / "a.h5mu")
    data = ow.read(tmp_path / "a.h5mu")

    curve = ow.get.panel_curve(data)
    assert list(curve) == ["size", "metric", "value", "low", "high", "chosen"]
    auc = curve[curve["metric"] == "auc"].set_index("size")
    assert auc["chosen"].to_dict() == {1: False, 3: True, 30: False, 77: False}
    markers = ["rna0", "rna1", "rna2"]
    assert sorted(ow.get.panel(data)["feature"]) == markers
    assert list(data["rna"].var.query("ensemble_panel").index) == markers

    ow.get.panel_model(data).save(tmp_path / "panel")
    model = ow.load(tmp_path / "panel")
    assert model.features_ == {"rna": markers}
    assay = mudata({"rna": layers["rna"][markers]})
    with warnings.catch_warnings(action="error", category=ow.DataWarning):
        proba = pd.DataFrame(model.predict_proba(assay), assay.obs_names)
    np.testing.assert_allclose(model.predict_proba(data), proba.loc[data.obs_names])
    assert model.score(assay, y) > 0.9


def test_on_noise_neither_the_curve_nor_the_panels_model_claims_anything():
    data = ow.datasets.simulate(80, {"rna": 600}, effect=0, correlation=0)
    ow.tl.teminet(data, "outcome", folds=2, **LEAN)
    ow.tl.panel(data, "teminet", sizes=30)
    curve = ow.get.panel_curve(data, "teminet").set_index("metric")
    assert curve.loc["auc", "value"] < 0.62
    assert ow.get.panel_score(data, "teminet").set_index("metric").loc["auc", "value"] < 0.62
    model = ow.get.panel_model(data, "teminet")
    new = ow.datasets.simulate(80, {"rna": 600}, effect=0, correlation=0, random_state=1)
    assert np.abs(model.predict_proba(new) - 0.5).mean() < 0.1
    # The same features, scored as if they had been chosen elsewhere, look predictive.
    ow.tl.evaluate(data, "outcome", [ow.models.Panel(features=model.features)])
    assert ow.get.metrics(data).set_index("metric").loc["auc", "value"] > 0.7


def write_raw_files(folder):
    """A layer of each kind of value, with gaps, whose first feature follows every outcome."""
    rng, ids = np.random.default_rng(0), [f"P{i}" for i in range(120)]
    state = rng.normal(size=120)

    def latent():
        return rng.normal(size=(120, 30)) + np.outer(state, np.arange(30) < 1)

    layers = {
        "counts": rng.poisson(np.exp(5 + latent())),
        "tpm": np.exp(3 + latent() + rng.normal(0, 2, 30)).round(4),
        "beta": (100 / (1 + np.exp(-latent()))).round(2),
        "logged": np.where(rng.random((120, 30)) < 0.1, np.nan, (1000 + latent()).round(3)),
        "calls": (latent() > 0.5) * 1,
    }
    for name, values in layers.items():
        frame = pd.DataFrame(values, ids, [f"{name}{j}" for j in range(30)])
        frame[5 * (name == "tpm") :].to_csv(folder / f"{name}.csv", index_label="id")
    sheet = {
        "two": np.where(state > 0, "ill", "well"),
        "three": np.take(["x", "y", "z"], np.digitize(state, [-0.5, 0.5])),
        "age": 60 + 10 * state,
        "dead": (rng.random(120) < 0.7) * 1,
        "days": rng.exponential(np.exp(-2 * state)),
    }
    pd.DataFrame(sheet, ids).to_csv(folder / "samples.csv", index_label="id")
    return pd.concat([pd.read_csv(folder / f"{n}.csv", index_col=0) for n in layers], axis=1)


@pytest.mark.parametrize("target", ["two", "three", "age", "dead"])
def test_the_printed_equation_gives_the_panels_predictions_from_the_raw_files(tmp_path, target):
    raw, data = write_raw_files(tmp_path), ow.read(tmp_path)
    options = {"learners": [("ridge", ow.learners.Ridge())], "folds": 2, "inner_folds": 2}
    ow.tl.ensemble(data, target, time="days" if target == "dead" else None, **options)
    ow.tl.panel(data, sizes=10, folds=3)
    panel, model = ow.get.panel(data), ow.get.panel_model(data)
    assert panel["layer"].nunique() == 5

    raw = raw.loc[data.obs_names].fillna(panel.set_index("feature")["if_blank"])
    names = {"ln": np.log, "asin": np.arcsin, "sqrt": np.sqrt, "clip": np.clip, "raw": raw}
    text = ow.get.panel_equation(data).partition("\n\n")[0].replace("\n ", " ")
    formulas = re.sub(r"\w+\[(\w+)\]", r"raw['\1']", text).splitlines()
    scores = np.column_stack([eval(line.partition(" = ")[2], names) for line in formulas])
    if target in ("age", "dead"):
        np.testing.assert_allclose(scores[:, 0], model.predict(data), atol=1e-4)
    else:
        logits = np.column_stack([0 * scores, scores]) if target == "two" else scores
        np.testing.assert_allclose(softmax(logits, axis=1), model.predict_proba(data), atol=1e-4)


def test_a_panel_refuses_features_that_are_not_there():
    data = mudata(*frames())
    for features, message in (({}, "must be a dict"), ({"rna": ["x"]}, "no feature 'x'")):
        with pytest.raises(ow.InputError, match=message):
            ow.models.Panel(features=features).fit(data, "y")
