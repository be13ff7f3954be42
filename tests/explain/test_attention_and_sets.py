import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from cohorts import QUICK, frames, mudata
from scipy import stats
from torch_geometric.nn import GATConv

import omicweft as ow
from omicweft.tl._fitted import fitted_of


@pytest.fixture(scope="module")
def data():
    layers, y = frames(features=30, effect=3)
    layers["rna"] = layers["rna"].rename(columns={"rna4": "<b>é&"})
    data = mudata(layers, y)
    ow.tl.teminet(
        data,
        "y",
        split=["train"] * 40 + ["test"] * 8,
        power=6,
        **QUICK | {"epochs": 20, "hidden": (32,)},
    )
    ow.tl.attribute(data, "teminet")
    return data


def through_gatconv(encoder, patient):
    """Each level's attending × attended matrix, averaged over the heads."""
    x = torch.tensor(patient, dtype=torch.float32)[:, None]
    for level in encoder.levels:
        conv = GATConv(level.inputs, level.channels, level.heads, negative_slope=level.slope)
        att_dst, att_src = level.scoring.transpose(1, 2)
        own = {"lin.weight": level.weight, "att_dst": att_dst, "att_src": att_src}
        conv.load_state_dict(own | {"bias": level.bias})
        with torch.no_grad():
            edges = torch.tensor(level.graph.edges)
            x, ((source, target), weights) = conv(x, edges, return_attention_weights=True)
        x, matrix = torch.nn.functional.elu(x), np.zeros((len(x), len(x)))
        matrix[target, source] = weights.mean(dim=1)
        yield matrix


def test_attention_is_gatconvs_on_held_out_patients(data):
    fitted, matrices = fitted_of(data, "teminet"), []
    for model, rows in fitted.folds():
        [member] = model.fit_.learners[0].members
        values = member.pipelines["rna"].transform(
            fitted.training.cohort.take(rows).layers["rna"], None
        )
        matrices += [list(through_gatconv(member.network.encoders[1], own)) for own in values]
    first, second = np.mean(matrices, axis=0)
    order = data["rna"].var_names.argsort()
    for level, expected in ((2, second), (None, (first + second) / 2)):
        ow.tl.attention(data, level=level)
        found = data["rna"].varp["teminet_attention"].toarray()
        np.testing.assert_allclose(found[np.ix_(order, order)], expected, atol=1e-6)
    best = ow.get.attention(data, "teminet", "rna").iloc[0]
    target, source = data["rna"].var_names.get_indexer([best["target"], best["source"]])
    assert found[target, source] == best["weight"] == (found - np.diag(np.diag(found))).max()


def test_the_graph_opens_as_graphml(data, tmp_path):
    ow.tl.attention(data)
    edges = ow.get.attention(data, "teminet", "rna")
    nodes = ow.get.biomarkers(data, "teminet").query("layer == 'rna'")
    ow.io.write_graphml(edges, tmp_path / "a.graphml", nodes=nodes)
    graph = nx.read_graphml(tmp_path / "a.graphml")
    graph = nx.relabel_nodes(graph, nx.get_node_attributes(graph, "name"))
    assert set(graph.edges(data="weight")) == set(edges.itertuples(index=False, name=None))
    assert graph.nodes["<b>é&"]["importance"] == data["rna"].var["teminet_importance"]["<b>é&"]


def test_enrichment_is_against_the_measured_features(data, tmp_path):
    sets = {
        "the markers": ["rna0", "rna1", "rna2", "rna10", "rna11", "unmeasured"],
        "others": [f"rna{j}" for j in range(11, 20)],
        "too small": ["rna0", "rna1"],
    }
    text = "".join(
        f"{name}\ta description\t" + "\t".join(own) + "\r\n" for name, own in sets.items()
    )
    (tmp_path / "a.gmt.gz").write_bytes(gzip.compress(text.encode()))
    ow.tl.enrich(data, tmp_path / "a.gmt.gz", "teminet")
    ow.io.write_h5mu(data, tmp_path / "a.h5mu")
    table = ow.get.enrichment(ow.read(tmp_path / "a.h5mu"), "teminet")
    assert table[["gene_set", "size", "overlap"]].to_numpy().tolist() == [
        ["the markers", 5, 3],
        ["others", 9, 0],
    ]
    p = stats.hypergeom.sf(2, 30, 5, 3)
    np.testing.assert_allclose(table[["p", "q", "matched"]], [[p, 2 * p, 13 / 30], [1, 1, 13 / 30]])

    data["protein"].var["symbol"] = pd.Series({f"protein{j}": f"rna{j // 2}" for j in range(24)})
    ow.tl.enrich(data, sets, "teminet", names="symbol", top=2)
    own = ow.get.enrichment(data, "teminet").query("layer == 'protein'").iloc[0]
    assert own["p"] == pytest.approx(stats.hypergeom.sf(1, 12, 5, 2))


def test_sets_that_match_nothing_are_refused(data, tmp_path):
    with pytest.raises(ow.InputError, match=r"names like 'TP53'.*the layers 'protein"):
        ow.tl.enrich(data, {"p53": ["TP53"]}, "teminet")
    (tmp_path / "a.csv").write_text("set,gene\np53,TP53\n")
    with pytest.raises(ow.InputError, match="holds no gene set"):
        ow.tl.enrich(data, tmp_path / "a.csv", "teminet")
