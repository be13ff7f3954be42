import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import frames, mudata, write_folder

import omicweft as ow
from omicweft.cli import main

QUICK = {"models": ["ridge"], "folds": 2, "inner_folds": 2, "stability": 0, "n_jobs": 1}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_python_and_the_command_do_the_same_job(tmp_path, capsys):
    folder, out = write_folder(tmp_path / "cohort", *frames()), tmp_path / "out"
    data = ow.read(folder)
    ow.run(data, "y", out=out, **QUICK)
    printed, written = capsys.readouterr().out, (out / "predictions.csv").read_bytes()
    pd.testing.assert_frame_equal(
        pd.read_csv(out / "metrics.csv"), ow.get.metrics(data), check_dtype=False
    )
    # Without --overwrite, the folder is only taken for the same job.
    options = "--target y --model ridge --folds 2 --set inner_folds=2 --stability 0 --jobs 1"
    result = CliRunner().invoke(main, ["run", str(folder), *options.split(), "--out", str(out)])
    assert (result.stdout, (out / "predictions.csv").read_bytes()) == (printed, written)
    with pytest.raises(ow.InputError, match="another `out`, or pass overwrite=True"):
        ow.run(data, "y", out=out, random_state=1, **QUICK)


def test_a_quiet_run_on_a_copy_leaves_no_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data, model = mudata(*frames()), ow.models.Comparator(method="ridge")
    done = ow.run(data, "y", copy=True, verbose=False, **QUICK | {"models": [model]})
    assert {"evaluation", "ridge"} <= set(done.uns)
    assert (dict(data.uns), model.inner_folds) == ({}, 5)
    assert (list(tmp_path.iterdir()), capsys.readouterr()) == ([], ("", ""))


def test_one_layer_alone_is_written_as_a_cohort(tmp_path):
    layers, y = frames()
    layer = mudata(layers)["rna"]
    layer.obs["y"] = y
    ow.run(layer, "y", out=tmp_path / "out", verbose=False, **QUICK)
    stored = ow.read(tmp_path / "out/results.h5mu")
    pd.testing.assert_frame_equal(*(ow.get.predictions(d, "ridge") for d in (stored, layer)))
