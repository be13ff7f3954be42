"""A layer's kind of value, and what follows from it."""

import numpy as np
import pandas as pd
import pytest
from cohorts import mudata
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import omicweft as ow
from omicweft.data.cohort import Cohort
from omicweft.preprocessing.transforms import Transform


def cohort(values, y=None):
    frame = pd.DataFrame(values * 1.0).rename(index="P{:03}".format, columns="f{:04}".format)
    data = mudata({"x": frame})
    data.obs["y"] = np.arange(len(frame)) % 2 if y is None else y
    return data


def transform(values):
    return Transform.fit(Cohort.of(cohort(values)).layers["x"])


def ridge(**settings):
    learners = [("ridge", ow.learners.Ridge())]
    return ow.models.Ensemble(learners=learners, inner_folds=3, **settings)


def auc(values):
    """Trained on the first half, in which the classes alternate, and scored on the second."""
    data, half = cohort(values), len(values) // 2
    ow.tl.evaluate(data, "y", [ridge()], split=np.repeat(["train", "test"], half), verbose=False)
    return ow.get.metrics(data).set_index("metric").loc["auc", "value"]


def layer_of(name, rng, shape):
    logs = rng.normal(size=shape) + rng.uniform(0, 6, shape[1])
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return {
        "counts": lambda: rng.poisson(np.exp(logs)),
        "small counts": lambda: rng.poisson(rng.gamma(2, 2, shape)),
        "estimated counts": lambda: rng.poisson(np.exp(logs)) + (logs % 1 < 0.2) * 0.37,
        "intensities": lambda: np.exp(logs + 8),
        "narrow abundances": lambda: np.exp(0.5 * rng.normal(size=shape)),
        "partial shares": lambda: shares * rng.uniform(0.3, 0.5, (shape[0], 1)),
        "betas": lambda: expit(logs - 3),
        "logs": lambda: logs + 6,
        "logs of counts": lambda: np.log2(1 + rng.poisson(np.exp(logs - 1))),
        "z-scores": lambda: rng.normal(size=shape),
        "mutations": lambda: rng.random(shape) < 0.1,
        "copy numbers": lambda: rng.choice([-2, 0, 2], shape, p=[0.05, 0.9, 0.05]),
    }[name]() * 1.0


KINDS = {
    **dict.fromkeys(["counts", "small counts", "estimated counts"], "counts"),
    **dict.fromkeys(["intensities", "narrow abundances", "partial shares"], "abundances"),
    **dict.fromkeys(["logs", "logs of counts", "z-scores"], "normalised"),
    "betas": "proportions",
    "mutations": "binary",
    "copy numbers": "calls",
}


@pytest.mark.parametrize("shape", [(40, 30), (200, 400)])
@pytest.mark.parametrize("name", KINDS)
def test_no_stray_cell_or_failed_sample_changes_the_kind(name, shape):
    values = layer_of(name, np.random.default_rng(shape[0]), shape)
    assert transform(values).kind == KINDS[name]
    for stray in (-999, -1, 0.5, 7, 1e6):
        changed = values.copy()
        changed[3, 4] = stray
        assert transform(changed).kind == KINDS[name], stray
    values[5] = 0
    assert transform(values).kind == KINDS[name]


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("partial shares", 100),
        ("partial shares", 1e6),
        ("intensities", 1e-9),
        ("narrow abundances", 1e3),
        ("betas", 100),
        ("logs", np.log(2)),
        ("copy numbers", 0.5),
    ],
)
def test_a_change_of_unit_changes_no_prediction(name, unit):
    values = layer_of(name, np.random.default_rng(0), (60, 40))
    one, other = (cohort(values * factor) for factor in (1, unit))
    np.testing.assert_allclose(
        ridge().fit(one, "y").predict_proba(one),
        ridge().fit(other, "y").predict_proba(other),
        atol=1e-4,
    )


def test_a_declared_kind_holds_until_the_values_are_logged():
    data = cohort(layer_of("intensities", np.random.default_rng(0), (40, 30)))
    data["x"].uns["kind"] = "intensities"
    assert ridge().fit(data, "y").transforms_["x"].kind == "intensities"
    data["x"].X = np.log2(data["x"].X)
    assert ridge().fit(data, "y").transforms_["x"].kind == "normalised"


@pytest.mark.parametrize("features", [50, 400])
def test_depth_that_follows_the_class_is_no_signal_in_a_sparse_table(features):
    rng, patients = np.random.default_rng(features), 400
    found = rng.random((patients, features)) < np.r_[np.ones(12), np.full(features - 12, 0.3)]
    shares = np.exp(0.8 * rng.normal(size=found.shape) + rng.normal(size=features)) * found
    depth = np.exp(0.3 * rng.normal(size=patients)) * np.tile([1e4, 3e4], patients // 2)
    assert auc(rng.poisson(shares / shares.sum(axis=1, keepdims=True) * depth[:, None])) < 0.62


def undetected(rng, patients=120, features=60):
    values = 20 + rng.normal(size=(patients, features))
    values[::2, :4] = values[1::14, :4] = np.nan
    return values


def below_a_limit(rng, patients=120, features=80):
    values = rng.normal(size=(patients, features)) + np.r_[[18] * 6, rng.uniform(19, 26, 74)]
    values[1::2, :6] += 3
    return np.where(values < 20, np.nan, values)


@pytest.mark.parametrize("make", [undetected, below_a_limit])
@pytest.mark.parametrize("saved", [np.array, np.nan_to_num, np.exp2])
def test_values_that_are_missing_for_being_low_count_as_low(make, saved):
    assert auc(saved(make(np.random.default_rng(0)))) > 0.88


def test_a_column_that_was_not_measured_is_not_low():
    data = cohort(below_a_limit(np.random.default_rng(0)))
    model = ridge().fit(data, "y")
    [member, *_], layer = model.fit_.learners[0].members, Cohort.of(data["x"][:, 1:]).layers["X"]
    assert np.abs(member.pipelines["x"].transform(layer, None)[:, 0]).max() < 1e-9


def test_gaps_all_over_the_layer_in_cases_are_not_low():
    rng = np.random.default_rng(0)
    values = 20 + rng.normal(size=(120, 60))
    values[1::2][rng.random((60, 60)) < 0.4] = np.nan
    assert not ridge().fit(cohort(values), "y").transforms_["x"].floor_features


@pytest.mark.parametrize("code", [0, -999, 9999])
def test_a_code_for_missing_scores_as_a_blank_does(code):
    rng = np.random.default_rng(0)
    values = 12 + rng.normal(size=(80, 30)) + np.outer(np.arange(80) % 2, np.arange(30) < 5)
    values[rng.random(values.shape) < 0.1] = np.nan
    blank, coded = cohort(values), cohort(np.nan_to_num(values, nan=code))
    coded["x"].X = sparse.csr_matrix(coded["x"].X)
    expected = ridge().fit(blank, "y").predict_proba(blank)
    np.testing.assert_allclose(ridge().fit(coded, "y").predict_proba(coded), expected, atol=1e-6)


def test_rare_calls_are_kept_as_mutations_are():
    rng = np.random.default_rng(0)
    calls = rng.choice([-2, 0, 2], (600, 40), p=[0.02, 0.96, 0.02])
    data = cohort(calls, (calls[:, :10] != 0).any(axis=1) * 1)
    ow.pp.filter_features(data)
    assert (data["x"].var["informative"] == ((calls != 0).sum(axis=0) >= 10)).all()


def test_a_users_choice_of_what_missing_means_is_obeyed():
    data = cohort(undetected(np.random.default_rng(0)))
    for missing, right in [("low", True), ("mean", False)]:
        model = ridge(preprocessing=ow.models.Preprocessing(missing=missing)).fit(data[:60], "y")
        score = roc_auc_score(data.obs["y"][60:], model.predict_proba(data[60:])[:, 1])
        assert (score > 0.85) == right
