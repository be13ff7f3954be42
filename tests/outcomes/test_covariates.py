"""Clinical columns beside the omics."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from cohorts import MODELS, quick_teminet

import omicweft as ow
from omicweft.learners.tabular import Learner

BOTH = ["age", "stage"]


def cohort(effect=1.0, clinical=1.0):
    """The outcome is a state that the omics show, plus 0.1 a year, plus 2 in stage III."""
    data = ow.datasets.simulate(300, {"rna": 12}, task="regression", n_markers=6, effect=effect)
    rng = np.random.default_rng(1)
    age, stage = rng.normal(60, 10, 300), rng.choice(["I", "II", "III"], 300)
    data.obs["outcome"] += clinical * (0.1 * age + 2 * (stage == "III"))
    data.obs["age"] = np.where(rng.random(300) < 0.1, np.nan, age)
    data.obs["stage"] = np.where(rng.random(300) < 0.1, None, stage)
    data.obs["class"] = data.obs["outcome"] > data.obs["outcome"].median()
    return data


@cache
def fitted():
    return quick_teminet().fit(cohort(), "outcome", covariates=BOTH)


def gains(data, target="outcome", metric="r2"):
    ow.tl.evaluate(data, target, ["ridge", "majority"], covariates=BOTH, verbose=False)
    return ow.get.added_value(data).set_index(["metric", "inputs"]).loc[metric]


@pytest.mark.parametrize(("target", "metric"), [("outcome", "r2"), ("class", "auc")])
def test_each_adds_to_the_other_when_both_tell(target, metric):
    table = gains(data := cohort(), target, metric)
    value = table["value"]
    assert value["gain from omics"] == pytest.approx(value["both"] - value["clinical"])
    assert value["gain from clinical"] == pytest.approx(value["both"] - value["omics"])
    assert (table.loc[["gain from omics", "gain from clinical"], "low"] > 0).all()
    assert "The omics add to the clinical" in data.uns["evaluation"]["verdict"]
    majority = (
        ow.get.metrics(data).set_index(["model", "metric"]).loc[("majority", metric), "value"]
    )
    assert majority == pytest.approx(0.5 * (metric == "auc"), abs=0.03)


@pytest.mark.parametrize(
    ("useless", "options"), [("omics", {"effect": 0}), ("clinical", {"clinical": 0})]
)
def test_what_tells_nothing_neither_helps_nor_harms(useless, options):
    gain = gains(cohort(**options)).loc[f"gain from {useless}"]
    assert gain["low"] < 0
    assert abs(gain["value"]) < 0.02


def test_the_omics_alone_cost_no_second_training(monkeypatch):
    calls, fit = [], Learner.fit_cohort
    monkeypatch.setattr(Learner, "fit_cohort", lambda *own: calls.append(1) or fit(*own))
    ow.tl.evaluate(cohort(), "outcome", ["ridge"], covariates=BOTH, folds=2, verbose=False)
    assert len(calls) == 2 * 5


def test_effects_are_in_the_users_units():
    effects = fitted().covariate_effects_.set_index(["covariate", "level"])["effect"]
    assert effects["age", ""] == pytest.approx(0.1, abs=0.025)
    assert effects["stage", "III"] - effects["stage", "I"] == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_takes_them_and_keeps_them_in_its_file(name, tmp_path):
    data = cohort()
    MODELS[name]().fit(data[:150], "outcome", covariates=BOTH).save(tmp_path / "model")
    model = ow.load(tmp_path / "model")
    assert model.covariates_ == BOTH
    assert model.score(data[150:], "outcome") > 0.6
    assert model.predict(data[[200]]) == pytest.approx(model.predict(data)[200], abs=1e-5)


def test_absent_unseen_and_wild_values_count_as_missing():
    new = cohort()[:4].copy()
    new.obs["age"], new.obs["stage"] = [np.nan, 50, 60, 70], [None, "I", "II", "II"]
    expected = fitted().predict_table(new)
    assert expected["uncertainty"][0] > expected["uncertainty"][1]
    new.obs.loc[new.obs_names[0], BOTH] = [21900, "IV"]
    with pytest.warns(ow.DataWarning, match="patient 'P001', and counts as missing") as said:
        pd.testing.assert_frame_equal(fitted().predict_table(new), expected)
    assert sum("counts as missing" in str(own.message) for own in said) == 2
    new.obs = new.obs[[]]
    with pytest.warns(ow.DataWarning, match="'age', 'stage', which the sample sheet lacks"):
        assert fitted().predict(new)[0] == pytest.approx(expected["prediction"][0])


def test_another_unit_in_all_patients_is_refused():
    new = cohort()
    new.obs["age"] *= 365
    with pytest.raises(ow.InputError, match="'age' is far outside"):
        fitted().predict(new)


def test_levels_match_whether_typed_as_numbers_or_as_text():
    data = cohort()
    data.obs["stage"] = data.obs["stage"].map({"I": "1", "II": "4S", "III": "4"})
    model = ow.models.Clinical().fit(data, "outcome", covariates="stage")
    new = data[data.obs["stage"] != "4S"].copy()
    expected = model.predict(new)
    new.obs["stage"] = new.obs["stage"].astype(float)
    np.testing.assert_array_equal(model.predict(new), expected)
    assert np.ptp(expected) > 1.5


def test_later_steps_work_and_rank_only_features():
    data, quiet = cohort(), {"verbose": False}
    ow.tl.teminet(data, "class", covariates=BOTH, folds=2, epochs=3, backend="python", **quiet)
    ow.tl.stability(data, "teminet", n_pairs=1, **quiet)
    ow.tl.panel(data, "teminet", sizes=3, folds=2, **quiet)
    assert set(ow.get.biomarkers(data, "teminet")["feature"]) == set(data["rna"].var_names)
    assert ow.get.panel_model(data, "teminet").covariates_ == []
    assert set(ow.get.covariates(data, "teminet")["covariate"]) == set(BOTH)
    assert len(ow.get.added_value(data, "teminet")) == 25


def test_a_patient_without_covariates_gets_the_prediction_of_the_omics_alone():
    data = cohort(clinical=5)
    both, alone = (
        ow.models.Comparator().fit(data, "outcome", covariates=own) for own in (BOTH, None)
    )
    data.obs[BOTH] = np.nan
    np.testing.assert_allclose(both.predict(data), alone.predict(data))


def test_no_gain_is_claimed_where_the_test_cohort_has_no_covariates():
    data = cohort()
    training, external = data[:200].copy(), data[200:].copy()
    external.obs["stage"] = "IV"
    del external.obs["age"]
    with pytest.warns(ow.DataWarning, match="covariate"):
        ow.tl.evaluate(
            training, "outcome", ["ridge"], test=external, covariates=BOTH, verbose=False
        )
    assert "no gain can be measured" in training.uns["evaluation"]["verdict"]
    assert "added_value" not in training.uns["evaluation"]
    with pytest.raises(ow.InputError, match="also decides who is held out"):
        ow.tl.evaluate(data, "outcome", ["ridge"], group="stage", covariates=BOTH)


def test_mistyped_numbers_are_named_and_do_little_harm():
    data = cohort()
    training, new = data[:150].copy(), data[150:]
    clean = ow.models.Clinical().fit(training, "outcome", covariates=BOTH).score(new, "outcome")
    training.obs.loc[["P001", "P002"], "age"] = 999
    with pytest.warns(ow.DataWarning, match="'age' is 999 for patient 'P001', 'P002'"):
        model = ow.models.Clinical().fit(training, "outcome", covariates=BOTH)
    assert model.score(new, "outcome") > clean - 0.08


def test_a_rare_text_level_and_booleans_are_levels_in_every_fold():
    data = cohort()
    data.obs["grade"] = pd.Series(["X", *np.arange(299) % 3], data.obs_names, object)
    data.obs["late"] = np.where(data.obs["stage"] == "III", "TRUE", "FALSE")
    model = ow.models.Clinical().fit(data, "outcome", covariates=["grade", "late"])
    expected = model.predict(data)
    data.obs["late"] = data.obs["late"] == "TRUE"
    np.testing.assert_array_equal(model.predict(data), expected)
