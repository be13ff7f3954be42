"""Grades keep their order, which is used where it helps."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, mudata

import omicweft as ow


def graded(grades, patients=200):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(patients, 30))
    grade = pd.qcut(x[:, :3].sum(axis=1) + 0.6 * rng.normal(size=patients), grades, labels=False)
    return mudata({"rna": pd.DataFrame(x).rename(index="P{:03}".format, columns=str)}), grade


def ridge():
    return ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge())])


def test_the_order_of_numbered_grades_lowers_the_loss_and_makes_sets_ranges():
    (data, grade), losses = graded(6), []
    for labels in (np.array(list("caebfd"))[grade], grade):
        ow.tl.evaluate(data, labels, [ridge()], folds=3, verbose=False)
        losses.append(ow.get.metrics(data).set_index("metric").loc["log_loss", "value"])
    assert losses[1] < losses[0] - 0.1
    assert data.uns["evaluation"]["beats_chance"][0]
    sets = [list(map(int, text.split("|"))) for text in ow.get.held_out(data)["prediction_set"]]
    assert all(grades == list(range(grades[0], grades[-1] + 1)) for grades in sets)
    assert np.mean([truth in grades for truth, grades in zip(grade, sets, strict=True)]) > 0.85


@pytest.mark.parametrize(
    ("levels", "ordered"),
    [
        (["z", "a", "m"], True),
        (["low", "medium", "high"], False),
        (["Stage II", "Stage IV", "Stage V"], False),
    ],
)
def test_an_order_is_kept_in_the_columns_and_in_a_file(levels, ordered, tmp_path):
    data, grade = graded(3)
    labels = pd.Categorical.from_codes(grade, levels, ordered=ordered)
    data.obs["grade"] = labels if ordered else labels.astype(str)
    ridge().fit(data[:150], "grade").save(tmp_path / "model")
    model = ow.load(tmp_path / "model")
    assert model.classes_.tolist() == levels
    assert list(model.predict_table(data).filter(like="p_")) == [f"p_{name}" for name in levels]
    assert model.score(data[150:], "grade") > 0.6
    assert " < ".join(levels) in " ".join(model.describe())


def test_numbers_that_are_only_codes_lose_nothing():
    numbered, named = (cohort(patients=120, classes=c, effect=2) for c in ((0, 1, 2), "abc"))
    found, expected = (ridge().fit(data, "y").predict_proba(data) for data in (numbered, named))
    np.testing.assert_allclose(found, expected)


def test_attributions_add_up_to_the_ordered_log_odds():
    data, grade = graded(4)
    split = np.repeat(["train", "test"], 100)
    ow.tl.ensemble(data, grade, learners=ridge().learners, split=split, verbose=False)
    ow.tl.attribute(data)
    logits = np.log(data.obsm["ensemble_proba"][100:])
    contrast = logits[:, 3] - logits[:, :3].mean(axis=1)
    rest = contrast - data["rna"].layers["ensemble_attribution_3"][100:].sum(axis=1)
    assert rest.std() < 1e-3 < contrast.std()
