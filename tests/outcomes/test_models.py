"""Numbers and survival, through every model."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import xgboost
from cohorts import MODELS, quick_ensemble, quick_psn, quick_teminet
from mudata import MuData
from scipy import stats
from sklearn import linear_model
from sklearn import metrics as sk
from sklearn.model_selection import GridSearchCV

import omicweft as ow
from omicweft.evaluation.metrics import measure
from omicweft.learners.boosting import Boosting
from omicweft.learners.ridge import Ridge, penalised
from omicweft.models._comparators import BY_TASK
from omicweft.tasks import Numbers, Times
from omicweft.tasks.predictions import Predictions

TASKS = {"regression": {}, "survival": {"time": "time"}}
GOOD = {"regression": 0.4, "survival": 0.63}
QUIET = {"verbose": False, "backend": "python"}
by_task = pytest.mark.parametrize("task", TASKS)


def simulated(task, patients=240, **options):
    features = {"protein": 12, "rna": 12}
    return ow.datasets.simulate(patients, features, task=task, **{"n_markers": 4} | options)


@cache
def fitted(task, name):
    data = simulated(task, missing_layers=0.1)
    return MODELS[name]().fit(data[:120], "outcome", **TASKS[task]), data[120:].copy()


@by_task
@pytest.mark.parametrize("name", MODELS)
def test_learns_and_scores_a_patient_alike_alone_and_from_a_file(task, name, tmp_path):
    model, new = fitted(task, name)
    assert model.task_ == task
    assert model.score(new, "outcome") > GOOD[task] - 0.2 * (name == "psn" and task == "regression")
    model.save(tmp_path / "model")
    table = model.predict_table(new)
    pd.testing.assert_frame_equal(ow.load(tmp_path / "model").predict_table(new), table)
    assert model.predict(new[[5]]) == pytest.approx(model.predict(new)[5], abs=1e-5)
    with pytest.raises(ow.InputError, match="is for classification"):
        model.predict_proba(new)


@pytest.mark.parametrize(
    ("task", "name"),
    [(task, name) for task in TASKS for name in BY_TASK[task] if name != "majority"]
    + [("regression", "block_plsda"), ("survival", "late_fusion")],
)
def test_comparators_learn(task, name):
    data = simulated(task)
    data.obs["split"] = ["train", "test"] * 120
    ow.tl.evaluate(data, "outcome", [name, "majority"], split="split", **TASKS[task], **QUIET)
    headline = {"regression": "r2", "survival": "concordance"}[task]
    own, majority = ow.get.metrics(data).query(f"metric == {headline!r}")["value"]
    assert own > GOOD[task]
    assert majority == pytest.approx(0.5 * (task == "survival"), abs=0.03)


@pytest.mark.parametrize(
    "model",
    ["svm", "block_plsda", linear_model.Ridge(), quick_psn(classifier="tree"), "clinical"],
    ids=lambda model: str(model)[:12],
)
def test_a_model_without_a_form_for_survival_is_refused(model):
    with pytest.raises(ow.InputError, match=r"survival|covariate"):
        ow.tl.evaluate(simulated("survival"), "outcome", [model], time="time", **QUIET)


@by_task
@pytest.mark.parametrize("name", MODELS)
def test_a_patient_who_lacks_a_layer_is_predicted_less_certainly(task, name):
    model, new = fitted(task, name)
    both = new[new.obs_names.isin(new["rna"].obs_names.intersection(new["protein"].obs_names))]
    whole, part = (
        model.predict_table(both),
        model.predict_table(MuData({"rna": both["rna"].copy()})),
    )
    assert np.isfinite(part.select_dtypes("number")).all(axis=None)
    assert (part["uncertainty"] > whole["uncertainty"] - 1e-9 * (name == "psn")).all()


@by_task
def test_a_layer_of_noise_gets_more_uncertainty_and_less_weight(task):
    data = ow.datasets.simulate(240, {"noise": 200, "signal": 30}, task=task)
    data["noise"].X = np.random.default_rng(0).normal(size=(240, 200))
    ow.tl.teminet(data, "outcome", folds=2, inner_folds=3, epochs=15, **TASKS[task], **QUIET)
    opinions = ow.get.opinions(data).pivot(index="sample", columns="layer")
    assert (opinions["uncertainty", "noise"] > opinions["uncertainty", "signal"] + 0.1).all()
    assert (opinions["weight", "noise"] < 0.3).all()
    np.testing.assert_allclose(opinions["weight"].sum(axis=1), 1)


@by_task
def test_shuffled_outcomes_give_chance(task):
    data = ow.datasets.simulate(200, {"rna": 1500}, task=task)
    data.obs[:] = data.obs.sample(frac=1, random_state=0).set_axis(data.obs_names)
    models = {"ensemble": quick_ensemble(), "psn": quick_psn()}
    ow.tl.evaluate(data, "outcome", models, folds=2, **TASKS[task], **QUIET)
    scores = ow.get.metrics(data).set_index("metric")["value"]
    if task == "survival":
        assert scores["concordance"].to_numpy() == pytest.approx(0.5, abs=0.08)
    else:
        assert (scores["r2"] < 0.02).all()
    assert data.uns["evaluation"]["verdict"].startswith("Nothing beats chance")


def test_intervals_keep_their_coverage():
    covered = []
    for seed in range(12):
        data = simulated("regression", 500, missing_layers=0.2, random_state=seed)
        model = ow.models.Comparator(late_fusion=True).fit(data[:100], "outcome")
        (low, high), truth = model.predict_interval(data[100:]).T, data.obs["outcome"][100:]
        covered.append(truth.between(low, high).mean())
    assert 0.87 <= np.mean(covered) <= 0.96


def test_too_few_patients_give_intervals_without_bounds():
    data = simulated("regression", 8)
    with pytest.warns(ow.DataWarning, match="need 9 training patients"):
        model = quick_teminet().fit(data, "outcome")
    assert (model.predict_interval(data) == [-np.inf, np.inf]).all()


def test_survival_probabilities_match_the_simulated_truth():
    data = simulated("survival", 3000, effect=3)
    model = ow.models.Comparator().fit(data[:1500], "outcome", time="time")
    found = model.predict_survival(data[1500:], [0, 0.5, 1e6])
    # The same seed gives the same states, which are the outcome of a regression.
    hazard = np.exp(simulated("regression", 3000, effect=3).obs["outcome"][1500:])
    assert np.abs(found[0.5] - np.exp(-0.5 * hazard)).mean() < 0.05
    assert (found[0] == 1).all()
    assert found[1e6].isna().all()


@by_task
def test_nothing_learned_depends_on_a_test_patient(task):
    tables = []
    for factor in (1, 50):
        data = simulated(task, 80)
        data.obs["split"], data.obs["age"] = ["train", "test"] * 40, np.arange(80.0) % 9
        changed = data.obs_names[1:40:2]
        data.obs.loc[changed, ["age", TASKS[task].get("time", "outcome")]] *= factor
        data["rna"].X[1:40:2] += np.log(factor)
        own = {"teminet": quick_teminet(), "inner_folds": 3, "covariates": ["age"]}
        ow.tl.ensemble(data, "outcome", split="split", **own, **TASKS[task], **QUIET)
        tables.append(ow.get.predictions(data).set_index("sample").drop(changed))
    pd.testing.assert_frame_equal(*tables)


@by_task
def test_markers_panel_and_results_survive_a_file(task, tmp_path):
    data = simulated(task, 150, effect=1.2, correlation=0, n_markers=2)
    own = {"teminet": quick_teminet(), "inner_folds": 3, "folds": 2}
    ow.tl.ensemble(data, "outcome", **own, **TASKS[task], **QUIET)
    ow.io.write_h5mu(data, tmp_path / "results.h5mu")
    again = ow.read(tmp_path / "results.h5mu")
    for table in (ow.get.predictions, ow.get.held_out):
        pd.testing.assert_frame_equal(table(again, "ensemble"), table(data, "ensemble"))
    ow.tl.stability(again, n_pairs=1, verbose=False)
    ow.tl.panel(again, sizes=[1, 4], folds=2, verbose=False)
    planted = {name for mod in data.mod.values() for name in mod.var_names[mod.var["marker"]]}
    top = ow.get.biomarkers(again).head(4)
    assert set(top["feature"]) == planted
    risk = again.obs["ensemble_risk" if task == "survival" else "ensemble"]
    for layer, feature, end in top[["layer", "feature", "higher_in"]].to_numpy():
        rises = np.corrcoef(again[layer][:, feature].X[:, 0], risk)[0, 1] > 0
        assert rises == end.startswith("high")
    assert ow.get.panel_model(again).score(again, "outcome") > GOOD[task]


def test_attributions_are_in_the_units_of_the_outcome():
    data = simulated("regression", 100)
    data.obs["outcome"] = 60 + 15 * data.obs["outcome"]
    data.obs["split"] = ["train", "test"] * 50
    ow.tl.teminet(data, "outcome", split="split", epochs=3, **QUIET)
    ow.tl.attribute(data, "teminet", n_steps=64)
    total = sum(mod.layers["teminet_attribution"].sum(axis=1) for mod in data.mod.values())
    assert np.ptp((data.obs["teminet"] - total)[1::2]) < 0.02 * data.obs["teminet"].std()


@by_task
def test_scikit_learn_can_tune_it(task):
    data, grid = simulated(task, 100), {"method": ["majority", "ridge"]}
    search = GridSearchCV(ow.models.Comparator(), grid, cv=2)
    assert search.fit(data, data.obs["outcome"], **TASKS[task]).best_params_["method"] == "ridge"


def test_a_transductive_psn_learns_survival_and_can_be_stored(tmp_path):
    data = simulated("survival", 160, effect=2)
    quick_psn(transductive=True).fit(data[:80], "outcome", time="time").save(tmp_path / "model")
    assert ow.load(tmp_path / "model").score(data[80:], "outcome") > 0.6


@pytest.mark.parametrize("features", [5, 80])
def test_ridge_and_lasso_regression_equal_scikit_learns(features):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, features))
    outcome = Numbers("y", values[:, 0] + rng.normal(size=40))
    for ours, library in (
        (Ridge(4).fit(values, outcome, 0), linear_model.Ridge(features)),
        (penalised(values, outcome, lasso=4), linear_model.Lasso(0.1, tol=1e-10)),
    ):
        expected = library.fit(values, outcome.standard).predict(values + 1)
        np.testing.assert_allclose(
            np.diff(ours.decision_function(values + 1))[:, 0], expected, atol=1e-4
        )


def test_stored_trees_equal_xgboosts():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 5))
    time = rng.exponential(np.exp(-values[:, 0])).round()
    for outcome in (Numbers("y", time), Times("y", time, rng.random(60) < 0.7)):
        booster = Boosting().booster(values, outcome, 0)
        expected = booster.predict(xgboost.DMatrix(values), output_margin=True)
        found = np.diff(Boosting().fit(values, outcome, 0).decision_function(values))[:, 0]
        np.testing.assert_allclose(found, expected, atol=1e-5)
        assert np.corrcoef(found, time)[0, 1] * (1 if outcome.task == "regression" else -1) > 0.3


def test_metrics_of_numbers_equal_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    truth = rng.integers(20, size=50) * 1.0
    value, weights = (truth + rng.normal(0, 4, 50)).round(), rng.exponential(size=50)
    arrays = {"value": value, "interval": value[:, None] + [-3, 5], "decision": 0 * value}
    said = Predictions(pd.RangeIndex(50), Numbers.classes, arrays)
    found = measure(said, Numbers("y", truth), np.array([weights, np.ones(50)]), None)
    for name, library in {
        "r2": sk.r2_score,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
    }.items():
        assert found[name][0] == pytest.approx(library(truth, value, sample_weight=weights))
    assert found["spearman"][1] == pytest.approx(stats.spearmanr(truth, value).statistic)
    assert found["coverage"][1] == pytest.approx(np.mean(np.abs(truth - value - 1) <= 4))
    assert found["interval_width"] == pytest.approx(8)


@pytest.mark.parametrize("longest", [9, 90_000])
def test_without_features_survival_is_kaplan_and_meiers_even_with_ties(longest):
    data = simulated("survival", 300)
    data.obs["time"] = np.append(longest, np.ceil(2 * data.obs["time"][1:]))
    model = ow.models.Comparator(method="majority").fit(data, "outcome", time="time")
    sample = stats.CensoredData.right_censored(data.obs["time"], data.obs["outcome"] == 0)
    expected = stats.ecdf(sample).sf.evaluate([1, 2, 3])
    np.testing.assert_allclose(
        model.predict_survival(data, [1, 2, 3]).iloc[0], expected, atol=0.005
    )


def test_one_censored_patient_does_not_widen_the_interval():
    widths = []
    for censored in (0, 1):
        data = simulated("survival", 200)
        data.obs["outcome"] = np.arange(200) >= censored
        ow.tl.evaluate(data, "outcome", ["ridge"], time="time", verbose=False)
        widths.append(ow.get.metrics(data).set_index("metric").eval("high - low")["concordance"])
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_related_patients_get_no_log_rank_test():
    data = simulated("survival", 60)
    ow.tl.evaluate(data, "outcome", ["ridge"], time="time", group=np.arange(60) // 2, verbose=False)
    assert ow.get.kaplan_meier(data)[["low", "high", "p"]].isna().all(axis=None)
    assert (
        "Log-rank" not in ow.pl.kaplan_meier(data, show=False).get_legend().get_title().get_text()
    )


def test_the_unit_of_a_number_changes_no_p_value():
    found = []
    for unit in (1, 1e-12):
        data = simulated("regression", 40)
        data.obs["outcome"] *= unit
        ow.tl.evaluate(data, "outcome", ["ridge", "majority"], folds=2, verbose=False)
        found.append(ow.get.comparisons(data)["p"])
    np.testing.assert_allclose(*found, rtol=1e-3)


def test_a_test_cohort_on_another_clock_is_warned_of():
    data = simulated("survival", 80)
    training, external = data[:50].copy(), data[50:].copy()
    training.obs["time"] *= 365
    with pytest.warns(ow.DataWarning, match="the same unit"):
        ow.tl.evaluate(training, "outcome", ["ridge"], time="time", test=external, verbose=False)


def test_events_in_one_group_cannot_be_cross_validated():
    data = simulated("survival", 60)
    data.obs["outcome"] = np.arange(60) < 10
    with pytest.raises(ow.InputError, match="too few patients or groups"):
        ow.tl.evaluate(data, "outcome", ["ridge"], time="time", group=np.arange(60) // 10)


def test_the_psn_study_keeps_to_the_network_and_no_table_replaces_a_model():
    data = ow.datasets.simulate(40, {"rna": 12}, task="survival")
    own = {"time": "time", "split": ["train", "test"] * 20, **QUIET}
    ow.tl.study_psn(data, "outcome", quick_psn(inner_folds=2, epochs=2), seeds=1, **own)
    assert ow.get.study(data, "study_psn")["variant"].nunique() == 4
    ow.tl.psn(data, "outcome", inner_folds=2, epochs=2, **own)
    with pytest.raises(ow.InputError, match="holds a fitted model"):
        ow.tl.evaluate(data, "outcome", key_added="psn", **own)
