from types import SimpleNamespace

import numpy as np
import pytest
import torch
from cohorts import cohort, quick_teminet

from omicweft.nn import devices


@pytest.mark.parametrize(
    ("gpu_seconds", "chosen"), [(1, "cuda"), (9, "cpu"), (30, "cpu"), (None, "cpu")]
)
def test_auto_takes_a_gpu_only_if_it_is_clearly_faster(monkeypatch, gpu_seconds, chosen):
    spent = []

    def trial(device):
        if device == "cuda" and gpu_seconds is None:
            raise torch.OutOfMemoryError
        spent.append(gpu_seconds if device == "cuda" else 10)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "time", SimpleNamespace(perf_counter=lambda: sum(spent)))
    assert devices.choose_device("auto", trial) == chosen


def test_a_trial_leaves_no_trace_in_the_model(monkeypatch):
    data = cohort()
    expected = quick_teminet().fit(data, "y").predict_proba(data)
    monkeypatch.setattr(
        "omicweft.learners.teminet_training.choose_device", lambda _, trial: trial("cpu") and "cpu"
    )
    found = quick_teminet(device="auto").fit(data, "y").predict_proba(data)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_trained_on_a_gpu_predicts_on_the_cpu():
    data = cohort()
    on_cpu, on_gpu = (quick_teminet(device=device).fit(data, "y") for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_gpu.predict_proba(data), on_cpu.predict_proba(data), atol=0.02)
