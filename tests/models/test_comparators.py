import warnings

import numpy as np
import pandas as pd
import pytest
import xgboost
from cohorts import frames, labels, mudata
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import omicweft as ow
from omicweft.learners.estimator import VOTE_FLOOR, Estimator
from omicweft.learners.logistic import LASSO_SOLVER
from omicweft.models._comparators import METHODS
from omicweft.models.registry import COMPARATORS, resolve
from omicweft.tasks.study import Study

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SEED, PATIENTS, FEATURES = 3, 49, 60
LASSO_C = 8 / np.sqrt(2 * PATIENTS * np.log(FEATURES + 1))


def matrices(classes):
    rng = np.random.default_rng(0)
    codes = np.arange(PATIENTS + 10) % classes
    values = rng.normal(size=(len(codes), FEATURES)) + rng.normal(size=(classes, FEATURES))[codes]
    return values[:PATIENTS], codes[:PATIENTS], values[PATIENTS:]


def margins(scores):
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("knn", KNeighborsClassifier(7, weights="distance")),
        ("random_forest", RandomForestClassifier(200, random_state=SEED)),
        ("network", MLPClassifier((64,), alpha=1, tol=1e-3, random_state=SEED)),
    ],
)
def test_probabilities_equal_the_library(name, library, classes):
    values, codes, new = matrices(classes)
    expected = clone(library).fit(values, codes).predict_proba(new)
    scores = METHODS[name].fit(values, labels(codes), SEED).decision_function(new)
    np.testing.assert_allclose(np.exp(scores) - VOTE_FLOOR, expected, atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "library"),
    [
        ("svm", SVC()),
        (
            "lasso",
            LogisticRegression(C=LASSO_C, l1_ratio=1, solver=LASSO_SOLVER, random_state=SEED),
        ),
    ],
)
def test_margins_equal_the_library(name, library, classes):
    values, codes, new = matrices(classes)
    expected = OneVsRestClassifier(library).fit(values, codes).decision_function(new)
    scores = METHODS[name].fit(values, labels(codes), SEED).decision_function(new)
    np.testing.assert_allclose(margins(scores), expected, atol=1e-9)


@pytest.mark.parametrize(("classes", "variance"), [(2, 20), (3, 10)])
def test_ridge_equals_the_library(classes, variance):
    values, codes, new = matrices(classes)
    library = LogisticRegression(C=variance / FEATURES, tol=1e-9).fit(values, codes)
    scores = METHODS["ridge"].fit(values, labels(codes), SEED).decision_function(new)
    np.testing.assert_allclose(softmax(scores, axis=1), library.predict_proba(new), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_xgboost_equals_the_library(classes):
    values, codes, new = matrices(classes)
    expected = METHODS["xgboost"].booster(values, labels(codes), SEED).predict(xgboost.DMatrix(new))
    scores = METHODS["xgboost"].fit(values, labels(codes), SEED).decision_function(new)
    np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)


@pytest.mark.parametrize("late_fusion", [False, True])
def test_a_users_pipeline_sees_the_standardised_layers(late_fusion):
    layers, y = frames()
    pipeline = make_pipeline(PCA(3), LogisticRegression())
    study = Study.of(mudata(layers, y), "y").training()
    [learner] = (
        ow.models.Comparator(method=pipeline, late_fusion=late_fusion).named_learners().values()
    )
    scores = learner.fit_cohort(study, SEED).decision_function(study.cohort)

    tables = layers if late_fusion else {"": pd.concat(layers.values(), axis=1)}
    assert set(scores) == set(tables)
    for name, table in tables.items():
        z = (table - table.mean()) / table.std(ddof=0)
        expected = clone(pipeline).fit(z, y).decision_function(z)
        np.testing.assert_allclose(margins(scores[name]), expected, atol=1e-6)
    assert not hasattr(pipeline[-1], "coef_")


class OnlyPredicts(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X).astype(float)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize(
    "estimator",
    [
        OnlyPredicts(),
        SVC(decision_function_shape="ovo"),
        GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2),
        xgboost.XGBClassifier(n_estimators=5, n_jobs=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_users_estimator_keeps_its_decisions(estimator, classes):
    values, codes, new = matrices(classes)
    scores = Estimator(estimator).fit(values, labels(codes), SEED).decision_function(new)
    assert scores.shape == (len(new), classes)
    np.testing.assert_array_equal(
        scores.argmax(axis=1), clone(estimator).fit(values, codes).predict(new)
    )


def test_a_users_seed_is_kept_and_a_missing_one_is_given():
    values, codes, _ = matrices(2)
    pipeline = make_pipeline(PCA(2, random_state=9), RandomForestClassifier(2))
    fitted = Estimator(pipeline).fit(values, labels(codes), SEED).estimator
    assert [step.random_state for step in fitted] == [9, SEED]


@pytest.mark.parametrize("method", ["tree", LinearRegression(), LogisticRegression, 3])
def test_refuses_what_is_no_classifier(method):
    with pytest.raises(ow.InputError, match=r"classifier|one of|not for classification"):
        ow.models.Comparator(method=method).fit(mudata(*frames()), "y")


@pytest.mark.parametrize("name", [name for name in COMPARATORS if name != "clinical"])
def test_learns_despite_missing_layers_and_a_rare_class(name):
    layers, y = frames(80, effect=3)
    y.iloc[[0, 1]] = "rare"  # in one group, so that one inner fit never sees the class
    groups = np.maximum(np.arange(60), 1)
    layers["rna"] = layers["rna"].drop(y.index[2::5])
    data = mudata(layers, y)
    model = resolve(name, inner_folds=2).fit(data[:60], "y", groups)
    np.testing.assert_allclose(model.predict_proba(data[60:]).sum(axis=1), 1)
    accuracy = model.score(data[60:], "y")
    assert accuracy == pytest.approx(0.5) if name == "majority" else accuracy >= 0.8
    assert not model.storable


@pytest.mark.parametrize("name", [name for name in COMPARATORS if name != "clinical"])
def test_fits_four_patients_with_no_other_warning(name):
    layers, y = frames(4, 3)
    layers["rna"] = layers["rna"].iloc[:3, :1]
    data = mudata(layers, y)
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", ow.DataWarning)
        assert np.isfinite(resolve(name).fit(data, "y").predict_proba(data)).all()


def test_majority_gives_the_class_shares():
    layers, y = frames(40, classes=("a", "b", "b", "b"))
    data = mudata(layers, y)
    proba = resolve("majority").fit(data, "y").predict_proba(data)
    np.testing.assert_allclose(proba, [[0.25, 0.75]] * 40, atol=1e-6)
