import os
import subprocess
import sys
import warnings
from pathlib import Path

import mudata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

import omicweft as ow
from omicweft import pp
from omicweft.errors import DataWarning, InputError

GOLDEN = Path(__file__).parents[1] / "data" / "snftool"


def layer(name, values, rows):
    features = [f"{name}{i}" for i in range(values.shape[1])]
    frame = pd.DataFrame(values[rows], [f"p{i}" for i in rows], features)
    return AnnData(frame).copy()  # pandas 3 lends its values read-only


def groups_of(data):
    return np.array([int(name[1:]) % 3 for name in data.obs_names])


@pytest.fixture
def mdata():
    """Three groups of patients, in shuffled layers that each lack some of them."""
    rng = np.random.default_rng(0)
    mods = {}
    for name, rows in {"rna": range(50), "protein": range(10, 60)}.items():
        values = 2 * rng.normal(size=(3, 24))[np.arange(60) % 3] + rng.normal(size=(60, 24))
        mods[name] = layer(name, values, rng.permutation(rows))
    return MuData(mods)


def signed(values, power, threshold):
    weights = ((1 + np.corrcoef(values.T)) / 2) ** power - np.eye(values.shape[1])
    return np.where(weights > threshold, weights, 0)


def test_coexpression_binds_settings_by_name(mdata):
    pp.coexpression(mdata, power={"rna": 4}, threshold={"protein": 0.2}, backend="python")
    rna, protein = mdata["rna"], mdata["protein"]
    chosen = protein.uns["coexpression"]["power"]
    np.testing.assert_allclose(rna.varp["coexpression"].toarray(), signed(rna.X, 4, 0.08))
    expected = signed(protein.X, chosen, 0.2)
    np.testing.assert_allclose(protein.varp["coexpression"].toarray(), expected)
    assert rna.uns["coexpression"]["rule"] == "given"
    assert chosen in protein.uns["coexpression"]["fit_table"]["power"].tolist()


def test_coexpression_of_an_untidy_sparse_view(mdata):
    values = mdata["rna"].X.copy()
    values[0, 1], values[:, 2], values[:, 3] = np.nan, 7, np.nan
    adata = mdata["rna"].copy()
    adata.layers["raw"] = sparse.csr_matrix(values)
    adata.var["use"] = np.arange(24) != 4
    view = adata[:30]
    settings = {"layer": "raw", "mask_var": "use", "key_added": "net", "backend": "python"}
    found = pp.coexpression(view, power=2, copy=True, **settings).varp["net"].toarray()

    values[0, 1] = values[1:30, 1].mean()
    used = np.r_[0, 1, 5:24]
    np.testing.assert_allclose(found[np.ix_(used, used)], signed(values[:30, used], 2, 0.08))
    assert not found[2:5].any()
    assert view.is_view
    assert not adata.varp


@pytest.mark.parametrize("step", [pp.coexpression, pp.patient_network])
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"power": {"rma": 6}}, "'rma'"),
        ({"power": {"rna": -1}}, "positive"),
        ({"mask_var": "picked"}, "picked"),
        ({"layer": "raw"}, "raw"),
    ],
)
def test_refusal_writes_nothing(mdata, step, setting, message):
    with pytest.raises(InputError, match=message):
        step(mdata, backend="python", **setting)
    assert not any(mod.uns or mod.obsp or mod.varp for mod in mdata.mod.values())


@pytest.mark.needs_wgcna
@pytest.mark.parametrize("step", [pp.coexpression, pp.patient_network])
def test_r_runs_only_when_it_is_asked_for(mdata, step):
    step(mdata, key_added="auto")
    assert mdata["rna"].uns["auto"]["backend"] == "python"
    step(mdata, key_added="net", backend="r")
    assert mdata["rna"].uns["net"]["backend"] == "r"


def test_fusion_joins_layers_by_id():
    rng = np.random.default_rng(0)
    tables = {name: np.loadtxt(GOLDEN / f"layer_{name}.csv", delimiter=",") for name in "cab"}
    data = MuData({name: layer(name, x, rng.permutation(48)) for name, x in tables.items()})
    pp.patient_network(data, kernel="affinity", backend="python")
    pp.snf(data, backend="python")
    rows = [int(name[1:]) for name in data.obs_names]
    expected = np.loadtxt(GOLDEN / "fused_abc_k20_t20.csv", delimiter=",")[np.ix_(rows, rows)]
    np.testing.assert_allclose(data.obsp["snf"], expected, rtol=0, atol=1e-10)


def test_patient_without_values_is_left_unlinked(mdata):
    mdata["rna"].X[mdata["rna"].obs_names.isin(["p0", "p20"])] = np.nan
    with pytest.warns(DataWarning, match="no values"):
        pp.patient_network(mdata, backend="python")
    with pytest.warns(DataWarning, match="'p0'"):
        pp.snf(mdata, backend="python")
    for key in ("snf", "snf_connectivities"):
        degree = np.ravel(mdata.obsp[key].sum(axis=1))
        np.testing.assert_array_equal(degree > 0, mdata.obs_names != "p0")


def test_one_small_layer_is_only_normalised(mdata):
    adata = mdata["rna"][:5, :3].copy()
    pp.patient_network(adata, kernel="affinity", backend="python")
    pp.snf(adata, backend="python")
    shares = adata.obsp["psn"] / adata.obsp["psn"].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(adata.obsp["snf"], (shares + shares.T) / 4 + np.eye(5) / 2)


def test_fusion_says_what_is_missing(mdata):
    with pytest.raises(InputError, match="patient_network first"):
        pp.snf(mdata, backend="python")
    with pytest.raises(InputError, match="'rma'"):
        pp.snf(mdata, mods=["rma"], backend="python")


def test_results_survive_a_file_and_subsetting(mdata, tmp_path):
    for step in (pp.coexpression, pp.patient_network, pp.snf):
        step(mdata, backend="python")
    mdata.write_h5mu(tmp_path / "cohort.h5mu")
    back = mudata.read_h5mu(tmp_path / "cohort.h5mu")
    for key in ("coexpression", "psn"):
        tables = (data["rna"].uns[key]["fit_table"] for data in (back, mdata))
        pd.testing.assert_frame_equal(*tables)
    assert back.uns["snf"]["backend"] == "python"
    np.testing.assert_array_equal(back[5:20].copy().obsp["snf"], mdata.obsp["snf"][5:20, 5:20])
    few = back["rna"][:, :9].varp["coexpression"]
    assert (few != mdata["rna"].varp["coexpression"][:9, :9]).nnz == 0


SCANPY = """
import sys, mudata, scanpy as sc
mdata = mudata.read_h5mu(sys.argv[1])
sc.tl.leiden(mdata, resolution=0.3, neighbors_key="snf", flavor="igraph", n_iterations=2)
sc.tl.umap(mdata, neighbors_key="snf", maxiter=30)
mdata.write_h5mu(sys.argv[1])
"""


def test_scanpy_runs_on_the_fused_network(mdata, tmp_path):
    pp.patient_network(mdata, backend="python")
    pp.snf(mdata, n_neighbors=10, backend="python")
    path = tmp_path / "cohort.h5mu"
    mdata.write_h5mu(path)
    # UMAP takes far longer to compile than to run uncompiled on so few patients.
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", SCANPY, path], env=uncompiled, check=True)
    done = mudata.read_h5mu(path)
    assert adjusted_rand_score(groups_of(done), done.obs["leiden"]) == 1
    assert silhouette_score(done.obsm["X_umap"], groups_of(done)) > 0.7


@pytest.mark.parametrize("step", [ow.pp.coexpression, ow.pp.patient_network])
def test_a_default_power_is_reported(step):
    data = ow.datasets.simulate(12, {"rna": 2}, n_markers=1)
    with pytest.warns(ow.DataWarning, match="No power gave layer 'rna' a scale-free fit, so 12"):
        step(data)
    with warnings.catch_warnings(action="error"):
        step(data, power=12)
