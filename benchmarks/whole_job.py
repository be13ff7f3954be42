"""`omicweft run` and a cold `omicweft predict`, side by side with another version's.

python benchmarks/whole_job.py OTHER_CHECKOUT [CASE ...] [--jobs N]

Make the other checkout with `git worktree add ../other 9db0b15`, which is 0.1.0. Each command is a
fresh process with the default settings. CPU time includes the workers; wall time means something
only on an idle machine. Both versions run once on a tiny cohort first, to compile their kernels.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from _timing import show, watched

import omicweft as ow


def large():
    data = ow.datasets.simulate(1000, 2000, random_state=7)
    data.obs["split"] = ["train", "train", "train", "test"] * 250
    return data


CASES = {
    "small": (ow.datasets.miniacc, "--target C1A.C1B"),
    "survival": (ow.datasets.miniacc, "--target vital_status --time os_days"),
    "large": (large, "--target outcome --split split"),
}
PREDICTIONS = 5


def command(checkout, folder, words):
    """The wall time, CPU time and peak memory of a command."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    arguments = [sys.executable, "-m", "omicweft", *words.split()]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    wall, gib = watched(
        lambda: subprocess.run(
            arguments, cwd=folder, env=environment, check=True, capture_output=True
        )
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"wall s": wall, "CPU s": cpu, "GiB": gib}


def compared(name, results):
    row = {"job": name}
    for measure in results["other"]:
        theirs, ours = results["other"][measure], results["this"][measure]
        row |= {f"other {measure}": theirs, f"this {measure}": ours}
        row |= {} if measure == "GiB" else {f"{measure} ratio": theirs / ours}
    return row


def measure(case, checkouts, folder, jobs):
    make, question = CASES[case]
    data = make()
    complete = set.intersection(*(set(layer.obs_names) for layer in data.mod.values()))
    ow.io.write_h5mu(data, folder / f"{case}.h5mu")
    (folder / case).mkdir()
    for name, layer in data.mod.items():
        layer[min(complete)].to_df().to_csv(folder / case / f"{name}.csv", index_label="sample")
    runs, predictions = {}, {version: [] for version in checkouts}
    for version, checkout in checkouts.items():
        words = f"run {case}.h5mu {question} --jobs {jobs} --out {case}-{version}"
        runs[version] = command(checkout, folder, words)
    for _ in range(PREDICTIONS):
        for version, checkout in checkouts.items():
            words = f"predict {case}-{version}/model.omicweft {case} -o {case}-{version}.csv"
            predictions[version].append(command(checkout, folder, words))
    medians = {
        version: {key: statistics.median(one[key] for one in each) for key in each[0]}
        for version, each in predictions.items()
    }
    return [compared(f"run, {case}", runs), compared(f"predict one, {case}", medians)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path)
    parser.add_argument("cases", nargs="*", default=["small", "large"])
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    checkouts = {"other": options.other.resolve(), "this": Path(__file__).resolve().parents[1]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ow.io.write_h5mu(ow.datasets.simulate(40, 20), folder / "tiny.h5mu")
        quick = "--target outcome --folds 2 --set inner_folds=2 --stability 1 --jobs 1"
        for version, checkout in checkouts.items():
            command(checkout, folder, f"run tiny.h5mu {quick} --out tiny-{version}")
        for case in options.cases:
            show(measure(case, checkouts, folder, options.jobs))
