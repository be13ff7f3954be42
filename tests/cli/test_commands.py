import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, write_folder
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import omicweft as ow
from omicweft.cli import main
from omicweft.learners.teminet import TeminetLearner

SETTINGS = ["epochs=3", "hidden=[8]", "inner_folds=2", "learning_rate=0.01"]
QUICK = ["--model", "teminet", "--backend", "python", "--jobs", "1"]
QUICK += [f"--set={setting}" for setting in SETTINGS]


def call(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def run(data, out, *more):
    return call("run", data, "--target", "y", "--split", "split", "--out", out, *QUICK, *more)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def sheet():
    layers, y = frames()
    y.iloc[-2:] = None
    return layers, y, pd.Series(["train"] * 32 + ["test"] * 16, y.index, name="split")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("cli") / "cohort", *sheet())


@pytest.fixture(scope="module")
def done(data):
    out = data.parent / "out"
    result = run(data, out, "--model", "ridge")
    assert result.exit_code == 0, result.output
    return out, result


def test_run_writes_metrics_that_follow_from_its_predictions(done):
    out, result = done
    table = pd.read_csv(out / "predictions.csv", index_col="sample")
    assert table["role"].tolist() == ["out-of-fold"] * 32 + ["test"] * 14 + ["unlabelled"] * 2
    test, truth = table[32:46], sheet()[1][32:46]
    metrics = pd.read_csv(out / "metrics.csv", index_col=["model", "metric"])
    assert ((metrics["low"] <= metrics["value"]) & (metrics["value"] <= metrics["high"])).all()
    own = metrics.loc["teminet", "value"]
    assert own["accuracy"] == pytest.approx(accuracy_score(truth, test["prediction"]))
    assert own["auc"] == pytest.approx(roc_auc_score(truth == "AD", test["p_AD"]))
    assert own["log_loss"] == pytest.approx(log_loss(truth, test[["p_AD", "p_Control"]]))
    assert f"{metrics.loc[('ridge', 'auc'), 'value']:.3f}" in result.stdout
    assert "Training: 100%" in result.stderr


def test_run_fit_predict_and_the_h5mu_agree(data, done, tmp_path):
    out, _ = done
    expected = pd.read_csv(out / "predictions.csv", index_col="sample")["p_AD"][32:]
    stored = ow.get.predictions(ow.read(out / "results.h5mu"), "teminet").set_index("sample")
    np.testing.assert_allclose(stored["p_AD"][32:], expected)
    call("fit", data, "--target", "y", "--split", "split", *QUICK, "-o", tmp_path / "fitted")
    # New patients come without a sample sheet, and with features in rows.
    new = write_folder(tmp_path / "new", {name: f[32:].T for name, f in sheet()[0].items()})
    for model in (out / "model.omicweft", tmp_path / "fitted"):
        assert call("predict", model, new, "-o", tmp_path / "new.csv").exit_code == 0
        found = pd.read_csv(tmp_path / "new.csv", index_col="sample")["p_AD"]
        pd.testing.assert_series_equal(found, expected, atol=1e-5)


def test_only_the_same_job_or_overwrite_replaces_results(data, tmp_path):
    assert run(data, tmp_path).exit_code == 0
    assert run(data, tmp_path).exit_code == 0
    before = contents(tmp_path)
    refused = run(data, tmp_path, "--seed", 1)
    assert (refused.exit_code, contents(tmp_path)) == (1, before)
    assert "--overwrite" in refused.stderr
    (tmp_path / "notes.txt").write_text("mine")
    rival = ["--target", "y", "--model", "ridge", "--jobs", 1, "--out", tmp_path, "--overwrite"]
    assert call("run", data, *rival).exit_code == 0
    assert not (tmp_path / "model.omicweft").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_other_values_in_the_same_files_are_another_job(done, tmp_path):
    layers, *columns = sheet()
    layers["rna"].iloc[0, 0] += 1
    result = run(write_folder(tmp_path / "cohort", layers, *columns), done[0], "--model", "ridge")
    assert "another job" in result.stderr


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_all_earlier_results(data, done, fault, monkeypatch):
    def fail(*_):
        raise fault

    before = contents(done[0])
    monkeypatch.setattr(ow.io, "write_h5mu", fail)
    assert run(data, done[0], "--seed", 1, "--overwrite").exit_code == 1
    assert contents(done[0]) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "split"], "--target is given 2 times"),
        (["--group", "site"], "no group column 'site'"),
        (["--model", "diablo"], "model must be one of 'ensemble'"),
        (["--model", "teminet"], "given twice"),
        (["--folds", 3], "only one of"),
        (["--set", "epoch=3"], "the setting 'epoch'"),
        (["--set", "epochs=many"], "epochs must be a whole number"),
        (["--set", "network=round"], "network must be one of"),
        (["--transform", "RNA=counts"], "names the layer 'RNA'"),
        (["--transform", "rna=counts"], "does not hold counts"),
    ],
)
def test_bad_input_gets_one_sentence_before_training(
    data, arguments, message, tmp_path, monkeypatch
):
    monkeypatch.delattr(TeminetLearner, "fit_cohort")
    result = run(data, tmp_path / "out", *arguments)
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert message in line
    assert not list(tmp_path.glob("out/*"))


def test_labels_that_differ_in_case_are_settled_by_an_option(tmp_path):
    data = write_folder(tmp_path / "cohort", *frames(classes=("AD", "AD", "ad", "Control")))
    fit = ["fit", data, "--target", "y", *QUICK, "-o", tmp_path / "model"]
    assert "--label-case merge" in call(*fit).stderr
    for how, classes in {"merge": ["AD", "Control"], "keep": ["AD", "Control", "ad"]}.items():
        assert call(*fit, "--label-case", how).exit_code == 0
        assert ow.load(tmp_path / "model").classes_.tolist() == classes


def test_a_patient_of_the_sheet_alone_gets_an_empty_row(tmp_path):
    layers, *columns = sheet()
    data = write_folder(tmp_path / "cohort", {n: f[1:] for n, f in layers.items()}, *columns)
    assert "'P000'" in run(data, tmp_path / "out").stderr
    row = pd.read_csv(tmp_path / "out/predictions.csv", index_col="sample").loc["P000"]
    assert row.dropna().to_dict() == {"role": "no layers"}


def test_no_command_writes_over_its_input(data, done):
    before = contents(data)
    result = call("predict", done[0] / "model.omicweft", data, "-o", data / "rna.csv")
    assert (result.exit_code, contents(data)) == (1, before)


def test_doctor_names_each_part_and_how_to_get_a_missing_one():
    lines = dict(line.split(None, 1) for line in call("doctor").stdout.splitlines() if line)
    assert {"R", "rpy2", "WGCNA", "SNFtool", "GPU"} <= set(lines)
    assert lines["SNFtool"][0].isdigit() or 'install.packages("SNFtool")' in lines["SNFtool"]


def test_importing_loads_neither_torch_nor_r():
    code = "import sys, omicweft.cli; print({'torch', 'rpy2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_predict_replaces_only_its_own_output_unless_told_to(data, done, tmp_path):
    predict = ["predict", done[0] / "model.omicweft", data, "-o", own := tmp_path / "new.csv"]
    assert [call(*predict, *more).exit_code for more in (["--explain"], [])] == [0, 0]
    annotated = pd.read_csv(own).assign(notes="mine").to_csv(index=False).encode("utf-8-sig")
    for content in ((done[0] / "predictions.csv").read_bytes(), annotated, b"\xff\x00"):
        own.write_bytes(content)
        assert "--overwrite" in call(*predict).stderr
        assert own.read_bytes() == content
    assert call(*predict, "--overwrite").exit_code == 0
    assert call(*predict[:-1], data / "rna.csv", "--overwrite").exit_code == 1


def test_fit_replaces_neither_a_users_file_nor_a_runs_model(data, done, tmp_path):
    (mine := tmp_path / "thesis.docx").write_text("mine")
    for output in (mine, done[0] / "model.omicweft"):
        before = output.read_bytes()
        assert "--overwrite" in call("fit", data, "--target", "y", "-o", output).stderr
        assert output.read_bytes() == before


def test_a_layer_named_like_a_result_survives_overwrite(tmp_path):
    layers, *columns = sheet()
    data = write_folder(tmp_path / "cohort", {"biomarkers": layers["rna"]}, *columns)
    before = contents(data)
    assert "'biomarkers.csv'" in run(data, data, "--overwrite").stderr
    assert contents(data) == before


@pytest.mark.parametrize("command", ["run", "validate"])
def test_no_job_replaces_the_results_that_it_reads(data, done, command):
    out, before = done[0], contents(done[0])
    inputs = {
        "run": [out / "results.h5mu", "--target", "y"],
        "validate": [out / "model.omicweft", data],
    }
    assert "The input" in call(command, *inputs[command], "--out", out, "--overwrite").stderr
    assert contents(out) == before


def test_results_in_the_cohorts_folder_are_no_layers_the_next_time(tmp_path):
    data = write_folder(tmp_path / "cohort", *sheet())
    job = [
        "run",
        data,
        "--target",
        "y",
        "--model",
        "ridge",
        "--folds",
        2,
        "--jobs",
        1,
        "--out",
        data,
    ]
    # The second is only let into the folder if it is the same job.
    assert [call(*job).exit_code for _ in range(2)] == [0, 0]
