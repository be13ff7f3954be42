import numpy as np
import pandas as pd
import pytest
from cohorts import labels
from sklearn import metrics as sk

from omicweft.evaluation.metrics import measure, point_metrics
from omicweft.tasks.predictions import Predictions

PATIENTS = 40


def predictions(proba, balanced=None):
    decision = proba.argmax(axis=1).astype(float)
    arrays = {
        "proba": proba,
        "decision": decision,
        "balanced_decision": decision if balanced is None else balanced,
        "set": (proba > 0.25).astype(float),
    }
    return Predictions(pd.RangeIndex(len(proba)), np.arange(proba.shape[1]), arrays)


def by_scikit_learn(said, truth, weights, positive):
    labels = np.arange(max(len(said.classes), truth.max() + 1))
    proba = np.pad(said["proba"], ((0, 0), (0, len(labels) - len(said.classes))))
    called, balanced, w = said.codes, said["balanced_decision"], {"sample_weight": weights}
    precision = {k: sk.average_precision_score(truth == k, proba[:, k], **w) for k in set(truth)}
    confidence = proba.max(axis=1)
    gaps = pd.Series(weights * ((called == truth) - confidence)).groupby((confidence * 10) // 1)
    expected = {
        "accuracy": sk.accuracy_score(truth, called, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, called, **w),
        "balanced_accuracy_if_balanced": sk.balanced_accuracy_score(truth, balanced, **w),
        "f1_macro": sk.f1_score(truth, called, average="macro", **w),
        "f1_weighted": sk.f1_score(truth, called, average="weighted", **w),
        "mcc": sk.matthews_corrcoef(truth, called, **w),
        "auc": np.mean([sk.roc_auc_score(truth == k, proba[:, k], **w) for k in set(truth)]),
        "average_precision": precision.get(positive, np.mean(list(precision.values()))),
        "log_loss": sk.log_loss(truth, proba, labels=labels, **w),
        "brier": sk.brier_score_loss(truth, proba, labels=labels, **w),
        "calibration_error": gaps.sum().abs().sum() / weights.sum(),
        "coverage": np.average(proba[np.arange(len(truth)), truth] > 0.25, weights=weights),
        "set_size": np.average((proba > 0.25).sum(axis=1), weights=weights),
    }
    if positive is not None:
        for name, own in (("f1", called), ("f1_if_balanced", balanced)):
            expected[name] = sk.f1_score(truth == positive, own == positive, **w)
    return expected


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("levels", [1, 3, 1000], ids=["constant", "ties", "distinct"])
@pytest.mark.parametrize(
    ("classes", "present", "positive"),
    [
        (2, [0, 1], 0),
        (2, [0, 1], 1),
        (4, [0, 1, 2, 3], None),
        pytest.param(3, [0, 2], None, id="absent"),
        pytest.param(2, [0, 1, 2], 1, id="unseen"),
        pytest.param(3, [1, 2, 3], None, id="absent and unseen"),
    ],
)
def test_every_metric_equals_scikit_learn(classes, present, positive, levels):
    rng = np.random.default_rng(classes)
    votes = 1 + rng.integers(levels, size=(PATIENTS, classes))
    said = predictions(votes / votes.sum(1, keepdims=True), rng.integers(classes, size=PATIENTS))
    truth = rng.choice(present, PATIENTS)
    weights = np.vstack([np.ones(PATIENTS), rng.exponential(size=PATIENTS)])
    found = measure(said, labels(truth), weights, positive)
    for row, own in enumerate(weights):
        ours = {name: values[row] for name, values in found.items()}
        assert ours == pytest.approx(by_scikit_learn(said, truth, own, positive), abs=1e-9)


def test_patients_without_a_prediction_are_left_out():
    said = predictions(np.random.default_rng(0).dirichlet([1, 1], PATIENTS))
    truth = np.arange(PATIENTS + 5) % 2
    padded = said.reindex(pd.RangeIndex(PATIENTS + 5))
    assert point_metrics([padded], labels(truth), 1) == point_metrics(
        [said], labels(truth[:PATIENTS]), 1
    )


@pytest.mark.filterwarnings("error")
def test_one_class_has_no_ranking():
    found = point_metrics([predictions(np.array([[0.8, 0.2], [0.4, 0.6]]))], labels([0, 0]), 1)
    assert np.isnan([found["auc"], found["average_precision"]]).all()
    assert (found["accuracy"], found["mcc"]) == (0.5, 0)


def test_repeats_are_scored_apart_and_then_averaged():
    proba = np.array([[0.9, 0.1], [0.2, 0.8]])
    found = point_metrics([predictions(proba), predictions(1 - proba)], labels([0, 1]), 1)
    assert found["log_loss"] == pytest.approx(-np.log(proba).mean())
