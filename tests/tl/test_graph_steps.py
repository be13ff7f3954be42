"""tl.centrality and tl.modules."""

import mudata
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import omicweft as ow
from omicweft.errors import InputError
from omicweft.graphs.centrality import COLUMNS, centralities

STEPS = ["centrality", "modules"]
GROUP = pd.Series(np.arange(45) % 3, [f"p{i}" for i in range(45)])


def graph_of(patients, seed):
    group = GROUP[patients].to_numpy()
    noise = np.random.default_rng(seed).random((len(group), len(group)))
    upper = np.triu(noise * np.where(group == group[:, None], 1, 0.1), 1)
    return upper + upper.T


@pytest.fixture
def mdata():
    layers = {}
    for name, patients in {"rna": GROUP.index, "protein": GROUP.index[:5:-1]}.items():
        layers[name] = AnnData(
            np.zeros((len(patients), 1)),
            obs=pd.DataFrame(index=patients),
            var=pd.DataFrame(index=[name]),
            obsp={"psn": graph_of(patients, len(name))},
        )
    mdata = mudata.MuData(layers)
    mdata.obsp["snf"] = sparse.csr_matrix(graph_of(mdata.obs_names, 0))
    return mdata


def holders(mdata, graph):
    return [mdata] if graph == "snf" else list(mdata.mod.values())


@pytest.mark.parametrize("graph", ["snf", "psn"])
def test_centrality_is_written_beside_its_graph(mdata, graph):
    assert ow.tl.centrality(mdata, graph=graph) is None
    for holder in holders(mdata, graph):
        table = holder.obsm["centrality"]
        assert list(table.columns) == list(COLUMNS)
        assert table.index.equals(holder.obs_names)
        assert_array_equal(table, centralities(holder.obsp[graph]).values)
        assert holder.uns["centrality"]["params"]["graph"] == graph
        assert list(holder.uns["centrality"]["approximate"]) == []


@pytest.mark.parametrize("graph", ["snf", "psn"])
@pytest.mark.parametrize("column", ["modules_spectral", "modules_sbm"])
def test_modules_are_written_beside_their_graph(mdata, graph, column):
    assert ow.tl.modules(mdata, graph=graph) is None
    for holder in holders(mdata, graph):
        assert list(holder.obs[column].cat.categories) == ["0", "1", "2"]
        assert adjusted_rand_score(GROUP[holder.obs_names], holder.obs[column]) == 1
        assert holder.uns[column]["params"]["graph"] == graph


def test_settings_on_one_layer(mdata):
    layer = mdata["rna"]
    ow.tl.centrality(layer, columns=iter(COLUMNS[3:5]), exact_up_to=10, key_added="c")
    assert list(layer.obsm["c"].columns) == list(COLUMNS[3:5])
    assert list(layer.uns["c"]["approximate"]) == ["current_flow_betweenness"]
    ow.tl.modules(layer, method="spectral", n_modules=2, key_added="m")
    assert list(layer.obs.columns) == ["m_spectral"]
    assert layer.obs["m_spectral"].nunique() == layer.uns["m_spectral"]["n_modules"] == 2


def test_modules_ignore_the_order_of_patients(mdata):
    forward = ow.tl.modules(mdata["rna"], n_modules=7, copy=True)
    backward = ow.tl.modules(mdata["rna"][::-1], n_modules=7, copy=True)
    pd.testing.assert_frame_equal(forward.obs, backward.obs.iloc[::-1])


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("graph", ["snf", "psn"])
def test_copy_leaves_the_original_alone(mdata, step, graph):
    result = getattr(ow.tl, step)(mdata, graph=graph, copy=True)
    assert all(holder.uns for holder in holders(result, graph))
    for holder in holders(mdata, graph):
        assert not holder.uns
        assert "centrality" not in holder.obsm
        assert holder.obs.columns.empty


def test_results_survive_a_file_and_subsetting(mdata, tmp_path):
    for graph in ("snf", "psn"):
        ow.tl.centrality(mdata, graph=graph, exact_up_to=10 if graph == "snf" else None)
        ow.tl.modules(mdata, graph=graph, random_state=np.random.default_rng(0))
    before = mdata.copy()
    mdata.write_h5mu(tmp_path / "cohort.h5mu")
    patients = ["p30", "p10", "p11"]
    after = mudata.read_h5mu(tmp_path / "cohort.h5mu")[patients].copy()
    for old, new in [(before, after), (before["protein"], after["protein"])]:
        assert_array_equal(
            new.obsm["centrality"].loc[patients], old.obsm["centrality"].loc[patients]
        )
        for column in ("modules_spectral", "modules_sbm"):
            assert new.obs[column].dtype == "category"
            assert list(new.obs.loc[patients, column]) == list(old.obs.loc[patients, column])
        assert new.uns["modules_sbm"]["n_blocks"] == 3
        assert list(new.uns["centrality"]["approximate"]) == list(
            old.uns["centrality"]["approximate"]
        )


@pytest.mark.parametrize("step", STEPS)
def test_a_missing_graph_names_the_call_to_make(mdata, step):
    run = getattr(ow.tl, step)
    del mdata.obsp["snf"], mdata["rna"].obsp["psn"]
    with pytest.raises(InputError, match=r"pp\.snf"):
        run(mdata)
    with pytest.raises(InputError, match=r"'rna'.*pp\.patient_network"):
        run(mdata, graph="psn")
    assert not mdata["protein"].uns
    with pytest.raises(InputError, match="graph='psn'"):
        run(mdata["protein"], graph="snf")
    with pytest.raises(InputError, match="graph must be"):
        run(mdata, graph="knn")


def test_bad_settings_are_refused(mdata):
    with pytest.raises(InputError, match="reserved"):
        ow.tl.centrality(mdata, key_added="rna")
    with pytest.raises(InputError, match="method must be"):
        ow.tl.modules(mdata, method="leiden")
