import warnings

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, frames, mudata

import omicweft as ow

LEAN = QUICK | {"graph_attention": False, "inner_folds": 2, "epochs": 20, "hidden": (32,)}


def test_a_panel_of_counts_is_small_and_needs_only_its_features(tmp_path):
    layers, y = frames(90, 40, classes=("a", "b", "c"), effect=4)
    layers["rna"] = np.exp(4 + layers["rna"] / 2).round()
    layers["protein"] = layers["protein"].iloc[:80, 3:]
    data = mudata(layers, y)
    ow.tl.ensemble(data, "y", folds=2, inner_folds=2, teminet=ow.models.TEMINET(**LEAN))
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
    model = ow.get.panel_model(data, "teminet")
    new = ow.datasets.simulate(80, {"rna": 600}, effect=0, correlation=0, random_state=1)
    assert np.abs(model.predict_proba(new) - 0.5).mean() < 0.1
    # The same features, scored as if they had been chosen elsewhere, look predictive.
    ow.tl.evaluate(data, "outcome", [ow.models.Panel(features=model.features)])
    assert ow.get.metrics(data).set_index("metric").loc["auc", "value"] > 0.7


def test_a_panel_refuses_features_that_are_not_there():
    data = mudata(*frames())
    for features, message in (({}, "must be a dict"), ({"rna": ["x"]}, "no feature 'x'")):
        with pytest.raises(ow.InputError, match=message):
            ow.models.Panel(features=features).fit(data, "y")
