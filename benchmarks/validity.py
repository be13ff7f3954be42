"""Do prediction sets, intervals and paired comparisons keep their promises? A simulation.

python benchmarks/validity.py --seeds 150

Each run fits ridge regression to one layer, and for classes also to another that is just as
informative. A metric's true value is that of the model fitted on all training patients, in a large
fresh sample, from fresh centres if there are centres.
"""

import argparse
import warnings
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from omicweft.data.cohort import Cohort, Layer
from omicweft.evaluation.design import Design
from omicweft.evaluation.evaluate import evaluate
from omicweft.evaluation.metrics import point_metrics
from omicweft.models import Comparator, Preprocessing
from omicweft.tasks import Labels, Numbers, Times
from omicweft.tasks.study import Study

FRESH, FRESH_CENTRES, MARKERS, TESTED = 2500, 250, 5, 60
HORIZONS = (0.15, 0.4, 0.9)
MODELS = {
    layer: Comparator(preprocessing=Preprocessing("normalised", use={other: False}), inner_folds=3)
    for layer, other in ("ab", "ba")
}


@dataclass(frozen=True)
class Setting:
    patients: int = 150
    features: int = 10
    effect: float = 0.5
    rare: float = 0.35
    split: bool = False
    repeated: int = 1
    """The samples of each donor, which share their outcome and most of their variance."""
    centres: int = 0
    """They differ in size, in their means, and in the strength of the signal."""


SETTINGS = {
    "split": Setting(split=True),
    "folds": Setting(),
    "noise": Setting(effect=0),
    "wide": Setting(100, 300),
    "donors": Setting(repeated=3),
    "10 centres": Setting(400, effect=0.4, centres=10),
}
TASKS = ("classes", "numbers", "survival")
SCENARIOS = [*product(TASKS, SETTINGS), ("classes", "1 in 10")]
SETTINGS["1 in 10"] = Setting(rare=0.1)


def simulate(rng, task, setting):
    patients, shape = setting.patients, (setting.patients, setting.features)
    groups = donor = np.arange(patients) // setting.repeated
    state, effect = rng.normal(size=patients)[donor], np.full(patients, float(setting.effect))
    if task == "classes":
        codes = (rng.permutation(donor[-1] + 1) < setting.rare * (donor[-1] + 1))[donor] * 1
        if setting.rare > 0.1:  # a rare class is kept at its size, so that it can be folded
            codes = (rng.random(patients) < setting.rare)[donor] * 1
        outcome, state = Labels("y", np.arange(2), codes), 1.4 * (codes - setting.rare)
    elif task == "numbers":
        outcome = Numbers("y", state)
    else:
        death, last_seen = rng.exponential(size=(2, patients))[:, donor]
        death, last_seen = death * np.exp(-state), 1.6 * last_seen
        outcome = Times("y", np.minimum(death, last_seen), death <= last_seen, horizons=HORIZONS)
    if setting.centres:
        sizes = rng.lognormal(0, 0.6, setting.centres)
        groups = rng.choice(setting.centres, patients, p=sizes / sizes.sum())
        effect *= 1 + 0.35 * rng.normal(size=setting.centres)[groups]
    features, layers = pd.Index([f"{i:03}" for i in range(shape[1])], dtype=object), {}
    for name in MODELS:
        values = np.sqrt(0.7) * rng.normal(size=shape)[donor] + np.sqrt(0.3) * rng.normal(
            size=shape
        )
        if setting.centres:
            values += 0.4 * rng.normal(size=(setting.centres, shape[1]))[groups]
        values[:, :MARKERS] += (effect * state)[:, None]
        layers[name] = Layer(name, values, features, np.arange(shape[1]), np.arange(patients))
    cohort = Cohort(pd.Index(map(str, range(patients)), dtype=object), layers)
    return Study(cohort, outcome, groups if setting.centres or setting.repeated > 1 else None)


def run(task, name, seed):
    """One cohort's intervals with the true values, its comparisons, and its sets' true coverage."""
    rng, setting = np.random.default_rng([seed, SCENARIOS.index((task, name))]), SETTINGS[name]
    study = simulate(rng, task, setting)
    centres = FRESH_CENTRES if setting.centres else 0
    fresh = simulate(rng, task, replace(setting, patients=FRESH, repeated=1, centres=centres))
    if setting.split:
        test, train = np.split(np.arange(len(study)), [TESTED])
        design = Design.held_out(study.take(train), study, test, seed)
    else:
        design = Design.in_folds(study.cohort, study, 5, 1, seed)
    compared = task == "classes" and name in ("split", "folds", "noise", "10 centres")
    with warnings.catch_warnings(action="ignore"):
        result = evaluate(design, MODELS if compared else {"a": MODELS["a"]}, final=True)
    said = result.final_model.assess(fresh.cohort)
    true = point_metrics([said], fresh.outcome, result.positive)
    intervals = result.metrics.query("model == 'a' and not metric.str.startswith('auc_at')")
    sets = {"intervals of a number": true["coverage"]} if task == "numbers" else {}
    if task == "classes":
        kinds = zip(("common class", "rare class"), fresh.outcome.kinds, said["set"].T, strict=True)
        sets = {kind: held[patients].mean() for kind, patients, held in kinds}
    parts = {
        "intervals": intervals.assign(true=intervals["metric"].map(true)),
        "comparisons": result.comparisons,
        "sets": pd.DataFrame({"metric": list(sets), "value": list(sets.values())}),
    }
    tables = (table.assign(part=part) for part, table in parts.items() if len(table))
    return pd.concat(tables).assign(task=task, setting=name)


def runs(scenarios, seeds, n_jobs=None):
    tasks = (delayed(run)(*scenario, seed) for seed in range(seeds) for scenario in scenarios)
    return pd.concat(Parallel(n_jobs)(tasks), ignore_index=True)


def summarise(rows):
    """Four tables of metric × setting."""

    def table(values, statistic="mean"):
        keys = [rows["task"], rows["metric"], rows["setting"]]
        return values.groupby(keys).agg(statistic).unstack()

    sets, intervals, comparisons = (
        rows[rows["part"] == part] for part in ("sets", "intervals", "comparisons")
    )
    miss = (intervals["value"] - intervals["true"]).abs()
    needed = table(miss, lambda misses: 2 * misses.quantile(0.95))
    return {
        "90% sets cover": table(sets["value"]),
        "95% intervals cover": table(intervals.eval("low - 1e-9 <= true <= high + 1e-9")),
        "width / the fixed width that covers 95%": table(intervals.eval("high - low")) / needed,
        "equal models differ at p < 0.05": table(comparisons["p"] < 0.05),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=150)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    for title, found in summarise(runs(SCENARIOS, args.seeds, args.jobs)).items():
        print(f"\n{title}\n{found.round(2).to_string()}")
