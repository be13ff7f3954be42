import numpy as np
import pytest
import xgboost
from cohorts import cohort, frames, labels, mudata, quick_ensemble, quick_teminet
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from omicweft.learners.boosting import Boosting
from omicweft.learners.ridge import Ridge
from omicweft.models.training import train_all
from omicweft.tasks.study import Study


def table(patients, features, classes):
    rng = np.random.default_rng(0)
    codes = np.arange(patients) % classes
    return rng.normal(size=(patients, features)).round(1) + 0.5 * codes[:, None], codes


@pytest.mark.parametrize("classes", [2, 4])
def test_the_stored_trees_score_as_xgboost_does(classes):
    values, codes = table(90, 30, classes)
    booster = Boosting().booster(values[:60], labels(codes[:60]), seed=1)
    expected = booster.predict(xgboost.DMatrix(values))
    ours = Boosting().fit(values[:60], labels(codes[:60]), seed=1).decision_function(values)
    np.testing.assert_allclose(softmax(ours, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize(("features", "classes"), [(5, 2), (200, 2), (200, 3)])
def test_ridge_equals_scikit_learn_on_all_features(features, classes):
    values, codes = table(40, features, classes)
    oracle = LogisticRegression(C=(6 if classes == 2 else 3) / features, tol=1e-9, max_iter=5000)
    ours = softmax(Ridge(3).fit(values, labels(codes), 0).decision_function(values), axis=1)
    np.testing.assert_allclose(ours, oracle.fit(values, codes).predict_proba(values), atol=1e-3)


def test_teminet_is_trained_once_for_itself_and_the_ensemble():
    training = Study.of(cohort(), "y").training()
    [[ensemble, teminet]] = train_all([(training, [quick_ensemble(), quick_teminet()])], 1, False)
    assert len(ensemble.fits) == 3
    assert ensemble.fits[0] is teminet.fits[0]


def test_no_patient_need_have_two_layers():
    def apart(seed):
        layers, y = frames(patients=120, effect=4, seed=seed)
        return mudata({"protein": layers["protein"][:60], "rna": layers["rna"][60:]}, y)

    model = quick_ensemble().fit(apart(0), "y")
    assert model.score(apart(1), "y") > 0.9
    assert model.score(cohort(effect=4, seed=2), "y") > 0.9


def test_a_layer_of_noise_gets_less_weight():
    layers, y = frames(patients=300)
    layers["protein"] = frames(patients=300, effect=0, seed=5)[0]["protein"]
    weights = quick_ensemble().fit(mudata(layers, y), "y").fit_.calibrator.stacking.weights
    noise, signal = weights.reshape(3, 2).T
    assert (noise < signal).all()
