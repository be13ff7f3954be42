"""`tl.attribute` and what `get` makes of it."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import QUICK, cohort, frames, mudata, quick_teminet, write_folder
from sklearn.metrics import f1_score, log_loss

import omicweft as ow
from omicweft.cli import main
from omicweft.data.cohort import Cohort
from omicweft.explain.attribution import attribute
from omicweft.tl import _attribute
from omicweft.tl._fitted import fitted_of

MARKERS = {f"{layer}{j}" for layer in ("protein", "rna") for j in range(3)}
SPLIT = np.array(["train"] * 48 + ["test"] * 12)


def fitted(data, **options):
    ow.tl.teminet(data, "y", split=SPLIT, **QUICK | options)
    return data


@pytest.fixture(scope="module")
def three():
    layers, y = frames(60, classes=("a/1", "b", "NA"), effect=2.5)
    layers["rna"] = layers["rna"].iloc[:1:-1, ::-1]
    data = mudata(layers, y)
    split = pd.Series(SPLIT, y.index)
    ow.tl.ensemble(data, "y", split=split, teminet=quick_teminet(), inner_folds=3)
    ow.tl.stability(data, n_pairs=1)
    return data


def test_the_tables_name_the_markers_and_their_classes(three):
    table = ow.get.biomarkers(three)
    columns = ["layer", "feature", "importance", "stability", "higher_in", "false_discoveries"]
    assert set(table) > set(columns)
    assert dict(table[["feature", "higher_in"]][:6].to_numpy()) == {
        name: ("a/1", "b", "NA")[int(name[-1])] for name in MARKERS
    }
    assert table["false_discoveries"].is_monotonic_increasing
    assert ow.get.layer_shares(three)["share"].sum() == pytest.approx(1)


def test_test_patients_are_explained_by_the_whole_model_and_give_the_importance(three):
    model, test = ow.get.model(three), three[[f"P{i:03}" for i in range(48, 60)]]
    found = attribute(model, model.prepare(Cohort.of(test)))
    expected = pd.Series(np.abs(found.values["rna"]).mean(axis=(0, 2)), found.features["rna"])
    importance = three["rna"].var["ensemble_reliance"]
    np.testing.assert_allclose(importance[expected.index], expected, rtol=1e-4)
    table = ow.get.explanation(three, "ensemble", "P050").set_index(["feature", "class"])
    own = table.loc["rna1", "attribution"][list(model.classes_)]
    at = found.features["rna"].get_loc("rna1")
    np.testing.assert_allclose(own, found.values["rna"][test.obs_names == "P050", at][0], atol=1e-5)
    shown = three["rna"]["P050", "rna1"].layers["ensemble_attribution"]
    assert shown.item() == own[three.obs["ensemble"]["P050"]]
    assert set(ow.get.explanation(three, "ensemble", "P000")["layer"]) == {"protein"}


def test_results_survive_a_file_and_subsetting(three, tmp_path):
    ow.io.write_h5mu(three, tmp_path / "a.h5mu")
    again = ow.read(tmp_path / "a.h5mu")
    for table in (ow.get.biomarkers, ow.get.layer_shares):
        pd.testing.assert_frame_equal(table(again), table(three))
    part = again[["P050", "P010", "P011"], again.var_names != "rna5"].copy()
    expected = ow.get.explanation(three, "ensemble", "P010").query("feature != 'rna5'")
    found = ow.get.explanation(part, "ensemble", "P010")
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))
    assert len(ow.get.biomarkers(part)) == 23
    # The folds are known by ID, so a subset is explained as the whole was.
    few = again[["P011", "P010"]].copy()
    ow.tl.attribute(few)
    before = again["rna"][few["rna"].obs_names].layers["ensemble_attribution"]
    np.testing.assert_allclose(few["rna"].layers["ensemble_attribution"], before, atol=1e-5)


def test_a_training_patient_is_explained_by_the_member_that_never_saw_it():
    data = fitted(cohort(patients=60), group=np.arange(60) // 2)
    own, values = fitted_of(data, "teminet"), data["rna"].to_df()
    left_out = []
    for model, rows in own.folds():
        pipeline = model.fit_.learners[0].members[0].pipelines["rna"]
        others = values[:48].drop(index=own.training.cohort.patients[rows])
        np.testing.assert_allclose(
            pipeline.steps[-1].mean, others[pipeline.feature_names_out].mean()
        )
        left_out += list(rows)
    assert sorted(left_out) == list(range(48))
    assert b"P0" not in data.uns["teminet"]["model"]["json"].tobytes()


@pytest.mark.parametrize("method", ["shared", "integrated_gradients", "f1"])
def test_the_labels_of_test_patients_choose_nothing(method):
    layers, y = frames(60)
    tables = []
    for labels in (y, y.where(SPLIT == "train", y.shift())):
        data = fitted(mudata(layers, labels))
        ow.tl.attribute(data, "teminet", method=method)
        ow.tl.stability(data, "teminet", n_pairs=1)
        tables.append(ow.get.biomarkers(data, "teminet"))
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_the_published_ranking_is_the_fall_in_f1_then_the_rise_in_log_loss(classes):
    layers, y = frames(60, classes=classes)
    data = fitted(mudata(layers, y))
    ow.tl.attribute(data, "teminet", method="f1")
    table = ow.get.biomarkers(data, "teminet").set_index("feature")
    folds = list(fitted_of(data, "teminet").folds())
    f1 = {"pos_label": "b"} if len(classes) == 2 else {"average": "macro"}

    def scores(feature):
        ablated = mudata({n: f.mask((f.columns == feature) & f.notna()) for n, f in layers.items()})
        proba = np.vstack([model.predict_proba(ablated)[rows] for model, rows in folds])
        truth = y.iloc[np.concatenate([rows for _, rows in folds])]
        return f1_score(truth, np.take(classes, proba.argmax(1)), **f1), -log_loss(truth, proba)

    for feature in ("rna0", "protein1", "rna8"):
        found = table.loc[feature, ["importance", "log_loss_rise"]].astype(float)
        np.testing.assert_allclose(found, np.subtract(scores(""), scores(feature)), atol=1e-5)
    keys = list(zip(table["importance"], table["log_loss_rise"], strict=True))
    assert keys == sorted(keys, reverse=True)
    assert table["stability"].isna().all()


def test_one_wide_layer_with_a_repeated_name_and_numbers_as_classes(monkeypatch):
    monkeypatch.setattr(_attribute, "_DENSE_FEATURES", 5)
    layer = cohort(patients=60, effect=3)["rna"]
    layer.obs["y"] = np.arange(60) % 2
    layer.var_names = ["twin", *layer.var_names[1:-1], "twin"]
    with pytest.warns(ow.DataWarning, match="repeats"):
        ow.tl.attribute(fitted(layer), "teminet")
    first, second = layer.var[layer.var_names == "twin"].itertuples()
    assert first.teminet_importance > second.teminet_importance
    assert first.teminet_higher_in == 0
    table = ow.get.explanation(layer, "teminet", "P055")
    pushes = table.loc[table["class"] == 1, "attribution"]
    assert pushes.sum() == pytest.approx(layer.layers["teminet_attribution"][55].sum(), rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"classifier": "logistic", "transductive": True}])
def test_a_psn_gives_markers_and_the_relevance_of_its_network_features(options):
    data = cohort(patients=60, effect=3)
    ow.tl.psn(data, "y", split=SPLIT, inner_folds=2, epochs=10, backend="python", **options)
    ow.tl.attribute(data, "psn")
    assert set(ow.get.biomarkers(data, "psn")["feature"][:3]) <= MARKERS
    relevance = ow.get.network_relevance(data).set_index("feature")["relevance"]
    assert relevance.sum() == pytest.approx(1)
    assert {"degree", "rna:spectral"} <= set(relevance.index)
    assert ":" in relevance.index[0]


def test_refusals(three):
    for call, message in (
        (lambda: ow.tl.attribute(three, "teminet"), "try 'ensemble'"),
        (lambda: ow.tl.attribute(three, method="shap"), "method must be one of"),
        (lambda: ow.tl.stability(three, n_pairs=0), "n_pairs must be"),
        (lambda: ow.tl.panel(three, sizes=[]), "at least one"),
        (lambda: ow.get.explanation(three, "ensemble", "nobody"), "no patient 'nobody'"),
        (lambda: ow.get.panel_curve(three), "run the step that adds it first"),
    ):
        with pytest.raises(ow.InputError, match=message):
            call()


def test_the_commands_write_markers_and_reasons(tmp_path):
    layers, y = frames(60, effect=3)
    folder = write_folder(tmp_path / "in", layers, y, pd.Series(SPLIT, y.index, name="split"))
    quick = ["--set=epochs=5", "--set=inner_folds=2", "--set=learning_rate=0.01", "--jobs=1"]
    run = ["run", folder, "--target=y", "--split=split", "--model=teminet", "--backend=python"]

    def call(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    printed = call(*run, *quick, "--out", tmp_path / "out").stdout
    table = pd.read_csv(tmp_path / "out" / "biomarkers.csv")
    assert set(table["feature"][:3]) <= MARKERS
    stability = table["stability"].groupby(table["feature"].isin(MARKERS)).mean()
    assert stability[True] > 3 * stability[False]
    assert table["feature"][0] in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert table["feature"][0] in printed.partition("Top markers")[2]
    model = tmp_path / "out" / "model.omicweft"
    call("predict", model, folder, "--explain", "-o", tmp_path / "new.csv")
    first = pd.read_csv(tmp_path / "new.csv")["reasons"].str.extract(r"^(?:high|low) \w+:(\w+) ")
    assert first[0].isin(MARKERS).mean() > 0.7
