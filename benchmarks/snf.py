"""SNF on three simulated layers against SNFtool, and its time and memory on a large cohort.

python benchmarks/snf.py
"""

import argparse
import time

import numpy as np
from _timing import peak_gib, seconds, show

from omicweft.graphs import rbridge
from omicweft.graphs.patient_network import patient_network
from omicweft.graphs.snf import normalise, snf

K, STEPS = 20, 20


def networks(n_patients):
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=n_patients)
    layers = 0.3 * rng.normal(size=(3, 5, 200))[:, groups] + rng.normal(size=(3, n_patients, 200))
    return [patient_network(x, kernel="affinity", backend="python").weights for x in layers]


def dense_products(layers):
    ps = [normalise(weights) for weights in layers]
    kept = [p * (p >= np.sort(p)[:, [-K]]) for p in ps]
    local = [s / s.sum(axis=1, keepdims=True) for s in kept]
    for _ in range(STEPS):
        ps = [normalise(s @ (sum(ps) - p) @ s.T) for s, p in zip(local, ps, strict=True)]
    return normalise(sum(ps))


def fuse(layers, backend="python"):
    return snf(layers, n_neighbors=K, n_iterations=STEPS, backend=backend).weights


def compare(n_patients):
    layers = networks(n_patients)
    has_snftool = rbridge.status()["SNFtool"].version is not None
    if not has_snftool:
        print("SNFtool does not load, so the baseline is the dense matrix products in NumPy.")
    ours = seconds(lambda: fuse(layers))
    start = time.perf_counter()
    expected = fuse(layers, "r") if has_snftool else dense_products(layers)
    theirs = time.perf_counter() - start
    return {
        "patients": n_patients,
        "baseline": "SNFtool" if has_snftool else "dense products",
        "baseline_s": theirs,
        "python_s": ours,
        "speed_up": theirs / ours,
        "max_difference": np.abs(fuse(layers) - expected).max(),
    }


def whole_job(n_patients):
    fuse(networks(n_patients))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, default=1400)
    parser.add_argument("--large", type=int, default=5000, help="patients in the memory test")
    args = parser.parse_args()
    start = time.perf_counter()
    peak = peak_gib(whole_job, args.large)  # first, as nothing may fork once R has started
    large = {"patients": args.large, "process_s": time.perf_counter() - start, "peak_gib": peak}
    show([compare(args.patients)])
    show([large])
