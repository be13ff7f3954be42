"""Every `pp` and `tl` result survives a file, and subsetting."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, cohort, quick_teminet
from mudata import read_h5mu
from scipy import sparse

import omicweft as ow

SMALL = {"folds": 2, "verbose": False}
STUDY = {"seeds": 1, "split": "split", "verbose": False}
SETS = {"first": ["rna0", "rna1", "rna2"], "rest": ["rna3", "rna4", "rna5"]}
LINEAR = {"classifier": "logistic", "inner_folds": 2, "backend": "python"}
STEPS = {
    "filter_features": {},
    "transform": {},
    "impute": {},
    "scale": {},
    "select_features": {"target": "y"},
    "coexpression": {"backend": "python"},
    "patient_network": {"backend": "python"},
    "snf": {"backend": "python"},
    "centrality": {},
    "modules": {},
    "teminet": {"target": "y", **SMALL, **QUICK},
    "psn": {"target": "y", **SMALL, **LINEAR},
    "ensemble": {"target": "y", "teminet": quick_teminet(), "inner_folds": 2, **SMALL},
    "check": {"target": "y"},
    "evaluate": {"target": "y", "models": ["ridge", "majority"], "permutations": 1, **SMALL},
    "attribute": {"key": "psn"},
    "stability": {"key": "teminet", "n_pairs": 1, "verbose": False},
    "panel": {"key": "teminet", "sizes": [2, 4], **SMALL},
    "attention": {},
    "enrich": {"gene_sets": SETS, "key": "teminet", "min_size": 3},
    "study_components": {"target": "y", "model": quick_teminet(), **STUDY},
    "study_layers": {"target": "y", "model": "ridge", **STUDY},
    "study_masking": {"target": "y", "models": ["ridge"], "shares": [0.5], **STUDY},
}
# The first is slow, and the second needs a model. They store tables through the others' lines.
LEFT_OUT = {"study_psn", "validate"}


@pytest.fixture(scope="module")
def analysed():
    data = cohort(patients=36, features=8)
    data.obs["split"] = ["train"] * 24 + ["test"] * 12
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ow.DataWarning)
        for name, settings in STEPS.items():
            getattr(ow.pp if name in ow.pp.__all__ else ow.tl, name)(data, **settings)
    return data


def assert_same(found, expected, where):
    if isinstance(expected, Mapping):
        assert set(found) == set(expected), where
        for key in expected:
            assert_same(found[key], expected[key], f"{where}/{key}")
    elif isinstance(expected, pd.DataFrame):
        assert list(map(str, found.index)) == list(map(str, expected.index)), where
        for name in expected:
            pd.testing.assert_series_equal(
                *(pd.Series(list(own[name]), name=f"{where}/{name}") for own in (found, expected))
            )
    else:
        dense = [own.toarray() if sparse.issparse(own) else own for own in (found, expected)]
        np.testing.assert_array_equal(*dense, err_msg=where)


def test_every_step_is_covered():
    assert set(STEPS) | LEFT_OUT == {*ow.pp.__all__, *ow.tl.__all__}


@pytest.mark.parametrize("write", [ow.io.write_h5mu, lambda d, path: d.copy().write_h5mu(path)])
def test_results_survive_a_file_and_subsetting(analysed, write, tmp_path):
    write(analysed, tmp_path / "all.h5mu")
    patients = analysed.obs_names[5:30]
    back = read_h5mu(tmp_path / "all.h5mu")[patients].copy()

    rows = slice(5, 30)
    for name, before, after in [
        ("", analysed, back),
        *((name, analysed[name], back[name]) for name in analysed.mod),
    ]:
        assert_same(after.uns, before.uns, f"{name}/uns")
        assert_same(after.obs, before.obs[rows], f"{name}/obs")
        for key in set(before.obsm) - set(analysed.mod):
            assert_same(after.obsm[key], before.obsm[key][rows], f"{name}/obsm/{key}")
        assert_same(after.obsp, {k: v[rows, rows] for k, v in before.obsp.items()}, f"{name}/obsp")
        if name:
            assert_same(after.var, before.var, f"{name}/var")
            assert_same(after.varp, before.varp, f"{name}/varp")
            assert_same(after.layers, {k: v[rows] for k, v in before.layers.items()}, name)

    for table in (ow.get.biomarkers, ow.get.panel, ow.get.enrichment, ow.get.held_out):
        assert_same(table(back, "teminet"), table(analysed, "teminet"), table.__name__)
    for key in ("teminet", "psn", "ensemble"):
        np.testing.assert_allclose(
            ow.get.model(back, key).predict_proba(back),
            ow.get.model(analysed, key).predict_proba(analysed)[rows],
            atol=1e-5,
        )
