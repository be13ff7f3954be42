"""How the default fit grows, what a second core buys, and how soon one patient is scored.

python benchmarks/scaling.py [growth] [correlated] [cores] [latency]
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from _timing import seconds, show
from threadpoolctl import threadpool_limits

import omicweft as ow


def fitted(data):
    return ow.models.Ensemble(backend="python").fit(data, "outcome")


def cpu_seconds(data):
    with threadpool_limits(1):  # idle threads spin, which would count as CPU time
        start = time.process_time()
        fitted(data)
        return time.process_time() - start


def correlated():
    """One layer as simulated, and with a factor that all its features share (r of 0.9)."""
    fitted(ow.datasets.simulate(30, 10))
    rows = []
    for shared in (0, 3):
        data = ow.datasets.simulate(200, {"rna": 2000}, random_state=7)
        values = data["rna"].X / data["rna"].X.std(axis=0)
        data["rna"].X = values + shared * np.random.default_rng(7).normal(size=(200, 1))
        taken = min(cpu_seconds(data) for _ in range(3))
        rows.append({"all correlated": shared > 0, "seconds": taken})
    show([row | {"ratio": row["seconds"] / rows[0]["seconds"]} for row in rows])


def growth():
    """Three layers, in one process."""
    fitted(ow.datasets.simulate(30, 10))
    rows = []
    for patients, features in ((400, 2000), (4000, 2000), (400, 20_000)):
        data = ow.datasets.simulate(patients, features, random_state=7)
        taken = cpu_seconds(data)
        rows.append({"patients": patients, "features a layer": features, "seconds": taken})
    show([row | {"ratio": row["seconds"] / rows[0]["seconds"]} for row in rows])


def cores():
    show([*on_cores(300, 500), *on_cores(400, 2000)])


def on_cores(patients, features):
    """The default `run`, held to one core and to two. Linux only."""
    rows, available = [], sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        data = ow.datasets.simulate(patients, features, random_state=7)
        ow.io.write_h5mu(data, f"{folder}/cohort.h5mu")
        for count in (1, 2):
            words = f"run cohort.h5mu --target outcome --backend python --out out{count}".split()
            run = partial(
                subprocess.run,
                [sys.executable, "-m", "omicweft", *words],
                cwd=folder,
                check=True,
                capture_output=True,
                preexec_fn=partial(os.sched_setaffinity, 0, available[:count]),
            )
            rows.append({"cores": count, "seconds": seconds(run, 1, warm_up=False)})
    case = {"patients": patients, "features a layer": features}
    return [case | row | {"speed-up": rows[0]["seconds"] / row["seconds"]} for row in rows]


def latency():
    """Of a loaded model, and of the help."""
    rows = []
    for name, data, target in (
        ("miniacc", ow.datasets.miniacc(), "C1A.C1B"),
        ("3 layers of 5,000", ow.datasets.simulate(100, 5000, random_state=7), "outcome"),
    ):
        model = ow.models.Ensemble(backend="python", n_jobs=-1).fit(data, target)
        complete = ow.get.layer_presence(data).all(axis=1).to_numpy().argmax()
        call = partial(model.predict_table, data[[complete]].copy())
        rows.append({"case": f"one patient of {name}", "ms": 1000 * seconds(call, 21)})
    call = partial(
        subprocess.run, [sys.executable, "-m", "omicweft", "--help"], capture_output=True
    )
    show([*rows, {"case": "omicweft --help", "ms": 1000 * seconds(call)}])


if __name__ == "__main__":
    for part in sys.argv[1:] or ["growth", "correlated", "cores", "latency"]:
        globals()[part]()
