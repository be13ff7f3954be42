"""Fits on a real Dask cluster, on loopback."""

import os
import signal
import socket
import time

import numpy as np
import pandas as pd
import pytest
import xgboost
from click.testing import CliRunner
from cohorts import cohort, frames, quick_ensemble, write_folder
from joblib import delayed

import omicweft as ow
from omicweft import parallel
from omicweft.cli import main
from omicweft.parallel import _software
from omicweft.tasks.study import Study

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def run_on(client, tasks):
    with parallel.cluster(client):
        return list(parallel.run_all(tasks, None, "", False))


def test_a_matrix_goes_once_to_each_worker(client):
    def address(study):
        time.sleep(0.05)
        matrix = study.cohort.layers["rna"].matrix
        return os.getpid(), matrix.ctypes.data, matrix.sum()

    client.wait_for_workers(2)
    data = cohort(patients=100, features=1500)
    study = Study.of(data, "y")
    tasks = [delayed(address)(study.take(np.arange(10 + at))) for at in range(12)]
    with parallel.cluster(client):
        # Two batches, as training and stability are.
        found = [own for _ in range(2) for own in parallel.run_all(tasks, None, "", False)]
    assert len(set(found)) == len({worker for worker, *_ in found}) == 2
    assert found[0][2] == pytest.approx(data["rna"].X.sum())


def test_a_refusal_on_a_worker_reaches_the_user(client):
    with pytest.raises(ow.InputError, match="must be one of"):
        run_on(client, [delayed(ow.errors.check_choice)("x", 1, [2])])


def test_the_model_is_the_serial_one_although_a_worker_is_killed(client, monkeypatch):
    data = cohort()
    expected = quick_ensemble().fit(data, "y").predict_proba(data)
    client.wait_for_workers(2)
    before = set(client.run(os.getpid).values())

    def killing(results, *_, **__):
        yield next(results)
        os.kill(min(before), signal.SIGKILL)
        yield from results

    monkeypatch.setattr(parallel, "tqdm", killing)
    with parallel.cluster(client):
        model = quick_ensemble().fit(data, "y")
    np.testing.assert_array_equal(model.predict_proba(data), expected)
    assert min(before) not in client.run(os.getpid).values()


def run(data, out, *more):
    arguments = ["run", data, "--target", "y", "--model", "ridge", "--folds", 2, "--jobs", 1]
    arguments += ["--stability", 1, "--out", out, *more]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_scheduler_option_gives_the_same_files(client, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    data = write_folder(tmp_path / "cohort", *frames())
    run(data, tmp_path / "here")
    with distributed.get_task_stream(client) as stream:
        result = run(data, tmp_path / "there", "--scheduler", client.scheduler.address)
    assert result.exit_code == 0, result.output
    assert len(stream.data) > 10
    for name in ("metrics.csv", "predictions.csv", "biomarkers.csv"):
        pd.testing.assert_frame_equal(
            *(pd.read_csv(tmp_path / o / name) for o in ("here", "there"))
        )


@pytest.mark.filterwarnings("ignore:The cluster has no worker")
def test_the_work_goes_on_when_every_worker_dies(client):
    def slow(values, at):
        time.sleep(0.1)
        return values[at]

    values = np.arange(200_000)
    with parallel.cluster(client):
        results = parallel.run_all([delayed(slow)(values, n) for n in range(12)], None, "", False)
        first = next(results)
        for worker in client.run(os.getpid).values():
            os.kill(worker, signal.SIGKILL)
        assert [first, *results] == list(range(12))


def test_a_scheduler_that_does_not_answer_is_refused(tmp_path):
    data = write_folder(tmp_path / "cohort", *frames())
    with socket.socket() as own, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        own.bind(("127.0.0.1", 0))
        result = run(data, tmp_path / "out", "--scheduler", f"127.0.0.1:{own.getsockname()[1]}")
    assert result.exit_code == 1
    assert "No Dask scheduler answers" in result.stderr


def test_the_copies_of_a_matrix_outlast_dasks_memory_manager(client):
    client.wait_for_workers(2)
    with parallel.cluster(client):
        assert list(parallel.run_all([delayed(np.sum)(np.ones(200_000))], None, "", False))
        assert not client.amm.running()
    assert client.amm.running()


def test_a_worker_with_other_source_is_refused(client, monkeypatch):
    monkeypatch.setattr(_software, "omicweft", lambda: f"{ow.__version__} (source 0123)")
    with pytest.raises(ow.InputError, match=r"install .* \(source 0123\) on the cluster"):
        run_on(client, [delayed(abs)(1)])


def test_the_resume_key_has_the_version_of_xgboost():
    assert f" {xgboost.__version__}" in _software.libraries().partition("xgboost")[2]
