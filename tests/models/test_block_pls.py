from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import omicweft as ow
from omicweft.models._block_pls import block_pls

FOLDER = Path(__file__).parents[1] / "data" / "mixomics"


@pytest.fixture(scope="module")
def cohort():
    """Standardised training layers, their classes, and the new patients' layers."""
    table = pd.read_csv(FOLDER / "cohort.csv")
    train = table["train"].to_numpy()
    layers = [table.filter(regex=rf"^{name}\.").to_numpy() for name in "abc"]
    layers = [(x - x[train].mean(axis=0)) / x[train].std(axis=0) for x in layers]
    return [x[train] for x in layers], table["class"].to_numpy()[train], [x[~train] for x in layers]


def fit(layers, codes, components=2, keep=(None,) * 3, present=None):
    present = np.ones((len(codes), len(layers)), bool) if present is None else present
    return block_pls(layers, present, np.eye(codes.max() + 1)[codes], components, keep, 0.1)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("kind", "keep"), [("dense", [None] * 3), ("sparse", [5, 4, 3])])
def test_equals_mixomics(cohort, kind, keep, classes):
    layers, codes, new = cohort
    table = pd.read_csv(FOLDER / "reference.csv").query(f"case == '{kind}_{classes}'")
    expected = {name: own["value"].to_numpy() for name, own in table.groupby("quantity")}
    blocks = fit(layers, np.minimum(codes, classes - 1), keep=keep)

    loadings, theirs = (
        np.vstack([b.loadings for b in blocks]),
        expected["loadings"].reshape(2, -1).T,
    )
    np.testing.assert_allclose(loadings * np.sign((loadings * theirs).sum(0)), theirs, atol=1e-7)
    each = np.array([b.regression.decision_function(x).T for b, x in zip(blocks, new, strict=True)])
    np.testing.assert_allclose(each.ravel(), expected["predict"], atol=1e-7)
    np.testing.assert_allclose([b.weight for b in blocks], expected["weights"], atol=1e-7)


def test_the_rows_of_an_absent_layer_do_not_count(cohort):
    layers, codes, _ = cohort
    present = np.ones((len(codes), 3), bool)
    present[::3, 0] = False
    spoilt = [np.where(present[:, :1], layers[0], 99), *layers[1:]]
    for a, b in zip(*(fit(x, codes, present=present) for x in (layers, spoilt)), strict=True):
        np.testing.assert_array_equal(a.regression.weights, b.regression.weights)


def test_components_past_the_rank_leave_least_squares(cohort):
    layers, codes, _ = cohort
    narrow = layers[0][:, :2]
    block = fit([narrow, *layers[1:]], codes, components=5)[0]
    expected = np.linalg.lstsq(narrow, np.eye(3)[codes])[0]
    np.testing.assert_allclose(block.regression.weights, expected, atol=1e-9)


def test_equal_features_are_kept_together(cohort):
    layers, codes, _ = cohort
    first, second = np.split(fit([np.tile(layers[0], 2)], codes, keep=[1])[0].loadings, 2)
    np.testing.assert_allclose(first, second)
    assert np.count_nonzero(first, axis=0).tolist() == [1, 1]


def test_keep_binds_by_layer():
    data = ow.datasets.simulate(40, 20)
    model = ow.models.BlockPLSDA(keep={"mrna": 3}, n_components=1).fit(data, "outcome")
    parts = model.fit_.learners[0].members[0].parts
    used = {name: np.count_nonzero(part.scorer.weights[:, 0]) for name, part in parts.items()}
    assert used == {"methylation": 20, "mirna": 20, "mrna": 3}


@pytest.mark.parametrize(
    "setting", [{"keep": 0}, {"keep": {"typo": 3}}, {"design": 2}, {"n_components": 1.5}]
)
def test_refuses_bad_settings(setting):
    with pytest.raises(ow.InputError, match=next(iter(setting))):
        ow.models.BlockPLSDA(**setting).fit(ow.datasets.simulate(20, 5), "outcome")
