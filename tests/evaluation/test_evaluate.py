import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, frames, mudata
from mudata import read_h5mu
from sklearn import metrics as sk
from sklearn.naive_bayes import GaussianNB

import omicweft as ow
from omicweft.evaluation.design import Design
from omicweft.evaluation.permutation import shuffled
from omicweft.tasks.study import Study

RIDGE = ow.models.Comparator(inner_folds=2)
SPLIT = ["train"] * 30 + ["test"] * 18


def evaluate(data, models=(RIDGE,), **options):
    return ow.tl.evaluate(data, "y", models, verbose=False, copy=True, **options)


def value(data, metric, model="ridge"):
    return ow.get.metrics(data).set_index(["model", "metric"]).loc[(model, metric), "value"]


@pytest.fixture(scope="module")
def repeated():
    models = {"ridge": RIDGE, "bayes": GaussianNB(), "majority": "majority"}
    return evaluate(cohort(), models, folds=2, repeats=2, permutations=1)


def test_metrics_follow_from_the_held_out_predictions(repeated):
    held_out = ow.get.held_out(repeated)
    assert held_out.groupby(["model", "sample"]).size().eq(2).all()
    for model, rows in held_out.groupby("model"):
        aucs = [sk.roc_auc_score(r["truth"], r["p_Control"]) for _, r in rows.groupby("repeat")]
        assert value(repeated, "auc", model) == pytest.approx(np.mean(aucs))
        right = rows["truth"] == rows["prediction"]
        assert value(repeated, "accuracy", model) == pytest.approx(right.mean())
        recall = ow.get.by_class(repeated).set_index("class").query("model == @model")["recall"]
        assert recall.to_dict() == pytest.approx(right.groupby(rows["truth"]).mean().to_dict())
    assert ow.get.metrics(repeated).eval("low <= value <= high").all()
    assert held_out.query("model == 'ridge'").groupby("sample")["p_AD"].nunique().eq(2).all()


def test_comparisons_are_the_first_model_minus_each_other(repeated):
    table = ow.get.comparisons(repeated)
    assert set(table["versus"]) == {"bayes", "majority"}
    for row in table.itertuples():
        expected = value(repeated, row.metric) - value(repeated, row.metric, row.versus)
        assert row.difference == pytest.approx(expected)
        assert (row.p < 0.05) == (row.low > 0 or row.high < 0)


def test_tables_survive_a_file(repeated, tmp_path):
    repeated.write_h5mu(tmp_path / "data.h5mu")
    again = read_h5mu(tmp_path / "data.h5mu")
    for name in ("metrics", "comparisons", "by_class", "permutation_test", "held_out"):
        get = getattr(ow.get, name)
        pd.testing.assert_frame_equal(get(again), get(repeated))


def test_a_split_and_an_external_cohort_equal_a_plain_fit():
    data = cohort()
    train, test = data[:30].copy(), data[30:].copy()
    expected = ow.models.Comparator(inner_folds=2).fit(train, "y").predict_proba(test)
    for result in (evaluate(data, split=SPLIT), evaluate(train, test=test)):
        np.testing.assert_allclose(ow.get.held_out(result)[["p_AD", "p_Control"]], expected)


def test_an_unseen_class_counts_as_wrong():
    layers, y = frames(effect=6)
    y.iloc[-3:] = "new"
    with pytest.warns(ow.DataWarning, match="never saw"):
        result = evaluate(mudata(layers, y), split=SPLIT)
    assert value(result, "accuracy") == pytest.approx(15 / 18)
    new = ow.get.by_class(result).set_index("class").loc["new"]
    assert new[["patients", "recall", "coverage"]].tolist() == [3, 0, 0]


def test_groups_stop_replicates_from_passing_for_signal():
    layers, y = frames(90, 40, effect=0)
    group = pd.Series(np.arange(90) % 30, y.index, name="group")
    copies = {name: x.iloc[group].set_axis(y.index) for name, x in layers.items()}
    data = mudata(copies, y, group)
    for result in (evaluate(data), evaluate(data, group="group")):
        assert result.uns["evaluation"]["verdict"].startswith("Nothing beats chance")


def test_f1_is_of_the_rarer_class_unless_told():
    data = cohort(classes=("a", "b", "b"), effect=0.7)
    for positive, label in ((None, "a"), ("b", "b")):
        result = evaluate(data, split=SPLIT, positive=positive)
        rows = ow.get.held_out(result)
        expected = sk.f1_score(rows["truth"] == label, rows["prediction"] == label)
        assert value(result, "f1") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": SPLIT, "folds": 3}, "only one"),
        ({"split": SPLIT, "group": np.arange(48) % 8}, "shares a group"),
        ({"test": cohort()}, "both the training and the test"),
        ({"group": np.arange(48) % 3}, "too few for 5 folds"),
        ({"folds": 30}, "needs 30 patients"),
        ({"positive": "typo"}, "positive class"),
        ({"permutations": -1}, "permutations"),
        ({"models": ["ridge", "ridge"]}, "twice"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ow.InputError, match=message):
        evaluate(cohort(), **options)


@pytest.mark.parametrize(
    "options", [{"split": SPLIT, "permutations": 99}, {"folds": 2, "permutations": 9}]
)
def test_no_shuffle_reaches_a_strong_signal(options):
    [row] = ow.get.permutation_test(evaluate(cohort(effect=3), **options)).itertuples()
    assert row.p == pytest.approx(1 / (1 + options["permutations"]))
    assert row.shuffled_auc == pytest.approx(0.5, abs=0.1)


def test_shuffles_reach_a_constant_or_undefined_auc():
    constant = evaluate(cohort(), ["majority"], split=SPLIT, permutations=20)
    one_class = evaluate(cohort(), split=["train"] * 45 + ["test", None, "test"], permutations=20)
    assert [ow.get.permutation_test(own)["p"][0] for own in (constant, one_class)] == [1, 1]
    assert "nothing can be concluded" in one_class.uns["evaluation"]["verdict"]


def test_shuffling_respects_groups():
    rng, data = np.random.default_rng(0), cohort()
    for groups, kinds in ((np.arange(48) % 12, 1), (np.arange(48) // 4, 2)):
        study = Study.of(data, "y", groups)
        codes = pd.Series(shuffled(study, rng).outcome.codes)
        assert (codes != study.outcome.codes).any()
        assert codes.sum() == 24
        assert codes.groupby(groups).nunique().eq(kinds).all()


def test_folds_hold_out_each_patient_once_a_repeat_and_keep_groups_whole():
    groups = np.arange(48) // 3
    design = Design.of(cohort(), "y", group=groups, folds=4, repeats=2)
    assert np.bincount(np.concatenate([split.test for split in design.splits])).tolist() == [2] * 48
    for split in design.splits:
        trained = design.cohort.patients.get_indexer(split.training.cohort.patients)
        assert not set(groups[trained]) & set(groups[split.test])
