import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import recall_score, roc_auc_score

import omicweft as ow
from omicweft.cli import main

QUICK = {"folds": 2, "inner_folds": 2, "stability": 0, "n_jobs": 1, "verbose": False}
OUTCOMES = {"classification": {}, "regression": {}, "survival": {"time": "time"}}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def cohorts(task="classification"):
    data = ow.datasets.simulate(200, {"rna": 20}, n_markers=4, effect=1, task=task)
    rng = np.random.default_rng(0)
    data.obs["centre"] = rng.choice(["Oslo", "Lyon", "Graz"], data.n_obs)
    data.obs["age"] = rng.normal(60, 10, data.n_obs).round()
    return data[:80].copy(), data[80:].copy()


def ridge(home, **outcome):
    return ow.models.Comparator(method="ridge", inner_folds=2).fit(home, "outcome", **outcome)


def scores(data, model="frozen"):
    return ow.get.metrics(data, "validation").query("model == @model").set_index("metric")["value"]


def test_scores_subgroups_and_thresholds_follow_from_the_models_predictions():
    home, new = cohorts()
    new.obs.loc[new.obs_names[:5], "outcome"] = None
    model = ridge(home)
    ow.tl.validate(new, model, by=["centre", "age"], positive="class_1")
    sheet = new.obs.assign(
        p=model.assess(model.prepare(model.patients_of(new)))["proba"][:, 1],
        ill=new.obs["outcome"] == "class_1",
    )[5:]
    assert scores(new)["auc"] == pytest.approx(roc_auc_score(sheet["ill"], sheet["p"]))

    levels = ow.get.subgroups(new, "validation").query("model == 'frozen' and metric == 'auc'")
    for centre, part in sheet.groupby("centre"):
        row = levels.set_index("level").loc[centre]
        expected = len(part), roc_auc_score(part["ill"], part["p"])
        assert (row["patients"], row["value"]) == pytest.approx(expected)
    thirds = levels.query("column == 'age'")
    assert (len(thirds), thirds["patients"].sum()) == (3, 115)
    assert thirds["level"].iloc[0].startswith(f"{sheet['age'].min():g} to")

    share = (home.obs["outcome"] == "class_1").mean()
    rates = ow.get.thresholds(new, "validation").query("model == 'frozen' and outcome == 'class_1'")
    expected = share, recall_score(sheet["ill"], sheet["p"] >= share)
    assert rates[["threshold", "value"]].iloc[0].tolist() == pytest.approx(expected)
    assert ow.get.flow(new, "validation")["patients"].tolist() == [120, 5, 115]


def test_the_adapted_scores_are_those_of_adapt_and_predict_without_labels():
    home, new = cohorts()
    new["rna"].X = new["rna"].X * 2 + np.arange(20)
    model, unlabelled = ridge(home), new.copy()
    unlabelled.obs = unlabelled.obs[[]]
    ow.tl.validate(new, model)
    found = ow.get.held_out(new, "validation").query("model == 'adapted'").set_index("sample")
    expected = model.adapt(unlabelled).predict_table(unlabelled).set_index("sample")
    # Only predict leaves out a patient who is unfamiliar.
    expected = expected["p_class_1"].dropna()
    assert len(expected) > 115
    np.testing.assert_allclose(found.loc[expected.index, "p_class_1"], expected)
    assert scores(new, "adapted")["log_loss"] < scores(new)["log_loss"]
    assert len(ow.get.held_out(new, "validation").dropna(subset="prediction")) == 2 * 120


def test_training_patients_are_left_out_and_both_cohorts_are_described():
    home, new = cohorts()
    both = ow.datasets.simulate(200, {"rna": 20}, n_markers=4, effect=1)[70:].copy()
    model = ridge(home)
    with pytest.warns(ow.DataWarning, match="10 patients"):
        ow.tl.validate(both, model, training=home, adapt=False)
    ow.tl.validate(new, model, training=home, adapt=False)
    pd.testing.assert_series_equal(scores(both), scores(new))
    assert ow.get.flow(both, "validation")["patients"].tolist() == [130, 10, 120]
    ages = ow.get.characteristics(new, "validation").query("characteristic == 'age'")
    assert ages["median"].tolist() == [home.obs["age"].median(), new.obs["age"].median()]
    with pytest.raises(ow.InputError, match="that it was not trained on"):
        ow.tl.validate(home, model, training=home)


def test_a_renamed_training_patient_is_found_and_a_reused_id_is_not_one():
    home, other = (ow.datasets.simulate(60, {"rna": 300}, random_state=seed) for seed in (0, 1))
    other["rna"].X[:3] = home["rna"].X[10:13]
    with pytest.warns(ow.DataWarning, match="3 patients"):
        ow.tl.validate(other, ridge(home), training=home, adapt=False)
    assert list(other.uns["validation"]["samples"]) == sorted(other.obs_names[3:])


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda obs: obs.rename(columns={"outcome": "y"}), {}, "no such column"),
        (lambda obs: obs.assign(outcome=["a", "b"] * 60), {}, "name the classes alike"),
        (lambda obs: obs.assign(id=obs.index), {"by": ["id"]}, "120 levels"),
        (lambda obs: obs, {"by": "sex"}, "no subgroup column 'sex'"),
        (lambda obs: obs, {"threshold": 30}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_validated_is_refused(change, settings, message):
    home, new = cohorts()
    new.obs = change(new.obs)
    with pytest.raises(ow.InputError, match=message):
        ow.tl.validate(new, ridge(home), **settings)


@pytest.mark.parametrize(("trained", "given"), [((0, 1), ("0", "1")), (("a", "b"), ("a", "B"))])
def test_classes_are_matched_however_another_sheet_types_them(trained, given):
    home, new = cohorts()
    ow.tl.validate(new, ridge(home), adapt=False)
    expected = scores(new)
    for data, names in ((home, trained), (new, given)):
        data.obs["outcome"] = [names[code] for code in data.obs["outcome"].cat.codes]
    ow.tl.validate(new, ridge(home), adapt=False)
    pd.testing.assert_series_equal(scores(new), expected)


def test_one_class_and_a_class_unseen_in_training_are_scored():
    home, new = cohorts()
    model, healthy = ridge(home), new[new.obs["outcome"] == "class_0"].copy()
    ow.tl.validate(healthy, model, by="centre", adapt=False)
    assert scores(healthy)["accuracy"] == pytest.approx(
        np.mean(model.predict(healthy) == "class_0")
    )
    new.obs["outcome"] = new.obs["outcome"].astype(str).mask(np.arange(120) < 9, "other")
    with pytest.warns(ow.DataWarning, match="'other'"):
        ow.tl.validate(new, model, adapt=False)
    assert (ow.get.held_out(new, "validation")["truth"] == "other").sum() == 9


def test_no_folds_threshold_depends_on_its_own_patients():
    data, _ = cohorts()
    data.obs["centre"] = np.where(
        (data.obs["outcome"] == "class_1") & (data.obs["age"] > 55), "A", data.obs["centre"]
    )
    ow.run(data, "outcome", models=["ridge"], group="centre", **QUICK | {"folds": 4})
    ill, held_out = data.obs["outcome"] == "class_1", data.obsm["ridge_proba"][:, 1]
    others = [ill[data.obs["centre"] != centre].mean() for centre in data.obs["centre"]]
    rates = ow.get.thresholds(data).query("outcome == 'class_1'").iloc[0]
    assert rates["flagged"] == (held_out >= others).sum()
    assert rates["threshold"] == pytest.approx(np.mean(others))


@pytest.mark.parametrize("task", OUTCOMES)
def test_run_with_a_test_cohort_and_validate_write_the_same(task, tmp_path):
    home, new = cohorts(task)
    out, again = tmp_path / "run", tmp_path / "again"
    ow.run(
        home,
        "outcome",
        test=new,
        by="centre",
        out=out,
        models=[ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge())])],
        **OUTCOMES[task],
        **QUICK,
    )
    ow.io.write_h5mu(new, tmp_path / "new.h5mu")
    command = ["validate", out / "model.omicweft", tmp_path / "new.h5mu", "--by", "centre"]
    for _ in range(2):  # the same job replaces its own files
        result = CliRunner().invoke(main, [*map(str, command), "--out", str(again)])
        assert result.exit_code == 0, result.output
    tables = {file.name for file in again.glob("*.csv")}
    assert {"metrics.csv", "subgroups.csv", "pooled.csv", "checklist.csv", "checks.csv"} <= tables
    assert ("risk_groups.csv" in tables) == (task == "survival")
    for name in tables:
        pd.testing.assert_frame_equal(*(pd.read_csv(f / name) for f in (again, out / "validation")))
    assert "Once adapted" in (again / "report.html").read_text()
    metrics = pd.read_csv(out / "metrics.csv").query("metric == 'calibration_slope'")
    assert metrics["model"].tolist() == ["ensemble", "frozen", "adapted"]
    for folder in (out, again):
        page = (folder / "report.html").read_text()
        assert "could not be drawn" not in page
        assert all(f'id="{name}"' in page for name in ("external", "subgroups", "checklist"))
        # The checklist points only to files that are there.
        places = pd.read_csv(folder / "checklist.csv")["where"].dropna().str.split("; ").explode()
        assert all((folder / name).exists() for name in places if name != "Methods")
