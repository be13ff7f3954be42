"""Survival and regression on public cohorts, and the coverage of intervals in simulation.

python benchmarks/outcomes.py DATA [CASE ...] [--seeds 5] [--jobs N]

Test patients are a cohort's own split or given folds, and else five stratified folds.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import show
from cohorts import design_of
from sklearn.base import clone

import omicweft as ow
from omicweft.evaluation.evaluate import evaluate
from omicweft.evaluation.metrics import KEY_METRICS
from omicweft.models.registry import resolve_all
from omicweft.tasks.target import Target

CASES = {
    "neuroblastoma": Target(
        "death_from_disease",
        "os_days",
        covariates=["age_at_diagnosis", "inss_stage", "mycn_status"],
    ),
    "brca": Target("dead", "os_days", covariates=["age"]),
    "miniacc": Target(
        "vital_status", "os_days", covariates=["years_to_birth", "gender", "pathologic_stage"]
    ),
    "brca-age": Target("age"),
}
MODELS = ("ensemble", "teminet", "psn", "ridge", "lasso", "xgboost")


def cohort(folder, case):
    name = case.partition("-")[0]
    data = ow.datasets.miniacc() if name == "miniacc" else ow.read(folder / name)
    if case == "brca":
        data = data[~(data.obs["os_days"] < 0).fillna(False).to_numpy(bool)].copy()
    return data


def score(case, options):
    """Every model on the omics alone; then the covariates alone, and the ensemble on both."""
    data, target, rows = cohort(options.data, case), CASES[case], []
    for seed in range(options.seeds):
        models = resolve_all(options.models, random_state=seed, use_covariates=False)
        if target.covariates:
            both = clone(models["ensemble"]).set_params(use_covariates=True)
            clinical = ow.models.Clinical(random_state=seed)
            models = {"ensemble + clinical": both, "clinical": clinical} | models
        design = design_of(data, target, seed)
        result = evaluate(design, models, n_jobs=options.jobs, progress=True)
        rows += [result.metrics]
        if seed == 0:
            print(f"\n## {case}: {design}\n{result.verdict}")
    wanted = [*KEY_METRICS[design.training.outcome.task].shown, "coverage"]
    table = pd.concat(rows).groupby(["model", "metric"], sort=False).mean()
    shown = table["value"].unstack().reindex(list(models)).filter(wanted)
    print(shown.join(table.xs(wanted[0], level="metric")[["low", "high"]]).round(3), flush=True)


def coverage(options, cohorts=20, fresh=1000):
    """Of the ensemble's 90% intervals; a fifth of the layers are missing."""
    rows = []
    for patients in (50, 150):
        covered = []
        for seed in range(cohorts):
            data = ow.datasets.simulate(
                patients + fresh, 40, task="regression", missing_layers=0.2, random_state=seed
            )
            model = ow.models.Ensemble(backend="python", n_jobs=options.jobs)
            low, high = model.fit(data[:patients], "outcome").predict_interval(data[patients:]).T
            covered.append(data.obs["outcome"][patients:].between(low, high).mean())
        rows.append({"patients": patients, "mean": np.mean(covered), "sd": np.std(covered)})
    show(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=[*CASES, "coverage"])
    parser.add_argument("--models", nargs="+", default=MODELS, help="the ensemble among them")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    pd.set_option("display.width", 140, "display.max_columns", 10)
    for case in options.cases:
        score(case, options) if case in CASES else globals()[case](options)
