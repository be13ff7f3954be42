"""Soft-threshold selection against WGCNA's pickSoftThreshold, and memory at 20,000 features.

python benchmarks/wgcna.py DATA/brca
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import peak_gib, seconds, show
from anndata import AnnData

from omicweft import pp
from omicweft.graphs import rbridge
from omicweft.graphs.wgcna import fit_table

PICK = 'function(w, x) data.matrix(w$pickSoftThreshold(x, networkType = "signed")$fitIndices)'


def selection(values):
    row = {"patients": len(values), "features": values.shape[1]}
    row["python_s"] = seconds(lambda: fit_table(values, backend="python"))
    if rbridge.status()["WGCNA"].version:
        tables = []
        row["wgcna_s"] = seconds(
            lambda: tables.append(rbridge.call("WGCNA", PICK, values)), repeats=1, warm_up=False
        )
        row["speed_up"] = row["wgcna_s"] / row["python_s"]
        row["max_difference"] = np.abs(fit_table(values, backend="python") - tables[0]).max(None)
    else:
        print("WGCNA does not load, so there is nothing to compare with.")
    return row


def wide_network(path, n_features):
    """pp.coexpression on noisy copies of the real features, which keep their modules."""
    real = pd.read_csv(path, index_col=0).to_numpy()
    values = real[:, np.arange(n_features) % real.shape[1]]
    values += np.random.default_rng(0).normal(scale=0.3 * values.std(axis=0), size=values.shape)
    pp.coexpression(AnnData(values), backend="python")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a cohort with mrna.csv.gz, patients in rows")
    parser.add_argument("--wide", type=int, default=20_000, help="features in the memory test")
    args = parser.parse_args()
    path = args.folder / "mrna.csv.gz"
    peak = peak_gib(wide_network, path, args.wide)  # first, as nothing may fork once R has started
    show([selection(pd.read_csv(path, index_col=0).to_numpy())])
    show([{"step": "pp.coexpression", "features": args.wide, "peak_gib": peak}])
