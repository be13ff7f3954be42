from types import SimpleNamespace

import numpy as np
import pytest
from cohorts import cohort, frames, mudata
from scipy.special import softmax

import omicweft as ow
from omicweft.tasks import Labels
from omicweft.tasks.conformal import Conformal
from omicweft.tasks.stacking import Stacking


def labels(codes):
    return Labels("y", np.unique(codes), np.asarray(codes))


def draw(logits, rng):
    return labels((logits + rng.gumbel(size=logits.shape)).argmax(axis=1))


def test_overconfident_and_biased_scores_give_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3)) + np.array([1, 0, -1])
    scores = [(7 * logits + np.array([0, 5, 0]))[:, None]]
    found = Stacking.fit(scores, draw(logits, rng)).apply(scores)
    assert np.abs(found - softmax(logits, axis=1)).max() < 0.03


@pytest.mark.parametrize(("copies", "redundancy"), [(True, 1), (False, 0)])
def test_an_absent_layer_costs_confidence_only_if_it_said_something_new(copies, redundancy):
    rng = np.random.default_rng(1)
    outcome = labels(np.arange(20_000) % 2)
    noise = rng.normal(size=(20_000, 1 if copies else 2, 2)) * np.ones((2, 1))
    scores = np.eye(2)[outcome.codes][:, None] + noise
    assert Stacking.fit([scores], outcome).redundancy == pytest.approx(redundancy, abs=0.06)


def test_perfect_scores_of_a_small_cohort_do_not_claim_certainty():
    outcome = labels(np.arange(20) % 2)
    scores = [50 * np.eye(2)[outcome.codes][:, None]]
    assert 0.9 < Stacking.fit(scores, outcome).apply(scores).max() < 0.99


AS_GIVEN = SimpleNamespace(apply=lambda proba: proba, subsets=None)


def test_the_conformal_floor_is_the_corrected_quantile():
    p = np.arange(1, 30) / 30
    proba, outcome = np.column_stack([p, 1 - p]), Labels("y", np.array([0, 1]), np.zeros(29, int))
    conformal = Conformal.fit(AS_GIVEN, proba, outcome, 0.9, per_class=False)
    np.testing.assert_allclose(conformal.floors, 3 / 30)  # ⌊(29 + 1) × 0.1⌋ = 3
    assert conformal.sets(np.array([[0.1, 0.9], [0.09, 0.91]])).tolist() == [[1, 1], [0, 1]]


def test_per_class_sets_cover_a_rare_class_that_overall_sets_neglect():
    rng = np.random.default_rng(2)
    logits = rng.normal(size=(40_000, 2)) + np.array([3, 0])
    proba, outcome = softmax(logits, axis=1), draw(logits, rng)
    half = np.arange(20_000)
    rare = proba[20_000:][outcome.codes[20_000:] == 1]
    overall, per_class = (
        Conformal.fit(AS_GIVEN, proba[half], outcome.take(half), 0.9, own).sets(rare)[:, 1].mean()
        for own in (False, True)
    )
    assert overall < 0.5
    assert per_class == pytest.approx(0.9, abs=0.03)


def test_too_few_patients_give_every_class_and_the_reason():
    data = cohort(patients=8)
    with pytest.warns(ow.DataWarning, match="90% prediction sets need 9 training patients"):
        model = ow.models.Comparator().fit(data, "y")
    assert model.predict_set(data).all()


def test_the_balanced_decision_divides_by_the_shares_and_leaves_probabilities_alone():
    data = mudata(*frames(patients=80, classes="abbb", effect=0.7))
    plain, balanced = (
        ow.models.Comparator(decision=own).fit(data, "y") for own in ("probable", "balanced")
    )
    proba = plain.predict_proba(data)
    np.testing.assert_array_equal(balanced.predict_proba(data), proba)
    np.testing.assert_array_equal(plain.predict(data) == "a", proba[:, 0] > 0.5)
    np.testing.assert_array_equal(balanced.predict(data) == "a", proba[:, 0] > 0.25)
