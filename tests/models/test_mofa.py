import sys
import warnings

import numpy as np
import pytest
from cohorts import cohort

import omicweft as ow
from omicweft.models._mofa import Projection, run_mofa
from omicweft.preprocessing.pipeline import Inputs


def test_projecting_training_patients_gives_mofas_own_factors():
    rng = np.random.default_rng(0)
    factors, present = rng.normal(size=(60, 2)), np.ones((60, 2), bool)
    present[:10, 0] = present[10:20, 1] = False
    layers = [factors @ rng.normal(size=(2, 25)) + rng.normal(size=(60, 25)) + 3 for _ in "ab"]
    inputs = Inputs([x * has[:, None] for x, has in zip(layers, present.T, strict=True)], present)
    nodes = run_mofa(inputs, 2, 200, 0)
    projected = Projection.of(nodes, inputs).apply(inputs)
    np.testing.assert_allclose(projected, nodes["Z"].getExpectation(), atol=0.01)


def test_is_silent_repeatable_and_leaves_the_process_alone(capfd):
    data = cohort()
    np.random.seed(5)  # noqa: NPY002
    filters = list(warnings.filters)
    first, second = (ow.models.MOFA(n_factors=3, inner_folds=2).fit(data, "y") for _ in "12")
    assert np.random.random() == np.random.RandomState(5).random()  # noqa: NPY002
    assert warnings.filters == filters
    assert capfd.readouterr() == ("", "")
    np.testing.assert_array_equal(first.predict_proba(data), second.predict_proba(data))
    np.testing.assert_allclose(first.predict_proba(data[:1]), first.predict_proba(data)[:1])


def test_names_the_extra_before_any_training(monkeypatch):
    monkeypatch.setitem(sys.modules, "mofapy2", None)
    monkeypatch.setattr("omicweft.models.training.cross_fit", None)
    with pytest.raises(ow.InputError, match="pip install mofapy2"):
        ow.tl.evaluate(cohort(), "y", ["ridge", "mofa"])
