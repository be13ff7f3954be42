"""What users bring, through the command line."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, mudata, write_folder

import omicweft as ow
from omicweft import storage
from omicweft.cli import main

SETTINGS = {"teminet": ["epochs=3", "hidden=[8]"], "psn": ["epochs=5"], "ensemble": []}


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def training(name):
    settings = [f"--set={own}" for own in ["inner_folds=2", *SETTINGS.get(name, [])]]
    return ["--target", "y", "--model", name, "--backend", "python", "--jobs", 1, *settings]


def run(name, data, out, *more):
    return call("run", data, *training(name), "--stability", 0, "--folds", 2, "--out", out, *more)


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def assert_refused(result, *words):
    assert result.exit_code == 1
    *warnings, line = result.stderr.splitlines()
    assert all(warning.startswith("Warning") for warning in warnings)
    assert all(word in line for word in words), line


def on_log_scale(**options):
    layers, y = frames(**options)
    return {name: frame + 8 for name, frame in layers.items()}, y


@pytest.fixture(scope="module", params=SETTINGS)
def model(request, tmp_path_factory):
    data = write_folder(tmp_path_factory.mktemp("cases") / "cohort", *on_log_scale())
    assert call("fit", data, *training(request.param), "-o", data.parent / "model").exit_code == 0
    return data.parent / "model"


@pytest.fixture
def new():
    return on_log_scale(patients=8, seed=1)[0]


@pytest.fixture
def predict(model, tmp_path_factory):
    """The command's result, and the probabilities by patient if it wrote any."""

    def predict(layers):
        data = write_folder(tmp_path_factory.mktemp("new") / "cohort", layers)
        (out := data.parent / "out.csv").write_text("earlier")
        result = call("predict", model, data, "-o", out, "--overwrite")
        if result.exit_code:
            assert out.read_text() == "earlier"
            return result, None
        return result, pd.read_csv(out, index_col="sample")["p_AD"].sort_index()

    return predict


def test_order_company_and_unknown_features_change_nothing(predict, new):
    expected = predict(new)[1]
    mixed = {name: f.assign(unknown=1.5).iloc[::-1, ::-1].T for name, f in new.items()}
    np.testing.assert_allclose(predict(mixed)[1], expected, atol=1e-5)
    alone = predict({name: frame.loc[["P003"]] for name, frame in new.items()})[1]
    np.testing.assert_allclose(alone, expected["P003"], atol=1e-5)


def test_absent_features_are_counted_or_refused(predict, new):
    result, found = predict({**new, "rna": new["rna"].iloc[:, 2:]})
    assert "Warning: Layer 'rna' lacks 2 of" in result.stderr
    assert found.notna().all()
    assert_refused(predict({**new, "rna": new["rna"].add_prefix("ENSG")})[0], "'rna0'", "ENSG")


def test_a_patient_is_predicted_from_the_layers_that_it_has(predict, new):
    protein = predict({"protein": new["protein"]})[1]
    new["rna"].loc["P001"] = 2 ** new["rna"].loc["P001"]
    new["rna"] = new["rna"].drop(["P000", "P002"])
    new["protein"].loc["P002"] = np.nan
    result, found = predict(new)
    np.testing.assert_allclose(found[:2], protein[:2], atol=1e-5)
    assert list(found.index[found.isna()]) == ["P002"]
    assert "training range for patient 'P001'" in result.stderr
    assert "'P002' has none of the model's layers" in result.stderr


def test_counts_for_log_values_are_refused(predict, new):
    assert_refused(predict({**new, "rna": 2 ** new["rna"]})[0], "'rna' is far outside")


def test_a_cut_foreign_or_newer_model_file_is_refused(model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-50])
    (tmp_path / "foreign").write_text("sample,a")
    storage.write(storage.read(model) | {"format": storage.FORMAT + 1}, tmp_path / "newer")
    for name, words in {"cut": "not a whole", "foreign": "not a whole", "newer": "upgrade"}.items():
        data = model.parent / "cohort"
        assert_refused(call("predict", tmp_path / name, data, "-o", tmp_path / "out.csv"), words)


def with_cell(value):
    def change(rna, y):
        rna = rna.astype(object)
        rna.loc["P004", "rna2"] = value
        return rna, y

    return change


REFUSALS = {
    "'X.P000'": lambda rna, y: (rna.add_prefix("X.", axis=0), y),
    "repeats the patient ID 'P000'": lambda rna, y: (rna.rename({"P001": "P000"}), y),
    "infinite value for patient 'P004', feature 'rna2'": with_cell(np.inf),
    "('P004'), column 'rna2', holds '<LOD'": with_cell("<LOD"),
    "'AD' (48)": lambda rna, y: (rna, y.where(y == "AD", "AD")),
    "'rare' (1)": lambda rna, y: (rna, y.where(y.index != "P000", "rare")),
    "48 different values": lambda rna, y: (rna, (y + y.index).rename("y")),
    "'y' is also a feature": lambda rna, y: (rna.assign(y=1.0 * (y == "AD")), y),
    "'AD' (24), 'ad' (24)": lambda rna, y: (rna, y.replace("Control", "ad")),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_unusable_training_data_is_refused_by_run_and_fit(words, tmp_path):
    layers, y = frames()
    layers["rna"], y = REFUSALS[words](layers["rna"], y)
    data = write_folder(tmp_path / "cohort", layers, y)
    for name in SETTINGS:
        assert_refused(run(name, data, tmp_path / "out"), words)
        assert_refused(call("fit", data, *training(name), "-o", tmp_path / "out"), words)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", SETTINGS)
def test_an_untidy_cohort_goes_through_whole(name, tmp_path):
    classes = ("=A/<b>é", "x" * 200)
    layers, y = frames(patients=28, features=5, classes=classes)
    layers["protein"].columns = ["twice", "twice", "=SUM(A1)", "<b>é/1", "g" * 200]
    rna = layers["rna"].mask(np.random.default_rng(0).random((28, 5)) < 0.1)
    layers["rna"] = rna.assign(twice=rna["rna4"], flat=1.0, empty=np.nan, leak=y == classes[0])[
        :3:-1
    ]
    y.iloc[-2:], y.iloc[0] = None, f"{classes[0]} "
    ids = {patient: patient[1:] for patient in y.index}
    site = pd.Series(np.arange(28) // 2, y.index, name="site")
    layers = {layer: frame.rename(ids) for layer, frame in layers.items()}
    data = write_folder(tmp_path / "cohort", layers, y.rename(ids), site.rename(ids))

    result = run(name, data, out := tmp_path / "out", "--group", "site")
    assert result.exit_code == 0, result.output
    assert "28 patients, 24 of them with every layer" in result.stdout
    assert "repeats the feature name 'twice'" in result.stderr
    predictions = table(out / "predictions.csv")
    assert predictions["sample"].tolist() == list(ids.values())
    assert predictions["role"].tolist() == ["out-of-fold"] * 26 + ["unlabelled"] * 2
    assert set(predictions["prediction"]) == {f"'{classes[0]}", classes[1]}
    np.testing.assert_allclose(predictions.filter(regex="^p_").astype(float).sum(axis=1), 1)
    features = table(out / "biomarkers.csv")["feature"].tolist()
    assert {"'=SUM(A1)", "<b>é/1", "g" * 200} <= set(features)
    assert features.count("twice") == 3
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>é" not in page
    leaks = table(out / "checks.csv").query("check == 'leaks' and level != 'ok'")
    assert leaks["finding"].str.contains("'leak'").any()
    assert "'leak'" in result.stdout
    assert ow.load(out / "model.omicweft").classes_.tolist() == list(classes)
    stored = ow.get.biomarkers(ow.read(out / "results.h5mu"), name)
    assert set(layers["protein"]) <= set(stored["feature"])


@pytest.mark.parametrize("name", SETTINGS)
def test_three_features_of_20_patients_in_an_h5mu_with_a_class_called_na(name, tmp_path):
    layers, y = frames(patients=20, features=3, classes=("NA", "None"))
    ow.io.write_h5mu(mudata({"rna": layers["rna"]}, y), tmp_path / "cohort.h5mu")
    assert run(name, tmp_path / "cohort.h5mu", tmp_path / "out").exit_code == 0
    predictions = table(tmp_path / "out/predictions.csv")
    np.testing.assert_allclose(predictions[["p_NA", "p_None"]].astype(float).sum(axis=1), 1)


def test_the_device_reaches_the_models_that_take_it(tmp_path):
    data = write_folder(tmp_path / "cohort", *frames())
    assert_refused(run("teminet", data, tmp_path / "out", "--device", "abacus"), "'abacus'")
    assert run("ridge", data, tmp_path / "out", "--device", "cpu").exit_code == 0
