"""Do the checks cry wolf, and what do they cost?

python benchmarks/checks.py clean            findings in simulated cohorts that have no fault
python benchmarks/checks.py real SUITE       the findings in each task of the suite
python benchmarks/checks.py cost             their CPU time, beside that of a default run
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _suite import Task

import omicweft as ow
from omicweft import checks
from omicweft.tasks.study import Study

TASKS = ("classification", "regression", "survival")
SCALES = (
    lambda x, rng: x,
    lambda x, rng: np.exp(10 + x),
    lambda x, rng: rng.poisson(np.exp(rng.normal(2, 2, x.shape[1]) + x)) * 1.0,
    lambda x, rng: 1.0 * (x > 1.2),
)
SHAPES = {
    "200 × 3 × 1,000": (200, dict.fromkeys("abc", 1000)),
    "5,000 × 2 × 1,000": (5000, dict.fromkeys("ab", 1000)),
    "150 × 450,000": (150, {"a": 450_000}),
}


def with_sheet(data, rng):
    """Columns that show in the omics, and that have nothing to do with the outcome."""
    size = data.n_obs
    data.obs["plate"] = rng.integers(rng.integers(2, 12), size=size)
    data.obs["age"], data.obs["sex"] = rng.normal(60, 10, size), rng.choice(["F", "M"], size)
    data.obs["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        rng.integers(900, size=size), "D"
    )
    for layer in data.mod.values():
        plates = data.obs.loc[layer.obs_names, "plate"]
        layer.X += rng.normal(0, 0.5, (12, layer.n_vars))[plates]
    return data


def clean(options):
    """Cohorts of many sizes and kinds of value, with gaps and absent layers at random."""
    found = []
    for seed in range(options.seeds):
        rng, task = np.random.default_rng(seed), TASKS[seed % 3]
        data = ow.datasets.simulate(
            int(np.exp(rng.uniform(np.log(40), np.log(500)))),
            {name: int(np.exp(rng.uniform(2, 7))) for name in "abc"[: rng.integers(1, 4)]},
            task=task,
            n_classes=int(rng.integers(2, 4)),
            effect=rng.choice([0, 0.5, 1, 1.5]),
            correlation=rng.choice([0, 0.5, 0.8]),
            missing_layers=rng.choice([0, 0.2]),
            random_state=rng,
        )
        for layer in with_sheet(data, rng).mod.values():
            values = SCALES[rng.integers(len(SCALES))](layer.X, rng)
            layer.X = np.where(rng.random(values.shape) < rng.choice([0, 0.1]), np.nan, values)
        ow.tl.check(data, "outcome", time="time" if task == "survival" else None)
        found.append(ow.get.checks(data).assign(seed=seed))
    found = pd.concat(found)
    shares = found.groupby(["check", "level"])["seed"].nunique().unstack() / options.seeds
    print(shares.drop(columns="ok").fillna(0).to_string())
    serious = found.query("level == 'serious'")
    print(f"\n{serious['seed'].nunique()} of {options.seeds} cohorts have a serious finding:")
    print("\n".join(f"{row.seed}: {row.finding}" for row in serious.itertuples()))


def real(options):
    for task in Task.all_in(options.suite):
        data, kind = ow.read(task.folder), "regression" if task.kind == "number" else "auto"
        ow.tl.check(data, task.target, time=task.time, task=kind, group=task.group)
        for row in ow.get.checks(data).query("level != 'ok'").itertuples():
            print(f"{task.name}: {row.level}: {row.finding}")


def cost(options):
    """A run is six fits and more, so the large shapes are set against one fit."""
    for name, (patients, features) in SHAPES.items():
        data = with_sheet(ow.datasets.simulate(patients, features), np.random.default_rng(0))
        training = Study.of(data, "outcome").training()
        start = time.process_time()
        checks.run_checks(checks.with_replicates_grouped(training))
        checked = time.process_time()
        if small := patients * sum(features.values()) < 1e6:
            ow.run(data, "outcome", n_jobs=1, verbose=False)
        else:
            ow.models.Ensemble(n_jobs=1).fit(data, "outcome")
        alone, whole = checked - start, time.process_time() - checked
        job = "a run" if small else "one fit"
        print(f"{name}: {alone:.2f} s, {alone / whole:.1%} of {job} ({whole:.1f} s)", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=["clean", "real", "cost"])
    parser.add_argument("suite", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=300)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ow.DataWarning)
    globals()[options.study](options)
