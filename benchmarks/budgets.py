"""How long the everyday jobs take, and how much memory all their processes hold at the peak.

python benchmarks/budgets.py DATA [JOB ...]    (the folder that holds rosmap/ and brca/)

The cross-validated run on rosmap is a timing only: its features were chosen on its training split.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from _timing import seconds, show, watched

ROSMAP = "{data}/rosmap --target diagnosis --backend python"
COMMANDS = {
    "demo": "demo --out {out}",
    "fit-rosmap": f"fit {ROSMAP} --split split -o {{out}}/model",
    "run-rosmap": f"run {ROSMAP} --out {{out}}",
    "run-brca": "run {data}/brca --target pam50 --backend python --out {out}",
}


def command(name, data):
    with tempfile.TemporaryDirectory() as out:
        words = [word.format(data=data, out=out) for word in COMMANDS[name].split()]
        # The demo is what a new user runs, so it must compile every kernel.
        environment = os.environ | ({"NUMBA_CACHE_DIR": f"{out}/cache"} if name == "demo" else {})
        run = partial(subprocess.run, env=environment, capture_output=True, check=True)
        taken, gib = watched(lambda: run([sys.executable, "-m", "omicweft", *words]))
    return {"job": name, "seconds": taken, "GiB": gib}


def one_network(name, data):
    import omicweft as ow
    from omicweft.evaluation.design import Design

    training = Design.of(ow.read(data / "rosmap"), "diagnosis", split="split").training
    make = ow.models.TEMINET.published if name == "published-network" else ow.models.TEMINET
    [warm_up], [learner] = (
        make(backend="python", **own).named_learners().values() for own in ({"epochs": 1}, {})
    )
    warm_up.fit_cohort(training, 0)
    return {
        "job": name,
        "seconds": seconds(lambda: learner.fit_cohort(training, 0), 1, warm_up=False),
    }


if __name__ == "__main__":
    folder, *chosen = sys.argv[1:]
    for job in chosen or ["network", "published-network", *COMMANDS]:
        show([(command if job in COMMANDS else one_network)(job, Path(folder))])
