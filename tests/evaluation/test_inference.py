import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from omicweft.data.cohort import Cohort
from omicweft.evaluation.design import Design, Split
from omicweft.evaluation.evaluate import Evaluation
from omicweft.tasks import Labels
from omicweft.tasks.predictions import Predictions
from omicweft.tasks.study import Study


def evaluation(truth, logits, groups=None, comparators=()):
    """Of given log odds by model, in a test set that is a tenth of the training set."""
    patients = pd.RangeIndex(len(truth))
    scored = Study(Cohort(patients, {}), Labels("y", np.arange(2), np.asarray(truth)), groups)
    training = scored.take(np.tile(patients, 10))
    design = Design(scored.cohort, training, scored, [Split(0, training, patients)], 0, 0)
    held_out = {}
    for name, own in logits.items():
        proba = stats.logistic.cdf(np.outer(own, [-1, 1]))
        called = proba.argmax(axis=1)
        arrays = {"proba": proba, "set": proba > 0.1, "decision": called}
        held_out[name] = [
            Predictions(patients, np.arange(2), arrays | {"balanced_decision": called})
        ]
    return Evaluation(design, held_out, None, 1, set(comparators))


def interval(result, metric):
    return result.metrics.set_index("metric").loc[metric, ["low", "high"]].tolist()


def logits(truth, separation, seed):
    """Calibrated for two classes of equal size."""
    noise = np.random.default_rng(seed).normal(size=len(truth))
    return separation * (separation * (truth - 0.5) + noise)


TRUTH = np.arange(200) % 2


@pytest.mark.parametrize("right", [120, 180, 200])
def test_accuracy_has_about_the_binomial_interval(right):
    result = evaluation(TRUTH, {"a": (TRUTH - 0.5) * np.where(np.arange(200) < right, 1, -1)})
    expected = stats.binomtest(right, 200).proportion_ci(method="wilson")
    assert interval(result, "accuracy") == pytest.approx(list(expected), abs=0.01)


def test_copies_within_a_group_add_no_certainty():
    own = logits(TRUTH, 1, 0)
    once = evaluation(TRUTH, {"a": own})
    thrice = evaluation(TRUTH.repeat(3), {"a": own.repeat(3)}, np.arange(200).repeat(3))
    pd.testing.assert_frame_equal(thrice.metrics, once.metrics)


def test_one_lucky_patient_of_a_rare_class_proves_nothing():
    result = evaluation(np.eye(100, dtype=int)[90], {"a": np.linspace(-3, 0, 100)})
    assert interval(result, "auc")[0] < 0.5
    assert str(result.verdict).startswith("Nothing beats chance")


def test_log_loss_is_compared_as_in_the_corrected_paired_t_test():
    both = {"a": logits(TRUTH, 1, 0), "b": logits(TRUTH, 1.3, 1)}
    losses = [np.logaddexp(0, own * (1 - 2 * TRUTH)) for own in both.values()]
    low, high = stats.ttest_rel(*losses).confidence_interval()
    row = evaluation(TRUTH, both).comparisons.set_index("metric").loc["log_loss"]
    assert row["difference"] == pytest.approx((low + high) / 2)
    assert row["high"] - row["low"] == pytest.approx((high - low) * np.sqrt(1.1), rel=0.1)


def test_a_model_does_not_differ_from_itself():
    table = evaluation(TRUTH, dict.fromkeys("ab", logits(TRUTH, 1, 0))).comparisons
    assert (table["p"] == 1).all()


@pytest.mark.parametrize(
    ("ours", "simple", "words"),
    [
        (0, 0, "Nothing beats chance"),
        (0, 2, "ours does not clearly beat chance, but simple can"),
        (1, 3, "A simpler model does better in log loss: simple"),
        (2, 2, "A simpler model does as well"),
        (3, 1, "clearly lower than that of every simpler model"),
    ],
)
def test_verdict(ours, simple, words):
    both = {"ours": logits(TRUTH, ours, 0), "simple": logits(TRUTH, simple, 1)}
    assert words in str(evaluation(TRUTH, both, comparators=["simple"]).verdict)


def test_levels_hold_in_a_small_simulation():
    validity = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "validity.py"))
    rows = validity["runs"]([(task, "folds") for task in validity["TASKS"]], seeds=3)
    sets, intervals, _, differing = validity["summarise"](rows).values()
    assert sets.mean(axis=1).between(0.85, 0.98).all()
    assert intervals.mean(axis=None) >= 0.9
    assert differing.mean(axis=None) <= 0.1
