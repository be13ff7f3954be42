"""Survival, numbers and covariates through the commands."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import write_folder

import omicweft as ow
from omicweft.cli import main

QUICK = ["--set", "epochs=4", "--set", "inner_folds=2", "--backend", "python", "--jobs", "1"]
SURVIVAL = ["--target", "status", "--time", "time", "--event", "relapse", "--at", "0.5"]


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    data = ow.datasets.simulate(120, {"rna": 12}, task="survival", n_markers=5, effect=1.5)
    sheet = data.obs.assign(
        status=np.where(data.obs["outcome"], "relapse", "well"),
        stage=np.where(data.obs["time"] < 0.3, "=late", "early"),
        size=data["rna"].X[:, data["rna"].var["marker"]][:, 0] + np.arange(120) % 3,
        split=["train", "train", "test"] * 40,
    )
    return write_folder(tmp_path_factory.mktemp("in") / "data", {"rna": data["rna"].to_df()}, sheet)


@pytest.mark.parametrize(
    ("target", "task", "metric", "columns"),
    [
        (SURVIVAL, "survival", "concordance", ["prediction", "risk", "survival_0.5"]),
        (["--target", "size"], "regression", "r2", ["prediction", "low", "high"]),
    ],
)
def test_run_then_predict_with_a_covariate(folder, tmp_path, target, task, metric, columns):
    options = ["--covariate", "stage", "--split", "split", "--model", "teminet", "--stability", 1]
    result = command("run", folder, *target, *options, *QUICK, "--out", tmp_path)
    assert result.exit_code == 0, result.output
    assert f"({task})" in result.stdout
    assert "Covariates: stage (2 levels)" in result.stdout
    scores = pd.read_csv(tmp_path / "metrics.csv").query("metric == @metric").set_index("model")
    assert list(scores.index) == ["teminet", "teminet_omics", "clinical"]
    gains = pd.read_csv(tmp_path / "added_value.csv").set_index(["metric", "inputs"])["value"]
    expected = scores["value"]["teminet"] - scores["value"]["clinical"]
    assert gains[metric, "gain from omics"] == pytest.approx(expected)

    again = tmp_path / "again.csv"
    assert not command(
        "predict", tmp_path / "model.omicweft", folder, "--explain", "-o", again
    ).exit_code
    tested = pd.read_csv(tmp_path / "predictions.csv", index_col="sample").query("role == 'test'")
    again = pd.read_csv(again, index_col="sample").loc[tested.index]
    pd.testing.assert_frame_equal(again[columns], tested[columns])
    assert again["reasons"].str.contains("rna:").all()


def test_fit_takes_the_same_options(folder, tmp_path):
    result = command("fit", folder, *SURVIVAL, "--model", "psn", *QUICK, "-o", tmp_path / "model")
    assert "Target status (survival)" in result.stdout
    assert ow.load(tmp_path / "model").score(ow.read(folder), "status") > 0.6


def test_an_unnamed_event_is_refused_before_training(folder, tmp_path):
    result = command("run", folder, *SURVIVAL[:4], "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "'relapse', 'well'" in result.stderr
    assert not (tmp_path / "out").exists()
