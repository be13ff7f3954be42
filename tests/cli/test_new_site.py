"""Batches, and a saved model at another site."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, write_folder

import omicweft as ow
from omicweft.cli import main


def call(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model, and another site's patients on a linear scale, with features in rows."""
    folder = tmp_path_factory.mktemp("site")
    model = ow.models.Ensemble(learners=[("ridge", ow.learners.Ridge())], inner_folds=2)
    model.fit(ow.read(write_folder(folder / "home", *frames(80))), "y").save(folder / "model")
    layers, y = frames(60, seed=1)
    layers = {name: (2 ** (frame + 8)).T for name, frame in layers.items()}
    write_folder(folder / "unlabelled", layers)
    write_folder(folder / "labelled", layers, y)
    return folder


def test_adapt_then_predict_is_predict_adapt_and_validate(folder, tmp_path):
    model, new = folder / "model", folder / "unlabelled"
    call("adapt", model, new, "-o", tmp_path / "local")
    call("predict", tmp_path / "local", new, "-o", tmp_path / "two.csv")
    call(
        "predict", model, new, "--adapt", "--pages", tmp_path / "pages", "-o", tmp_path / "one.csv"
    )
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()
    assert len(list(tmp_path.glob("pages/*.html"))) == 60
    call("validate", model, folder / "labelled", "--out", tmp_path / "out")
    scored = pd.read_csv(tmp_path / "out/predictions.csv", index_col="sample")
    expected = pd.read_csv(tmp_path / "one.csv", index_col="sample")
    complete = expected.loc[expected["layers"] == "protein|rna", "p_AD"]
    assert len(complete) > 55
    pd.testing.assert_series_equal(
        scored.query("model == 'adapted'")["p_AD"][complete.index], complete
    )
    findings = pd.read_csv(tmp_path / "out/checks.csv").query("level == 'serious'")
    assert set(findings["check"]) == {"shift"}


def test_adapt_with_labels_says_what_they_gained_and_keeps_its_input(folder, tmp_path):
    adapt = ["adapt", folder / "model", folder / "labelled", "--target", "y", "-o"]
    assert "Recalibrated" in call(*adapt, tmp_path / "local").stdout
    refused = CliRunner().invoke(main, [*map(str, adapt), str(folder / "model"), "--overwrite"])
    assert "among the inputs" in refused.stderr


def test_a_batch_that_is_the_group_is_left_out_in_turn_and_scored_alone(tmp_path):
    layers, y = frames(180)
    site = pd.Series(list("ABCDEF") * 30, y.index, name="site").sort_values().set_axis(y.index)
    data = write_folder(tmp_path / "cohort", layers, y, site)
    job = "--target y --batch site --group site --model ridge --set inner_folds=2 --stability 0"
    result = call("run", data, *job.split(), "--jobs", 1, "--out", tmp_path / "out")
    assert "each of 6 batches left out in turn" in result.stdout
    levels = pd.read_csv(tmp_path / "out/subgroups.csv").query("metric == 'auc'")
    assert (levels["level"].tolist(), set(levels["patients"])) == (list("ABCDEF"), {30})
    assert levels[["low", "high"]].notna().all(axis=None)


def test_predicting_with_the_default_model_loads_only_what_it_needs(tmp_path):
    layers, y = frames(30)
    data = write_folder(tmp_path / "cohort", layers, y)
    ow.models.Ensemble(inner_folds=2).fit(ow.read(data), "y").save(tmp_path / "model")
    heavy = {"torch", "numba", "matplotlib", "xgboost", "rpy2", "dask", "sklearn.linear_model"}
    code = "import sys; from omicweft.cli import main; main(standalone_mode=False); "
    code += f"print({heavy} & set(sys.modules))"
    command = [sys.executable, "-c", code, "predict", tmp_path / "model", data, "-o", "new.csv"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).endswith("set()\n")


def test_a_fresh_process_opens_a_model_of_another_kind():
    path = Path(__file__).parents[1] / "data/stored/format-1/psn.omicweft"
    code = "import sys, omicweft; print(omicweft.load(sys.argv[1]).name)"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "psn\n"


def test_two_time_columns_entry_and_competing_events_reach_validate(tmp_path):
    for seed, name in enumerate(["home", "new"]):
        layers, y = frames(90, seed=seed)
        rng = np.random.default_rng(seed)
        time = pd.Series(10 + rng.exponential(np.where(y == "AD", 20, 80)), y.index)
        status = pd.Series(rng.choice(3, 90, p=[0.2, 0.6, 0.2]), y.index, name="status")
        ends = time.where(status > 0).rename("died"), time.where(status == 0).rename("seen")
        entry = pd.Series(rng.uniform(0, 9, 90), y.index, name="joined")
        layers = {key: frame.add_prefix(name, axis=0) for key, frame in layers.items()}
        columns = (one.add_prefix(name) for one in (status, *ends, entry))
        write_folder(tmp_path / name, layers, *columns)
    job = "--target status --event 1 --time died --time seen --entry joined --at 60"
    job += " --set inner_folds=2 --jobs 1"
    call("fit", tmp_path / "home", *job.split(), "-o", tmp_path / "model")
    call("validate", tmp_path / "model", tmp_path / "new", "--out", tmp_path / "out")
    scored = pd.read_csv(tmp_path / "out/predictions.csv").query("model == 'frozen'")
    np.testing.assert_allclose(scored[["time", "entry"]], np.c_[time, entry])
    assert scored["competing"].tolist() == (status == 2).tolist()
    groups = pd.read_csv(tmp_path / "out/risk_groups.csv").query("model == 'frozen'")
    assert groups["events"].sum() == (status == 1).sum()
