"""Accuracy and CPU time on a wide suite of public tasks, beside the peers' scores.

python benchmarks/suite.py DATA OUT [--models ensemble psn ridge] [--quick] [--baseline CHECKOUT]

DATA holds a folder for each cohort, tasks.csv and peer_scores.csv. Predictions are kept in OUT, so
an interrupted benchmark resumes; empty it after changing a model. --baseline also runs the default
model of another checkout, such as an earlier release, so only the public API is used here.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pandas as pd
from _suite import TEST_SET_COLUMN, Task
from _suite_picture import draw
from threadpoolctl import threadpool_limits

import omicweft as ow

QUICK = (
    "cll/ighv",
    "cptac_brca/tp53",
    "crc_yachida/diagnosis",
    "infants/age_months",
    "tcga_skcm/os",
    "tcga_stad/lauren",
)
OUR_MODELS = {"ensemble": "Ensemble", "teminet": "TEMINET", "psn": "PSN"}
BASELINE = "baseline"


def make_model(name, seed):
    """One of our models, or a comparator such as ridge."""
    if name in OUR_MODELS:
        model = getattr(ow.models, OUR_MODELS[name])(random_state=seed)
    else:
        model = ow.models.Comparator(method=name, random_state=seed)
    return model.set_params(backend="python") if "backend" in model.get_params() else model


def run(task, name, seed):
    """Every test patient's prediction, with the CPU seconds that its model took to fit."""
    tables = []
    for test_set, training, test in task.splits():
        start = time.process_time()
        model = task.fit(make_model(name, seed), training)
        seconds = time.process_time() - start
        table = task.predictions(model, training, test)
        tables.append(table.assign(test_set=test_set, seconds=seconds))
    return pd.concat(tables)


def file_of(task, method, options):
    return options.out / method / f"seed{options.seed}" / f"{task.name.replace('/', '-')}.csv"


def run_missing(tasks, name, method, options):
    missing = [task for task in tasks if not file_of(task, method, options).exists()]
    if missing:  # keeps imports and compilation out of the first task's time
        make_model(name, 0).fit(ow.datasets.simulate(n_patients=40, n_features=20), "outcome")
    for task in missing:
        print(f"{method}: {task.name}", file=sys.stderr, flush=True)
        path = file_of(task, method, options)
        path.parent.mkdir(parents=True, exist_ok=True)
        run(task, name, options.seed).to_csv(path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)


def scores_of(tasks, methods, options):
    """A row for each task and method, the peers among them."""
    rows = []
    for task in tasks:
        for method in methods:
            path = file_of(task, method, options)
            table = pd.read_csv(path, dtype={"truth": str}, keep_default_na=False, na_values=[""])
            seconds = table.groupby("test_set")["seconds"].first().sum()
            rows.append({"task": task.name, "method": method, "seconds": seconds})
            rows[-1] |= task.score(table)
    ours, peers = pd.DataFrame(rows), pd.read_csv(options.data / "peer_scores.csv")
    peers = peers[peers["task"].isin(ours["task"])]
    peers = peers.assign(peer=~peers["method"].str.startswith("omicweft"))
    return pd.concat([ours.assign(peer=False), peers], ignore_index=True)


def section(title, table):
    print(f"\n## {title}\n\n{table.round(4).to_string()}")


def report(scores):
    ranks = scores.pivot(index="task", columns="method", values="rank_score")
    ours, peers = (
        scores.loc[rows, "method"].unique() for rows in (~scores["peer"], scores["peer"])
    )
    complete = ranks.dropna(axis=1).assign(best_peer=ranks[peers].max(axis=1))
    section("Rank score", complete)
    section("CPU seconds", scores.pivot(index="task", columns="method", values="seconds")[ours])
    by_method = scores[scores["method"].isin(complete.columns)].groupby("method")
    means = by_method[scores.columns.intersection(["rank_score", "log_loss"])].mean()
    means.loc["best_peer", "rank_score"] = complete["best_peer"].mean()
    section(f"Over {len(ranks)} tasks", means.join(by_method["seconds"].sum(min_count=1)))
    behind = pd.DataFrame(
        {
            ours[0]: ranks[ours[0]],
            "best_peer": ranks[peers].idxmax(axis=1),
            "its_score": complete["best_peer"],
            "gap": ranks[ours[0]] - complete["best_peer"],
        }
    )
    section(f"The tasks that {ours[0]} loses", behind[behind["gap"] < 0].sort_values("gap"))


def parse():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--models", nargs="*", default=["ensemble"])
    parser.add_argument("--design", default="within", choices=TEST_SET_COLUMN)
    parser.add_argument("--kinds", nargs="+", default=["classes", "number", "survival"])
    parser.add_argument("--tasks", nargs="+", help="such as cll/ighv")
    parser.add_argument("--quick", dest="tasks", action="store_const", const=QUICK)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--baseline", type=Path, help="the root of another checkout")
    parser.add_argument("--picture", type=Path, help="where to draw time against score")
    parser.add_argument("--as-baseline", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def main():
    options = parse()
    warnings.simplefilter("ignore", ow.DataWarning)
    threadpool_limits(1)  # idle threads spin, which would count as CPU time
    tasks = [
        task
        for task in Task.all_in(options.data)
        if task.kind in options.kinds
        and (task.name in options.tasks if options.tasks else task.design == options.design)
    ]
    if options.as_baseline:
        run_missing(tasks, "ensemble", BASELINE, options)
        return
    for name in options.models:
        run_missing(tasks, name, name, options)
    methods = options.models
    if options.baseline:
        environment = os.environ | {"PYTHONPATH": str(options.baseline / "src")}
        subprocess.run([sys.executable, *sys.argv, "--as-baseline"], env=environment, check=True)
        methods = [*methods, BASELINE]
    report(scores := scores_of(tasks, methods, options))
    if options.picture:
        draw(scores, options.picture)


if __name__ == "__main__":
    main()
