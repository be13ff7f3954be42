import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, cohort, frames, mudata
from mudata import read_h5mu
from sklearn.metrics import roc_auc_score, silhouette_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import omicweft as ow
from omicweft.learners.teminet import TeminetLearner, TeminetMember
from omicweft.preprocessing.settings import Preprocessing

OPTIONS = {**QUICK, "verbose": False}


@pytest.fixture(scope="module")
def result():
    layers, y = frames(classes=("a/b", "None", "c"), effect=3)
    layers["rna"], y.iloc[-3:] = layers["rna"][4:], None
    data = mudata(layers, y.astype("category"))
    ow.tl.teminet(data, "y", folds=3, repeats=2, **OPTIONS | {"epochs": 10})
    return data


def test_every_patient_gets_a_row(result):
    table = ow.get.predictions(result, "teminet").set_index("sample").sort_index()
    assert table["role"].tolist() == ["out-of-fold"] * 45 + ["unlabelled"] * 3
    proba = table[["p_None", "p_a/b", "p_c"]]
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert (proba.idxmax(axis=1) == "p_" + table["prediction"]).all()
    stored = ow.get.model(result, "teminet").predict_table(result).set_index("sample").sort_index()
    np.testing.assert_allclose(stored[proba.columns][-3:], proba[-3:], atol=1e-6)


def test_opinions_fuse_to_the_reported_uncertainty(result):
    opinions = ow.get.opinions(result).set_index(["layer", "sample"])
    np.testing.assert_allclose(opinions.sum(axis=1), 1)
    assert opinions.loc[("rna", "P000"), "uncertainty"] == 1
    (b1, u1), (b2, u2) = (
        (own.filter(like="belief").to_numpy(), own["uncertainty"].to_numpy())
        for own in (opinions.loc["protein"], opinions.loc["rna"])
    )
    conflict = b1.sum(axis=1) * b2.sum(axis=1) - (b1 * b2).sum(axis=1)
    np.testing.assert_allclose(result.obs["teminet_uncertainty"], u1 * u2 / (1 - conflict))


@pytest.mark.parametrize(
    "writer", [ow.io.write_h5mu, lambda data, path: data.copy().write_h5mu(path)]
)
def test_results_survive_a_file_and_subsetting(result, writer, tmp_path):
    writer(result, tmp_path / "results.h5mu")
    back = read_h5mu(tmp_path / "results.h5mu")[result.obs_names[5:20]].copy()
    for table in (ow.get.predictions, ow.get.opinions):
        ours, theirs = table(result, "teminet"), table(back, "teminet")
        kept = ours[ours["sample"].isin(back.obs_names)].reset_index(drop=True)
        pd.testing.assert_frame_equal(theirs, kept, check_dtype=False)
    assert ow.get.metrics(back, "teminet").equals(ow.get.metrics(result, "teminet"))
    expected = ow.get.model(result, "teminet").predict_proba(back)
    np.testing.assert_array_equal(ow.get.model(back, "teminet").predict_proba(back), expected)


@pytest.mark.parametrize("use_split", [False, True])
def test_no_fit_scores_a_patient_or_group_that_it_trained_on(use_split, monkeypatch):
    layers, y = frames()
    group = pd.Series(np.arange(48) // 4, y.index, name="site")
    split = pd.Series(np.where(group < 8, "train", "test"), y.index, name="split")
    trained_on, scored = {}, set()
    fit, scores = TeminetLearner.fit_cohort, TeminetMember.decision_function

    def spy_fit(self, training, seed):
        member = fit(self, training, seed)
        trained_on[member] = set(group[training.cohort.patients])
        return member

    def spy_scores(self, cohort):
        assert not trained_on[self] & set(group[cohort.patients])
        scored.update(cohort.patients)
        return scores(self, cohort)

    monkeypatch.setattr(TeminetLearner, "fit_cohort", spy_fit)
    monkeypatch.setattr(TeminetMember, "decision_function", spy_scores)
    design = {"split": "split"} if use_split else {"folds": 3}
    ow.tl.teminet(mudata(layers, y, group, split), "y", group="site", **design, **OPTIONS)
    assert scored == set(y.index)


def test_nothing_learned_depends_on_the_test_patients():
    def stored_after(change):
        layers, y = frames()
        split = pd.Series(["train"] * 36 + ["test"] * 12, y.index, name="split")
        if change:
            layers["rna"][36:], y.iloc[36:] = layers["rna"][36:] * 1.5 + 0.3, "AD"
        data = mudata(layers, y, split)
        ow.tl.teminet(data, "y", split="split", **OPTIONS)
        return data.uns["teminet"]["model"]

    np.testing.assert_equal(stored_after(False), stored_after(True))


def test_shuffled_labels_give_chance_even_after_the_pp_steps():
    aucs, separations, neighbours = [], [], []
    for seed in range(3):
        data = ow.datasets.simulate(100, {"a": 3000, "b": 2000}, random_state=seed)
        y = data.obs["outcome"] = np.random.default_rng(seed).permutation(data.obs["outcome"])
        ow.pp.filter_features(data)
        ow.pp.transform(data)
        ow.pp.impute(data, layer="transformed")
        ow.pp.scale(data, layer="imputed")
        ow.pp.select_features(data, "outcome", n_features=40, max_features=40)
        ow.pp.coexpression(data, mask_var="selected", backend="python")
        options = OPTIONS | {"epochs": 20, "inner_folds": 2, "n_features": 40, "max_features": 40}
        ow.tl.teminet(data, "outcome", folds=3, **options)
        positive = y == data.uns["teminet"]["classes"][1]
        aucs.append(roc_auc_score(positive, data.obsm["teminet_proba"][:, 1]))
        separations.append(silhouette_score(data.obsm["X_teminet"], positive))
        neighbours.append(cross_val_score(KNeighborsClassifier(), data.obsm["X_teminet"], positive))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.09)
    assert np.mean(separations) < 0.03
    assert np.mean(neighbours) < 0.6


def test_the_same_check_would_catch_selection_on_all_patients():
    data = ow.datasets.simulate(100, {"a": 3000}, effect=0)
    ow.pp.select_features(data, "outcome", n_features=40, max_features=40)
    leaky = mudata({"a": data["a"][:, data["a"].var["selected"]].copy()}, data.obs["outcome"])
    ow.tl.teminet(leaky, "outcome", folds=3, **OPTIONS | {"epochs": 20, "inner_folds": 2})
    assert ow.get.metrics(leaky, "teminet").set_index("metric").loc["auc", "value"] > 0.65


def test_a_patient_whose_layers_are_all_unused_is_not_scored():
    layers, y = frames(effect=4)
    data = mudata({**layers, "rna": layers["rna"][2:]}, y)
    ow.tl.teminet(
        data, "y", preprocessing=Preprocessing(use={"protein": False}), folds=3, **OPTIONS
    )
    table = ow.get.predictions(data, "teminet").set_index("sample")
    assert table.index[table["p_AD"].isna()].tolist() == ["P000", "P001"]
    assert table.loc["P000", "role"] == "no layers"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "diagnosis"}, "no target column 'diagnosis': choose from 'y'"),
        ({"folds": 25}, r"needs 25 patients for 25 folds, but the counts are 'AD' \(24\)"),
        ({"split": "y"}, "must hold 'train' and 'test', but holds 'AD'"),
        ({"split": ["train", "test"] * 24, "folds": 3}, "only one of"),
        ({"split": ["train"] * 25 + ["test"] * 23, "group": np.arange(48) // 2}, "'P025' shares"),
        ({"group": np.arange(48) // 16}, "3 groups are too few for 5 folds"),
        ({"group": [None] + ["a"] * 47}, "'P000' has a label but no group"),
        ({"key_added": "y"}, "would clash"),
        ({"epoch": 3}, "no setting 'epoch'"),
        ({"positive": "MCI"}, "'MCI' was given"),
    ],
)
def test_bad_requests_are_refused_before_training(options, message, monkeypatch):
    monkeypatch.delattr(TeminetLearner, "fit_cohort")
    data = cohort()
    with pytest.raises(ow.InputError, match=message):
        ow.tl.teminet(data, **{"target": "y"} | options)
    assert list(data.obs) == ["y"]


def test_copy_leaves_the_input_alone():
    data = cohort()
    copy = ow.tl.teminet(data, "y", folds=2, copy=True, **OPTIONS)
    assert ("teminet" in copy.obs, "teminet" in data.obs) == (True, False)
