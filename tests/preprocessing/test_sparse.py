"""A sparse layer is screened as it is, with the result of the same values when dense."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

from omicweft.data import cohort
from omicweft.preprocessing.settings import Preprocessing
from omicweft.tasks import Labels, Numbers, Times

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(RNG.lognormal(0, 2.5, 120), (60, 120)).astype(float)
OUTCOMES = {
    "classes": Labels.of(pd.Series(np.arange(60) % 3)),
    "numbers": Numbers.of(pd.Series(RNG.normal(size=60))),
    "times": Times.of(pd.Series(np.arange(60) % 2), pd.Series(RNG.integers(20, size=60))),
}


def screened(values, outcome, **settings):
    layer = cohort.Cohort.of(AnnData(values)).layers["X"]
    return Preprocessing(**settings).screen(layer, outcome)


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("kind", ["counts", "abundances", "proportions", "binary"])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_scores_equal_those_of_the_dense_layer(monkeypatch, outcome, kind, gaps):
    monkeypatch.setattr(cohort, "BLOCK_VALUES", 500)
    forms = {"abundances": COUNTS * 1.1, "proportions": np.tanh(COUNTS), "binary": COUNTS > 1}
    gap = np.random.default_rng(1).random(COUNTS.shape) < gaps * np.linspace(0, 2, 120)
    values = np.where(gap, np.nan, forms.get(kind, COUNTS))
    (_, expected), (transform, found) = (
        screened(form(values), OUTCOMES[outcome], min_sd=0.31)
        for form in (np.asarray, sparse.csr_matrix)
    )
    assert transform.kind == kind
    assert 10 < np.isnan(expected).sum() < 110
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_screening_makes_nothing_dense(monkeypatch):
    shapes, toarray = [], sparse.csc_array.toarray

    def recorded(self, **options):
        shapes.append(self.shape)
        return toarray(self, **options)

    monkeypatch.setattr(sparse.csc_array, "toarray", recorded)
    _, scores = screened(sparse.csr_matrix(np.log1p(COUNTS)), OUTCOMES["classes"])
    assert np.isfinite(scores).any()
    assert all(60 not in shape for shape in shapes)
