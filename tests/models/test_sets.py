"""Prediction sets for rare classes, and confidence for patients who lack layers."""

import numpy as np
import pytest
from cohorts import from_arrays
from sklearn.metrics import log_loss

import omicweft as ow

pytestmark = pytest.mark.filterwarnings("ignore::omicweft.DataWarning")


def late_fusion():
    return ow.models.Comparator(late_fusion=True)


def draw(rng, state, effects):
    return {
        name: rng.normal(size=(len(state), 6)) + effect * state[:, None]
        for name, effect in effects.items()
    }


@pytest.mark.parametrize(("patients", "effect"), [(100, 0.4), (300, 1.0)])
def test_each_class_is_covered_and_no_set_is_empty(patients, effect):
    rng, covered = np.random.default_rng(0), []
    y, fresh = (1 * (np.arange(size) % 10 == 0) for size in (patients, 1000))
    for _ in range(10):
        model = late_fusion().fit(from_arrays(draw(rng, y, {"a": effect}), y=y), "y")
        sets = model.predict_set(from_arrays(draw(rng, fresh, {"a": effect})))
        assert sets.any(axis=1).all()
        covered.append([sets[fresh == k, k].mean() for k in (0, 1)])
    assert min(np.mean(covered, axis=0)) >= 0.86


@pytest.mark.parametrize("layers", [2, 6])
def test_a_weak_layer_alone_gives_the_confidence_that_it_bears_out(layers):
    rng, effects = (
        np.random.default_rng(1),
        {"weak": 0.15} | dict.fromkeys("abcde"[: layers - 1], 1.5),
    )
    y, fresh = np.arange(200) % 2, np.arange(2000) % 2
    model = late_fusion().fit(from_arrays(draw(rng, y, effects), y=y), "y")
    alone = from_arrays(draw(rng, fresh, {"weak": 0.15}))
    proba, sets = model.predict_proba(alone), model.predict_set(alone)
    assert proba.max(axis=1).mean() == pytest.approx(
        np.mean(proba.argmax(axis=1) == fresh), abs=0.06
    )
    assert log_loss(fresh, proba) < 0.7
    assert min(sets[fresh == k, k].mean() for k in (0, 1)) > 0.83
    assert model.predict_set(from_arrays(draw(rng, fresh, effects))).sum(axis=1).mean() < 1.05


def test_part_of_the_layers_never_claims_more_than_its_patients_bear_out():
    rng, y = np.random.default_rng(3), np.arange(78) % 2
    model = late_fusion().fit(from_arrays(draw(rng, y, {"a": 3, "b": 3}), y=y), "y")
    assert 0.95 < model.predict_proba(from_arrays(draw(rng, y, {"a": 3}))).max() <= 79 / 80


def test_intervals_cover_with_any_one_layer():
    rng, effects = np.random.default_rng(2), {"weak": 0.1, "fair": 0.5, "strong": 2}
    y, fresh = rng.normal(size=300), rng.normal(size=2000)
    model = late_fusion().fit(from_arrays(draw(rng, y, effects), y=y), "y")
    for name, effect in effects.items():
        low, high = model.predict_interval(from_arrays(draw(rng, fresh, {name: effect}))).T
        assert np.mean((low <= fresh) & (fresh <= high)) == pytest.approx(0.9, abs=0.05)
