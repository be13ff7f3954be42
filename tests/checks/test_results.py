"""What the checks change in the scores, the verdict and the files."""

import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import from_arrays
from sklearn.metrics import roc_auc_score

import omicweft as ow
from omicweft.cli import main
from omicweft.evaluation.design import Design
from omicweft.models.training import train_all

pytestmark = pytest.mark.filterwarnings("ignore::omicweft.DataWarning")


def ridge(**settings):
    return ow.models.Comparator(inner_folds=3, **settings)


def evaluate(data, target="y", **options):
    ow.tl.evaluate(data, target, {"ridge": ridge()}, verbose=False, **options)
    return data.uns["evaluation"]["verdict"], ow.get.metrics(data).set_index("metric")


def twice(people, features, r, seed=0):
    rng = np.random.default_rng(seed)
    x = np.sqrt(r) * np.tile(rng.normal(size=(people, features)), (2, 1))
    return x + np.sqrt(1 - r) * rng.normal(size=x.shape), np.tile(np.arange(people) % 2, 2)


@pytest.mark.parametrize(("people", "features", "r"), [(40, 300, 1), (70, 80, 0.92)])
def test_noise_entered_twice_stays_noise(people, features, r):
    x, y = twice(people, features, r)
    data = from_arrays(x, y=y)
    with pytest.warns(ow.DataWarning, match=f"{2 * people} patients are nearly identical"):
        verdict, metrics = evaluate(data)
    assert verdict.startswith("Nothing beats chance")
    assert "nearly identical" in verdict
    assert metrics.loc["auc", "value"] < 0.68


def test_replicates_stay_together_in_inner_folds_and_in_a_plain_fit():
    x, y = twice(40, 300, 0.92)
    data = from_arrays(x, y=y)
    for split in Design.of(data, "y").splits:
        [[trained]] = train_all([(split.training, [ridge()])], None, False)
        person = split.training.cohort.patients.str[1:].astype(int) % 40
        assert not any(set(person[a]) & set(person[b]) for a, b in trained.fits[0].folds)
    # Inner folds that leaked would make the model sure of new noise.
    proba = ridge().fit(data, "y").predict_proba(from_arrays(twice(40, 300, 0.92, seed=1)[0]))
    assert proba.max(axis=1).mean() < 0.65


def test_test_patients_who_repeat_a_training_patient_are_not_scored():
    x, y = twice(60, 100, 0.92)
    x, y = x[:80], y[:80]  # the last 20 repeat the first 20
    data = from_arrays(x, y=y, part=["train"] * 40 + ["test"] * 40)
    ow.run(data, "y", models=["ridge"], split="part", stability=0, n_jobs=1, verbose=False)
    table = ow.get.predictions(data, "ridge")
    assert table["role"][40:].tolist() == ["test"] * 20 + ["replicate"] * 20
    assert table["prediction"][60:].isna().all()
    assert "20 nearly repeat a training patient" in data.uns["evaluation"]["verdict"]
    with pytest.raises(ow.InputError, match="Every test patient is nearly identical"):
        evaluate(data[:40].copy(), test=data[60:].copy())


def test_given_folds_are_used_unless_they_part_replicates():
    x, y = twice(40, 50, 0.92)
    data = from_arrays(x, y=y, fold=np.tile(list("aabbccdd"), 10), bad=np.arange(80) // 40)
    tests = [split.test for split in Design.of(data, "y", folds="fold").splits]
    assert [set(data.obs["fold"].iloc[test]) for test in tests] == [{name} for name in "abcd"]
    with pytest.raises(ow.InputError, match="replicate of, a patient in another fold"):
        Design.of(data, "y", folds="bad")


def plates(agreement, effect=0.0, patients=200, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(patients) % 2
    plate = 2 * np.where(rng.random(patients) < agreement, y, 1 - y) + rng.integers(
        2, size=patients
    )
    x = rng.normal(size=(patients, 60)) + rng.normal(size=(4, 60))[plate]
    x[:, :10] += effect * y[:, None]
    return from_arrays(x, y=y, plate=np.array(list("ABCD"))[plate])


def test_a_plate_that_follows_the_outcome_gives_chance_within_plates():
    data = plates(0.85)
    verdict, metrics = evaluate(data)
    [within] = ow.get.within(data).itertuples()
    assert metrics.loc["auc", "value"] > 0.7
    assert within.low < 0.5 < within.high
    assert f"levels of 'plate', the AUC is {within.value:.2f}" in verdict
    assert "may predict 'plate' alone" in verdict

    held_out = ow.get.held_out(data).set_index("sample").join(data.obs)
    levels = [level for _, level in held_out.groupby("plate")]
    aucs = [roc_auc_score(level["y"], level["p_1"]) for level in levels]
    weights = [level["y"].sum() * (1 - level["y"].mean()) for level in levels]
    assert within.value == pytest.approx(np.average(aucs, weights=weights))


def test_signal_beside_a_confounder_holds_within_its_levels():
    data = plates(0.75, effect=1.5)
    verdict, _ = evaluate(data)
    assert ow.get.within(data)["low"].item() > 0.7
    assert "'plate'" in verdict
    assert "may predict" not in verdict


def test_a_plate_that_decides_the_outcome_leaves_no_score_to_give():
    verdict, _ = evaluate(plates(1, patients=60))
    assert "No level of 'plate' holds patients of different outcomes" in verdict


@pytest.mark.parametrize("options", [{}, {"time": "days"}])
def test_numbers_and_survival_give_chance_within_a_confounder(options):
    data, rng = plates(0.5), np.random.default_rng(1)
    level = pd.factorize(data.obs["plate"])[0]
    days = rng.exponential(np.exp(-level))
    data.obs["y"] = rng.random(200) < 0.8 if options else level + rng.normal(size=200)
    if options:
        data.obs["days"] = days
    verdict, _ = evaluate(data, **options)
    assert verdict.startswith("ridge beats chance")
    assert "may predict 'plate' alone" in verdict
    assert ow.get.within(data)["value"].item() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(("donors", "effect"), [(40, 0.8), (25, 1.2), (40, 0)])
def test_pairs_are_also_scored_within_pairs(donors, effect):
    rng, y = np.random.default_rng(0), np.tile([0, 1], donors)
    x = np.repeat(rng.normal(size=(donors, 30)) * 3, 2, 0) + rng.normal(size=(2 * donors, 30)) / 2
    x[:, :5] += effect * y[:, None]
    data = from_arrays(x, y=y, donor=np.arange(2 * donors) // 2)
    verdict, _ = evaluate(data, group="donor")
    p = ow.get.held_out(data)["p_1"].to_numpy()
    assert ow.get.within(data)["value"].item() == pytest.approx(np.mean(p[1::2] > p[::2]))
    assert "within the groups of 'donor'" in verdict
    assert verdict.startswith("ridge beats chance" if effect else "Nothing beats chance")
    assert data.uns["evaluation"]["omics_beat_chance"] == bool(effect)


def test_ten_centres_that_agree_give_a_narrow_interval():
    rng = np.random.default_rng(2)
    centre, y = rng.choice(10, 1262, p=rng.dirichlet([3] * 10)), rng.integers(2, size=1262)
    x = rng.normal(size=(1262, 8))
    x[:, :4] += (y * np.linspace(0.35, 1.15, 10)[centre])[:, None]
    data = from_arrays(x, y=y, centre=centre)
    verdict, metrics = evaluate(data, group="centre")
    held_out = ow.get.held_out(data).set_index("sample").join(data.obs).groupby("centre")
    aucs = held_out.apply(lambda level: roc_auc_score(level["y"], level["p_1"]))
    low, high = metrics.loc["auc", ["low", "high"]]
    assert verdict.startswith("ridge beats chance")
    assert low < aucs.mean() < high
    assert 0.8 < (high - low) / (2 * 2.262 * aucs.sem()) < 1.6  # the t interval over centres


def test_missing_values_in_cases_only_are_in_the_verdict():
    rng, y = np.random.default_rng(3), np.arange(100) % 2
    x = np.where(
        (rng.random((100, 80)) < 0.4) & (y == 1)[:, None], np.nan, rng.normal(size=(100, 80))
    )
    assert "40% in '1' and 0% in '0'" in evaluate(from_arrays(x, y=y))[0]


@pytest.mark.parametrize("task", ["classification", "regression", "survival"])
def test_the_verdict_says_when_the_probabilities_fail(task):
    data = ow.datasets.simulate(320, {"rna": 20}, task=task, n_markers=4, effect=1.2)
    data.obs["part"] = ["train", "test"] * 160
    options = {"split": "part", "time": "time" if task == "survival" else None}
    assert "fail" not in evaluate(data, "outcome", **options)[0]
    x, marker = data["rna"].X, np.flatnonzero(data["rna"].var["marker"])
    towards = np.sign(np.corrcoef(x[:, marker].T)[0])
    x[1::2, marker] += 2.2 * towards
    assert "fail in these patients" in evaluate(data, "outcome", **options)[0]


def test_patients_with_only_an_unusable_layer_are_named_and_not_scored():
    rng, y = np.random.default_rng(4), np.arange(90) % 2
    rna, mutations = rng.normal(size=(90, 10)) + y[:, None], np.eye(90, 20)
    rna[:15] = np.nan
    data = from_arrays({"rna": rna, "mutations": mutations}, y=y)
    with pytest.warns(ow.DataWarning, match="'mutations' is not used.*15 patients"):
        ow.tl.evaluate(data, "y", ["late_fusion", "ridge", "majority"], folds=2, verbose=False)
    unscored = ow.get.held_out(data).query("prediction.isna()").groupby("model")["sample"]
    assert unscored.agg(list).tolist() == [list(data["mutations"].obs_names[:15])] * 3


def test_the_findings_reach_the_console_the_table_and_the_top_of_the_report(tmp_path):
    data = plates(0.9, patients=80)
    ow.io.write_h5mu(data, path := tmp_path / "cohort.h5mu")
    shown = CliRunner().invoke(main, ["inspect", str(path), "--target", "y"]).output
    assert "serious  The column 'plate' explains" in shown
    assert "ok       No patient is nearly identical" in shown
    options = ["--target", "y", "--model", "ridge", "--stability", "0", "--jobs", "1"]
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        ran = CliRunner().invoke(main, ["run", str(path), *options, "--out", tmp_path / "out"])
    assert "The column 'plate' explains" in ran.output
    table = pd.read_csv(tmp_path / "out" / "checks.csv")
    assert list(table) == ["check", "layer", "level", "finding"]
    assert table.loc[0, ["check", "layer", "level"]].tolist() == ["confounders", "rna", "serious"]
    assert {each.name for each in ow.checks.CHECKS} <= set(table["check"])
    page = (tmp_path / "out" / "report.html").read_text()
    assert "may predict &#39;plate&#39; alone" in page[: page.index('id="performance"')]
