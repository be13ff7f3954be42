"""The PSN's parts, each against an independent computation."""

import numpy as np
import pandas as pd
import pytest
import torch
from cohorts import cohort, labels
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

import omicweft as ow
from omicweft.graphs.centrality import COLUMNS, centralities
from omicweft.learners.psn.classical import ESTIMATORS, SMOOTHING, Classical, as_arrays
from omicweft.learners.psn.lanes import Candidate, Lanes, Perceptron
from omicweft.learners.psn.network import Tuning, relevance
from omicweft.learners.psn.selection import RankSum
from omicweft.nn.training import Schedule, tensor, train
from omicweft.preprocessing.pipeline import Inputs
from omicweft.tasks import Labels
from omicweft.tasks.study import Study


def table(classes=2, patients=90, features=8, effect=2.5):
    """Only the first two features carry the class."""
    rng = np.random.default_rng(0)
    codes = np.arange(patients) % classes
    values = rng.normal(size=(patients, features))
    values[:, :2] += effect * (codes[:, None] == [0, 1])
    return values - values.mean(axis=0), codes, list(StratifiedKFold(3).split(codes, codes))


def tuning(**changes):
    settings = {
        "hidden": ((8,),),
        "learning_rates": (0.02,),
        "batch_sizes": (32,),
        "epochs": 30,
        "dropout": 0.2,
        "weight_decay": 0.01,
        "abridge": False,
    }
    return Tuning(**settings | changes)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_filter_is_scipys_test_with_ties(classes):
    values, codes, _ = table(classes)
    values = values.round()
    groups = [values[codes == k] for k in range(classes)]
    if classes == 2:
        expected = stats.mannwhitneyu(*groups, use_continuity=False, method="asymptotic")
    else:
        expected = stats.kruskal(*groups)
    scores = RankSum().score(values, Labels.of(pd.Series(codes)))
    assert_allclose(np.exp(-scores), expected.pvalue, rtol=1e-8)


@pytest.mark.parametrize(
    ("least", "most", "kept"), [(1, 9, [4, 0, 5]), (4, 9, [4, 0, 5, 2]), (4, 2, [4, 0])]
)
def test_the_filter_steps_up_within_its_bounds(least, most, kept):
    # Of five tests, the thresholds are 0.01, 0.02 … 0.05: the third passes, and takes the second.
    p = np.array([0.025, np.nan, 0.045, 0.9, 0.001, 0.029])
    assert RankSum(0.05, least, most).significant("rna", -np.log(p)).tolist() == kept


def test_the_filter_ranks_features_whose_p_underflows():
    values, codes, _ = table(patients=6000, features=3, effect=np.array([4, 8]))
    scores = RankSum().score(values, Labels.of(pd.Series(codes)))
    assert np.isfinite(scores).all()
    assert scores[1] > scores[0] > scores[2]


@pytest.mark.parametrize("grouped", [False, True])
def test_features_are_the_weighted_means_of_the_nearest_others(grouped):
    study = Study.of(cohort(patients=30), "y", np.arange(30) // 2 if grouped else None).training()
    settings = {"features": "centrality", "classifier": "svm", "power": 4, "n_neighbors": 4}
    member = (
        ow.models.PSN(backend="python", **{"fusion": "feature"} | settings)
        .named_learners()["psn"]
        .fit_cohort(study, 0)
    )
    inputs = Inputs.of(study.cohort, member.pipelines)
    units = np.arange(30) // (1 + grouped)

    expected = np.zeros((30, len(COLUMNS)))
    for values in inputs.values:
        weights = ((1 + np.corrcoef(values)) / 2) ** 4
        own = np.clip(stats.zscore(centralities(weights).values), -5, 5)
        for i in range(30):
            nearest = [j for j in np.argsort(-weights[i]) if units[j] != units[i]][:4]
            expected[i] += np.average(own[nearest], 0, weights[i, nearest]) / 2
    assert_allclose(member.placement.place(inputs, units), expected, atol=1e-6)
    # The classifier was trained on just these.
    assert_allclose(member.classifier.scaler.mean, expected.mean(axis=0), atol=1e-6)


def test_each_lane_trains_as_a_plain_network_would_alone():
    values, codes, _ = table()
    x, y, every = tensor(values), torch.tensor(codes), np.ones(8, bool)
    candidates = [Candidate((3, 5), 0.01, np.arange(8) < 5), Candidate((6, 2), 0.003, every)]
    generator = torch.Generator().manual_seed(0)
    lanes = Lanes(candidates, 1, 2, 0.0, generator)
    starts = [lanes.extract(index, 0, 90, 0) for index in range(2)]

    def loss(rows, _):
        log_proba, squares = lanes(x)
        return 0.01 * squares - log_proba[:, y, torch.arange(90)].mean(dim=1).sum()

    train(lanes, loss, 90, Schedule(15, 90, 1.0, 0.0), generator)
    for index, (own, start) in enumerate(zip(candidates, starts, strict=True)):
        weights, biases = (
            [tensor(a).requires_grad_() for a in arrays] for arrays in (start.weights, start.biases)
        )
        adam = torch.optim.Adam(weights + biases, own.learning_rate)
        for _ in range(16):
            logits = (x * tensor(own.inputs)) @ weights[0] + biases[0]
            for weight, bias in zip(weights[1:], biases[1:], strict=True):
                logits = logits.relu() @ weight + bias
            adam.zero_grad()
            penalty = 0.01 * sum(weight.square().sum() for weight in weights)
            (torch.nn.functional.cross_entropy(logits, y) + penalty).backward()
            adam.step()
        assert_allclose(
            lanes.extract(index, 0, 90, 0).decision_function(values), logits.detach(), atol=2e-3
        )


def test_tuning_picks_the_settings_that_learn():
    values, codes, folds = table()
    method = tuning(hidden=((8,), (4, 4)), learning_rates=(1e-6, 0.02), epochs=10)
    network, _ = method.fit(values, labels(codes), folds, 0)
    assert network.learning_rate == 0.02
    assert np.mean(network.decision_function(values).argmax(axis=1) == codes) > 0.9


def test_training_stops_early_on_noise():
    values, codes, folds = table(features=40, effect=0)
    network, _ = tuning(epochs=60, weight_decay=0).fit(values, labels(codes), folds, 0)
    assert network.epochs < 15


def test_a_rare_class_weighs_as_much_as_a_common_one():
    codes = (np.arange(90) < 9).astype(int)
    network, _ = tuning(batch_sizes=(90,)).fit(np.zeros((90, 1)), labels(codes), [], 0)
    assert_allclose(softmax(network.decision_function(np.zeros((1, 1)))), 0.5, atol=0.02)


def test_relevance_of_a_linear_network_is_weight_times_value():
    values, weights = table()[0], np.random.default_rng(1).normal(size=(8, 2))
    expected = np.abs(values * np.diff(weights).T / 2).mean(axis=0)
    found = relevance(Perceptron([weights], [np.ones(2)], 0, 0, 0), values)
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize(
    "method", [tuning(abridge=True), *(Classical(name, True) for name in ESTIMATORS)]
)
def test_shortening_keeps_the_signal_and_drops_noise(method, monkeypatch):
    forest = clone(ESTIMATORS["random_forest"]).set_params(n_estimators=10)
    monkeypatch.setitem(ESTIMATORS, "random_forest", forest)
    values, codes, folds = table(classes=3, features=12)
    scorer, kept = method.fit(values, labels(codes), folds, 0)
    assert kept[:2].all()
    assert not kept.all()
    assert np.mean(scorer.decision_function(values[:, kept]).argmax(axis=1) == codes) > 0.75


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_stored_learners_score_as_scikit_learns(name, classes):
    values, codes, _ = table(classes)
    fitted = clone(ESTIMATORS[name]).set_params(random_state=0).fit(values.round(), codes)
    new = (2 * values).round() / 2  # many of these lie exactly on a tree's threshold
    scores = as_arrays(fitted).decision_function(new)
    if hasattr(fitted, "coef_"):
        own = np.diff(scores)[:, 0] if classes == 2 else scores
        assert_allclose(own, fitted.decision_function(new), atol=1e-12)
        assert_array_equal(scores.argmax(axis=1), fitted.predict(new))
    else:
        assert_allclose(np.exp(scores) - SMOOTHING, fitted.predict_proba(new), atol=1e-6)
