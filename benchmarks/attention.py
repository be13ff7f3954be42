"""The attention kernel against PyG's GATConv, at the published sizes and batch 32.

python benchmarks/attention.py DATA    (the folder that holds rosmap/)
"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from _timing import peak_gib, seconds, show

import omicweft as ow
from omicweft import threads
from omicweft.graphs.wgcna import coexpression
from omicweft.nn.graph import Graph
from omicweft.nn.teminet import Architecture, Network
from omicweft.nn.training import Schedule, reproducible, tensor, train

PUBLISHED = Architecture((4, 3), (8, 16), 0.7, (600, 256, 64, 32), 0.3, "trust")


def graph_of(values, power):
    return Graph.of(coexpression(values, power=power, backend="python").graph)


def seconds_a_pass(layers, truth, graphs, use_pyg):
    """One pass over the patients: forward, loss, backward and Adam's update for each batch."""
    generator = torch.Generator().manual_seed(0)
    network = Network(graphs, 2, replace(PUBLISHED, use_pyg=use_pyg), generator)
    present = torch.ones(len(truth), len(layers))

    def loss(rows, epoch):
        return network.loss([x[rows] for x in layers], present[rows], truth[rows], 1, 1)

    steps = 1 if use_pyg else 20
    schedule = Schedule(steps, 32, 1e-3, 1e-5)
    call = partial(train, network, loss, len(truth), schedule, generator)
    # GATConv gets all threads through torch. A fit gives them to the kernel instead, as here.
    with nullcontext() if use_pyg else reproducible():
        return seconds(call, repeats=1 if use_pyg and len(layers) > 1 else 5) / steps


def compare(name, arrays, labels, power, patients):
    graphs = [graph_of(values, power) for values in arrays]
    layers = [tensor(values[:patients]) for values in arrays]
    truth = tensor(np.eye(2)[labels[:patients]])
    ours, theirs = (seconds_a_pass(layers, truth, graphs, use_pyg) for use_pyg in (False, True))
    return {
        "case": name,
        "edges": sum(len(graph.indices) for graph in graphs),
        "kernel ms": 1000 * ours,
        "GATConv ms": 1000 * theirs,
        "ratio": theirs / ours,
    }


def train_wide():
    data = ow.datasets.simulate(n_patients=250, n_features=2000)
    model = ow.models.TEMINET.published(epochs=1, power=4, n_features=2000, backend="python")
    model.fit(data, "outcome")


if __name__ == "__main__":
    rosmap = ow.read(Path(sys.argv[1]) / "rosmap")
    rosmap = rosmap[rosmap.obs["split"] == "train"]
    labels = pd.factorize(rosmap.obs["diagnosis"])[0]
    arrays = {name: np.array(layer.X, float) for name, layer in rosmap.mod.items()}
    torch.set_num_threads(threads.count())
    print(f"{torch.get_num_threads()} threads for both")
    show(
        [
            compare("step, mRNA, β = 6", [arrays["mrna"]], labels, 6, 32),
            compare("step, mRNA, β = 12", [arrays["mrna"]], labels, 12, 32),
            compare("epoch, 3 layers, β = 6", list(arrays.values()), labels, 6, len(labels)),
        ]
    )
    print(f"A fit with 2,000 features in each of 3 layers peaks at {peak_gib(train_wide):.2f} GiB")
