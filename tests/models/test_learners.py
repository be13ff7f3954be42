"""Named learners: a user's own, scikit-learn's tools, and the record of a fit."""

from pathlib import Path

import numpy as np
import pytest
from cohorts import cohort
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import estimator_checks

import omicweft as ow
from omicweft.learners import Learner, Ridge, Scorer
from omicweft.models import Ensemble, _ensemble

FORMAT_1 = Path(__file__).parents[1] / "data" / "stored" / "format-1"


class Centroids(Learner):
    def __init__(self, sign=1):
        super().__init__()
        self.sign = sign

    def fit(self, values, outcome, seed):
        return Direction(self.sign * values.T @ np.diff(outcome.indicators)[:, 0] / len(values))

    def describe(self, outcome):
        return "nearest centroids"


class Direction(Scorer):
    def __init__(self, weights):
        self.weights = weights

    def decision_function(self, values):
        return values @ self.weights


def ridge(**settings):
    return Ensemble(learners=[("ridge", Ridge())], inner_folds=2, **settings)


@pytest.mark.parametrize("task", ["classification", "regression", "survival"])
def test_a_new_learner_is_evaluated_calibrated_attributed_and_described(task, tmp_path):
    data = ow.datasets.simulate(200, {"rna": 15}, n_markers=2, effect=3, task=task)
    options = {"time": "time"} if task == "survival" else {}
    learners = [("mine", Centroids())]
    ow.tl.ensemble(data, "outcome", learners=learners, folds=2, verbose=False, **options)
    assert data.uns["ensemble"]["beats_chance"][0]
    ow.tl.stability(data, n_pairs=1, verbose=False)
    assert data["rna"].var.loc[ow.get.biomarkers(data)["feature"][0], "marker"]
    ow.io.write_h5mu(data, tmp_path / "results.h5mu")
    ow.report.write(ow.read(tmp_path / "results.h5mu"), tmp_path / "report.html")
    assert "The model was nearest centroids" in (tmp_path / "report.html").read_text("utf-8")


def test_learners_that_differ_in_any_setting_do_not_share_a_fit():
    model = Ensemble(learners=[("up", Centroids()), ("down", Centroids(-1))]).fit(cohort(), "y")
    up, down = (fitted.members[0].parts["rna"].scorer.weights for fitted in model.fit_.learners)
    np.testing.assert_array_equal(up, -down)


def test_saving_is_refused_by_the_name_of_the_learner(tmp_path):
    model = Ensemble(learners=[("ridge", Ridge()), ("bayes", GaussianNB())]).fit(cohort(), "y")
    with pytest.raises(ow.InputError, match="learner 'bayes' cannot be stored"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "learners", [[], [Ridge()], [("a", Ridge()), ("a", Ridge())], [("a__b", Ridge())], [("a", 1)]]
)
def test_learners_must_be_named_pairs(learners):
    with pytest.raises(ow.InputError, match=r"\(name, method\) pairs"):
        Ensemble(learners=learners).fit(cohort(), "y")


def test_a_stored_model_keeps_its_learners_and_their_settings(tmp_path):
    ridge().set_params(ridge__variance=2).fit(cohort(), "y").save(tmp_path / "model")
    model = ow.load(tmp_path / "model")
    assert model.learners_["ridge"].variance == 2
    assert model.fit_.version == ow.__version__


@pytest.mark.parametrize("key", ["ensemble", "survival", "regression"])
def test_results_of_format_1_are_described_and_refitted_as_trained(key, monkeypatch):
    monkeypatch.setattr(_ensemble, "default_learners", lambda: [("mine", Centroids())])
    data = ow.read(FORMAT_1 / "results.h5mu")
    text = " ".join(ow.get.model(data, key).describe())
    assert "TEMINET" in text
    assert "for 3 epochs" in text
    assert ("XGBoost, 100 rounds of depth 3" in text) == (key != "regression")
    assert "centroids" not in text
    monkeypatch.delattr(Centroids, "fit")
    ow.tl.stability(data, key, n_pairs=1, verbose=False)
    assert ow.get.biomarkers(data, key)["stability"].max() > 0


@pytest.mark.parametrize("model", [Ensemble(), ow.models.TEMINET(), ow.models.PSN()], ids=str)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_estimator_tags_renamed,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
    ],
)
def test_scikit_learns_checks_that_need_no_plain_matrix(model, check):
    check(type(model).__name__, model)


def test_a_grid_search_reaches_the_preprocessing_and_the_learners():
    data, grid = cohort(), {"preprocessing__scale": ["unit"], "ridge__variance": [1, 8]}
    search = GridSearchCV(ridge(), grid, cv=2, error_score="raise").fit(data, data.obs["y"])
    best = search.best_estimator_.learners_["ridge"]
    assert best.variance == search.best_params_["ridge__variance"]
    assert best.preprocessing.scale == "unit"
    assert np.mean(cross_val_predict(ridge(), data, data.obs["y"], cv=2) == data.obs["y"]) > 0.7


def test_a_regressor_is_one_before_and_after_its_fit():
    data, model = ow.datasets.simulate(60, {"rna": 10}, task="regression"), ridge(task="regression")
    assert is_regressor(model)
    assert is_classifier(ridge())
    for fitted in (clone(model).fit(data, "outcome"), ridge().fit(data, "outcome")):
        assert is_regressor(fitted)
        assert not hasattr(fitted, "classes_")


def test_times_in_an_array_are_split_with_their_patients():
    data = ow.datasets.simulate(80, {"rna": 10}, effect=3, task="survival")
    event, time = (data.obs[name].to_numpy() for name in ("outcome", "time"))
    model, options = ridge(task="survival"), {"cv": 2, "error_score": "raise"}
    by_name = cross_val_score(model, data, event, params={"time": "time"}, **options)
    assert by_name.min() > 0.6
    both = np.rec.fromarrays([event, time], names=["event", "days"])
    np.testing.assert_allclose(cross_val_score(model, data, both, **options), by_name)
    with config_context(enable_metadata_routing=True):
        routed = cross_val_score(model, data, event, params={"time": time}, **options)
    np.testing.assert_allclose(routed, by_name)
    plain = cross_val_score(model, data, event, params={"time": time}, **options)
    np.testing.assert_allclose(plain, by_name)
