"""A run that is killed, interrupted or out of space loses nothing, and goes on where it was."""

import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner
from cohorts import frames, write_folder
from filelock import FileLock

from omicweft.cli import main
from omicweft.models import inner_cv

TABLES = ("metrics.csv", "predictions.csv", "biomarkers.csv")
KILLED_AT_THE_FIFTH_FIT = """
import itertools, os
from omicweft.models import inner_cv
fit, fits = inner_cv._fit_fold, itertools.count(1)
inner_cv._fit_fold = lambda *task: os.kill(os.getpid(), 9) if next(fits) == 5 else fit(*task)
"""
NO_FILE_OVER_20_KB = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
"""


def arguments(data, out, *more):
    job = ["--target", "y", "--model", "ridge", "--folds", 2, "--set", "inner_folds=2"]
    return list(map(str, ["run", data, *job, "--stability", 1, "--jobs", 1, "--out", out, *more]))


def run(*given):
    return CliRunner().invoke(main, arguments(*given), catch_exceptions=False)


def files(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*") if file.is_file()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("resume") / "cohort", *frames())


@pytest.fixture(scope="module")
def unbroken(data):
    assert "Resuming" not in run(data, data.parent / "unbroken").stdout
    return files(data.parent / "unbroken")


@pytest.mark.parametrize(
    ("fault", "status", "found"),
    [(KILLED_AT_THE_FIFTH_FIT, -signal.SIGKILL, 4), (NO_FILE_OVER_20_KB, 1, 6)],
    ids=["killed", "full"],
)
def test_earlier_results_stay_and_the_run_resumes(data, unbroken, tmp_path, fault, status, found):
    run(data, tmp_path, "--seed", 1)
    earlier = files(tmp_path)
    command = [sys.executable, "-B", "-c", f"{fault}\nfrom omicweft.cli import main; main()"]
    broken = subprocess.run(
        command + arguments(data, tmp_path, "--overwrite"), capture_output=True, text=True
    )
    assert (broken.returncode, files(tmp_path)) == (status, earlier)
    assert "Traceback" not in broken.stderr
    (tmp_path / ".omicweft-left").mkdir()
    assert f"Resuming: {found} of 6 fits" in run(data, tmp_path, "--overwrite").stdout
    assert {file.name for file in tmp_path.iterdir()} == {*unbroken, "figures"}
    assert all(files(tmp_path)[name] == unbroken[name] for name in TABLES)


@pytest.fixture
def interrupted(data, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(inner_cv, "InnerCV", interrupt)
        assert run(data, tmp_path / "out").exit_code == 1
    return tmp_path / "out"


@pytest.mark.parametrize("change", ["nothing", "value", "label", "setting"])
def test_only_the_same_data_and_settings_resume(interrupted, change, tmp_path):
    layers, y = frames()
    layers["rna"].iloc[0, 0] += change == "value"
    y.iloc[0] = y.iloc[int(change == "label")]
    more = ["--transform", "rna=normalised"] * (change == "setting")
    result = run(write_folder(tmp_path / "moved", layers, y), interrupted, *more)
    assert (result.exit_code, "Resuming" in result.stdout) == (0, change == "nothing")


def test_planted_links_are_not_followed(data, tmp_path):
    out, mine = tmp_path / "out", tmp_path / "mine"
    for folder in (out, mine):
        folder.mkdir()
    (mine / "notes").write_text("mine")
    for name, target in {"fits": mine, "left": mine, "lock": mine / "notes"}.items():
        (out / f".omicweft-{name}").symlink_to(target)
    assert run(data, out).exit_code == 0
    assert files(mine) == {"notes": b"mine"}


def test_two_runs_do_not_share_a_folder(data, tmp_path):
    with FileLock(tmp_path / ".omicweft-lock"):
        assert "Another run is writing" in run(data, tmp_path).stderr
