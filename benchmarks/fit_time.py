"""CPU time of the default fit beside that of another checkout, on one split of each suite task.

python benchmarks/fit_time.py DATA CHECKOUT OUT.csv

The two take turns, task by task, so that a change in the machine's load falls on both. One task
of each cohort comes first, and an interrupted benchmark resumes from OUT.csv.
"""

import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from _suite import Task
from threadpoolctl import threadpool_limits

import omicweft as ow


def serve(data):
    """Answer each task's name with the seconds of its fit."""
    warnings.simplefilter("ignore")
    tasks = {task.name: task for task in Task.all_in(data)}
    model = ow.models.Ensemble(backend="python", random_state=11)
    model.fit(ow.datasets.simulate(n_patients=40, n_features=20), "outcome")  # imports, compiles
    threadpool_limits(1)  # idle threads spin, which would count as CPU time
    for name in sys.stdin:
        task = tasks[name.strip()]
        _, training, _ = next(task.splits())
        start = time.process_time()
        task.fit(model, training)
        print(time.process_time() - start, flush=True)


def server(data, checkout):
    return subprocess.Popen(
        [sys.executable, __file__, data],
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(process, task):
    print(task.name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(data, checkout, out):
    table = pd.DataFrame(columns=["ours", "baseline"], dtype=float)
    if out.exists():
        table = pd.read_csv(out, index_col="task")
    tasks = pd.Series([task for task in Task.all_in(data) if task.design == "within"])
    turn = tasks.groupby(tasks.map(lambda task: task.folder)).cumcount()
    with server(data, Path(__file__).parents[1]) as ours, server(data, checkout) as baseline:
        for task in tasks[turn.sort_values(kind="stable").index]:
            if task.name not in table.index:
                table.loc[task.name] = seconds(ours, task), seconds(baseline, task)
                table.to_csv(out, index_label="task")
    table.loc["all"] = table.sum()
    print(table.assign(ratio=table["baseline"] / table["ours"]).round(2).to_string())


if __name__ == "__main__":
    (compare if sys.argv[2:] else serve)(*map(Path, sys.argv[1:]))
