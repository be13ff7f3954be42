"""The default ensemble's learners, each against an oracle."""

import numpy as np
import pytest
import torch
from cohorts import cohort, labels
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, WhiteKernel
from sklearn.linear_model import Ridge

import omicweft as ow
from omicweft.data.cohort import Cohort
from omicweft.learners import GaussianProcess, RandomBoosting
from omicweft.learners.blanks import drawn, unfilled
from omicweft.learners.boosting import Trees
from omicweft.learners.normal_scores import NormalScores
from omicweft.learners.products import Products
from omicweft.learners.ridge_solver import RidgeSolver
from omicweft.nn.graph import Graph
from omicweft.preprocessing.pipeline import Inputs
from omicweft.preprocessing.scaling import Scaler
from omicweft.tasks import Numbers, Times
from omicweft.tasks.study import Study

LEARNERS = pytest.mark.parametrize("learner", [GaussianProcess(), RandomBoosting()])


def regression(patients, features, noise=1.0):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(patients, features)) + rng.normal(size=(patients, 1))
    values = ((values - values.mean(axis=0)) / np.sqrt(2 * features)).astype(np.float32)
    targets = values @ rng.normal(size=(features, 1)) + noise * rng.normal(size=(patients, 1))
    return values, targets - targets.mean(), RidgeSolver.of(values, rng)


def outcome_of(kind, signal):
    rng = np.random.default_rng(1)
    if kind == "survival":
        time = rng.exponential(np.exp(-2 * signal))
        return Times("dead", time, rng.random(len(time)) < 0.7, "time", ())
    noisy = signal + 0.5 * rng.normal(size=len(signal))
    return Numbers("y", noisy) if kind == "number" else labels(np.digitize(noisy, kind))


@pytest.mark.parametrize(
    ("shape", "error"), [((40, 90), 1e-4), ((90, 9), 1e-4), ((520, 560), 0.01)]
)
def test_the_solver_equals_scikit_learn(shape, error):
    values, targets, solver = regression(*shape)
    expected = Ridge(0.7, fit_intercept=False).fit(values.astype(float), targets[:, 0]).coef_
    found = solver.weights(targets, 0.7)[:, 0]
    assert np.linalg.norm(found - expected) < error * np.linalg.norm(expected)


@pytest.mark.parametrize("noise", [0.5, 2])
def test_the_penalty_is_near_that_of_a_fitted_gaussian_process(noise):
    values, targets, solver = regression(200, 40, noise)
    kernel = ConstantKernel() * DotProduct(0, "fixed") + WhiteKernel()
    fitted = GaussianProcessRegressor(kernel).fit(values, targets).kernel_
    expected = fitted.k2.noise_level / fitted.k1.k1.constant_value
    assert solver.penalty(targets, 1.0, unit_noise=False) == pytest.approx(expected, rel=0.3)


def test_of_two_equal_features_the_more_variable_counts_for_more_within_bounds():
    data = cohort(features=3)
    data["rna"].X = data["rna"].X[:, :1] * [1, 2, 100]
    member = GaussianProcess().fit_cohort(Study.of(data, "y").training(), 0)
    weights = member.parts["rna"].scorer.weights[:, 0]
    np.testing.assert_allclose(weights / weights[1], [0.5, 1, 3], rtol=1e-3)


def test_normal_scores_follow_the_ranks_whatever_the_coding():
    values = np.random.default_rng(0).lognormal(size=(400, 3))
    values[:, 1] = np.arange(400) < 3
    values[::5, 2] = np.nan
    fitted, scores = NormalScores.fit_apply(values)
    exact = stats.norm.ppf(stats.rankdata(values[:, 0]) / 401)
    assert np.corrcoef(scores[:, 0], exact)[0, 1] > 0.995
    np.testing.assert_allclose(scores[:, 1], stats.zscore(values[:, 1]), atol=1e-3)
    np.testing.assert_array_equal(np.isnan(scores), np.isnan(values))
    np.testing.assert_allclose(fitted.apply(values), scores, atol=1e-4)
    np.testing.assert_allclose(NormalScores.fit_apply(-values)[1], -scores, atol=1e-3)


def test_noise_has_no_products_though_it_is_correlated_skewed_and_gappy():
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values = np.exp(rng.normal(size=(80, 60)) + rng.normal(size=(80, 1)))
        cases = np.arange(80) < 25
        values[cases[:, None] & (rng.random(values.shape) < 0.4)] = np.nan
        scores = NormalScores.fit_apply(values)[1]
        found += Products.find(scores, labels(cases.astype(int)).residuals, rng).pairs.size > 0
    assert found <= 2


@LEARNERS
@pytest.mark.parametrize("kind", [[0], [-0.5, 0.5], "number", "survival"])
def test_a_learner_finds_the_signal_and_shares_out_its_score(learner, kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(400, 12))
    signal = values[:, 0] + values[:, 1] * values[:, 2] / 2
    values[rng.random(values.shape) < 0.03] = np.nan
    scorer = learner.fit(values[:300], outcome_of(kind, signal[:300]), 0)
    scores = scorer.decision_function(values[300:])
    assert stats.spearmanr(scores[:, -1] - scores[:, 0], signal[300:]).statistic > 0.8
    shares = scorer.attribute(values[300:], np.zeros(12))
    unknown = scorer.decision_function(np.full((1, 12), np.nan))
    np.testing.assert_allclose(shares.sum(axis=1), scores - unknown, atol=1e-4)
    assert np.abs(shares).mean(axis=(0, 2)).argmax() == 0
    np.testing.assert_allclose(scorer.decision_function(values[307:308]), scores[7:8], atol=1e-12)


@LEARNERS
@pytest.mark.parametrize("sign", [1, -1])
def test_a_blank_call_gets_the_mean_over_its_values(learner, sign):
    rng = np.random.default_rng(0)
    calls = 2.0 * sign * (rng.random((400, 1)) < 0.12)
    scaler = Scaler.fit(calls)
    outcome = Numbers("y", np.abs(calls[:, 0]) + 0.1 * rng.normal(size=400))
    scorer = learner.fit(scaler.apply(calls), outcome, 0)
    new = unfilled(scaler.apply(np.array([[0], [2 * sign], [np.nan]])), np.zeros(1))
    normal, changed, blank = scorer.decision_function(new)[:, 1]
    assert (blank - normal) / (changed - normal) == pytest.approx((calls != 0).mean(), abs=0.02)


def test_a_value_at_the_mean_is_not_taken_for_a_blank():
    calls = np.array([[-1.0], [0], [1], [np.nan]])
    scaler = Scaler.fit(calls)
    found = unfilled(scaler.apply(calls), scaler.apply(scaler.mean))
    np.testing.assert_array_equal(np.isnan(found), np.isnan(calls))


def test_blanks_are_drawn_from_their_own_feature():
    values = np.array([[1, 10], [2, np.nan], [np.nan, 30]] * 30)
    filled = drawn(values, np.random.default_rng(0))
    assert (set(filled[2::3, 0]), set(filled[1::3, 1])) == ({1, 2}, {10, 30})
    np.testing.assert_array_equal(filled[~np.isnan(values)], values[~np.isnan(values)])


def test_trees_that_loop_are_refused():
    with pytest.raises(ValueError, match="several parents"):
        Trees(
            np.zeros((1, 1), int),
            np.zeros(2, int),
            np.zeros(2),
            np.eye(2, dtype=int)[[0, 0]],
            900,
            np.ones(2),
        )


def test_the_small_network_scores_in_numpy_as_in_torch():
    data = cohort(features=40)
    model = ow.models.TEMINET.small(inner_folds=2, hidden=(8, 4), power=2).fit(data, "y")
    member = model.fit_.learners[0].members[0]
    assert member.graphs[0].graph.degrees.max() > 3
    inputs = Inputs.of(Cohort.of(data), member.pipelines)
    found = member.decision_function(Cohort.of(data))
    assert "network" not in vars(member)
    for part, values in zip(member.pipelines, inputs.values, strict=True):
        expected = member.differentiable(part)(torch.tensor(values, dtype=torch.float32), None)
        np.testing.assert_allclose(found[part], expected, atol=1e-5)


def test_a_bounded_graph_keeps_each_nodes_strongest_links():
    weights = np.array([[0, 3, 2, 1], [3, 0, 0, 0], [2, 0, 0, 5], [1, 0, 5, 0]], float)
    graph = Graph.of(weights, most=1)
    assert graph.indices.reshape(4, 2).tolist() == [[0, 1], [0, 1], [2, 3], [2, 3]]


@pytest.mark.parametrize(
    ("settings", "degree"),
    [({}, 17), ({"power": 6}, 40), ({"threshold": 0.1}, 40), ({"max_neighbors": 3, "power": 6}, 4)],
)
def test_only_the_default_graph_is_bounded(settings, degree):
    data = cohort(features=40)
    data["rna"].X = data["rna"].X + 30 * np.random.default_rng(0).normal(size=(48, 1))
    model = ow.models.TEMINET(epochs=1, inner_folds=2, **settings).fit(data, "y")
    assert set(model.fit_.learners[0].members[0].graphs[1].graph.degrees) == {degree}


def test_the_published_preset_has_no_bound():
    [learner] = ow.models.TEMINET.published().named_learners().values()
    assert (learner.max_neighbors, learner.draw_blanks) == (None, False)
