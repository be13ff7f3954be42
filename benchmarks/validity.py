"""Do prediction sets, intervals and paired comparisons keep their promises? A simulation.

python benchmarks/validity.py --seeds 200

Each run fits ridge regression to each of two equally informative layers. A metric's true value
is that of the model fitted on all training patients, in a large fresh sample.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from omicweft.data.cohort import Cohort, Layer
from omicweft.evaluation.design import Design
from omicweft.evaluation.evaluate import evaluate
from omicweft.evaluation.metrics import measure
from omicweft.models import Comparator, Preprocessing
from omicweft.models.training import train_all
from omicweft.tasks import Labels
from omicweft.tasks.study import Study

PATIENTS, TESTED, FRESH = 150, 60, 10_000
FEATURES, GROUP_SIZE, WITHIN_GROUP, RARE_SHARE = 5, 3, 0.7, 0.35
EFFECT = 0.6
SCENARIOS = list(product(["split", "folds"], [EFFECT, 0.0], [False, True]))
MODELS = {
    layer: Comparator(
        preprocessing=Preprocessing("normalised", use={other: False}),
        inner_folds=3,
        per_class=layer == "b",
    )
    for layer, other in ("ab", "ba")
}


def simulate(rng, patients, effect, grouped):
    """The patients of a group share their class and most of their variance."""
    groups = np.arange(patients) // (GROUP_SIZE if grouped else 1)
    codes = (rng.random(patients) < RARE_SHARE).astype(int)[groups]
    features, layers = pd.Index(map(str, range(FEATURES)), dtype=object), {}
    for name in MODELS:
        shared, own = rng.normal(size=(2, patients, FEATURES))
        values = np.sqrt(WITHIN_GROUP) * shared[groups] + np.sqrt(1 - WITHIN_GROUP) * own
        values += effect * codes[:, None]
        layers[name] = Layer(name, values, features, np.arange(FEATURES), np.arange(patients))
    cohort = Cohort(pd.Index(map(str, range(patients)), dtype=object), layers)
    return Study(cohort, Labels("class", np.arange(2), codes), groups if grouped else None)


def experiment(kind, effect, grouped, seed):
    """One cohort's evaluation, with the true metrics and the sets' true coverage."""
    rng = np.random.default_rng([seed, SCENARIOS.index((kind, effect, grouped))])
    study, fresh = simulate(rng, PATIENTS, effect, grouped), simulate(rng, FRESH, effect, False)
    if kind == "split":
        test, train = np.split(np.arange(PATIENTS), [TESTED])
        design = Design.held_out(study.take(train), study, test, seed)
    else:
        design = Design.in_folds(study.cohort, study, 5, 1, seed)
    result = evaluate(design, MODELS, positive=1, final=True)
    [[second]] = train_all([(design.training, [MODELS["b"]])], None, False)
    said = {"a": result.final_model.assess(fresh.cohort), "b": second.model.assess(fresh.cohort)}

    truth = fresh.outcome.codes
    true = {name: measure(own, fresh.outcome, np.ones((1, FRESH)), 1) for name, own in said.items()}
    sets = {
        "overall": true["a"]["coverage"][0],
        "per class: common": said["b"]["set"][truth == 0, 0].mean(),
        "per class: rare": said["b"]["set"][truth == 1, 1].mean(),
    }
    return result, true, sets


def run(kind, effect, grouped, seed):
    result, true, sets = experiment(kind, effect, grouped, seed)
    intervals = result.metrics
    intervals["true"] = [true[row.model][row.metric][0] for row in intervals.itertuples()]
    parts = {
        "intervals": intervals,
        "comparisons": result.comparisons,
        "sets": pd.DataFrame({"metric": list(sets), "value": list(sets.values())}),
    }
    scenario = f"{kind}{'' if effect else ', noise'}{', groups' * grouped}"
    return pd.concat(own.assign(part=part, scenario=scenario) for part, own in parts.items())


def runs(scenarios, seeds, n_jobs=None):
    tasks = (delayed(run)(*scenario, seed) for scenario in scenarios for seed in range(seeds))
    return pd.concat(Parallel(n_jobs)(tasks), ignore_index=True)


def summarise(rows):
    """Four tables of metric × scenario."""

    def table(values, statistic="mean"):
        return values.groupby([rows["metric"], rows["scenario"]]).agg(statistic).unstack()

    sets, intervals, comparisons = (
        rows[rows["part"] == part] for part in ("sets", "intervals", "comparisons")
    )
    miss = (intervals["value"] - intervals["true"]).abs()
    needed = table(miss, lambda own: 2 * own.quantile(0.95))
    return {
        "90% sets cover": table(sets["value"]),
        "95% intervals cover": table(intervals.eval("low <= true <= high")),
        "width / the fixed width that covers 95%": table(intervals.eval("high - low")) / needed,
        "equal models differ at p < 0.05": table(comparisons["p"] < 0.05),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    for title, found in summarise(runs(SCENARIOS, args.seeds, args.jobs)).items():
        print(f"\n{title}\n{found.round(3).to_string()}")
