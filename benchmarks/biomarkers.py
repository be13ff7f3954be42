"""Do the markers hold? On simulations where they are known, and on real cohorts.

python benchmarks/biomarkers.py planted | noise | discoveries
python benchmarks/biomarkers.py agreement | shuffled | rosmap | ablation | overhead DATA

DATA is the folder that holds rosmap/, brca/ and suite/. No test patient of a split is used.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _suite import Task
from _timing import seconds, show

import omicweft as ow
from omicweft.explain import ranking, stability
from omicweft.explain.attribution import attribute, attribute_held_out
from omicweft.explain.candidates import Candidates
from omicweft.explain.fitted import HeldOutModel, with_members
from omicweft.explain.markers import SIGNIFICANT, Markers
from omicweft.models.registry import resolve
from omicweft.models.training import train_all
from omicweft.tasks.study import Study
from omicweft.tasks.target import Target
from omicweft.tl._fitted import fitted_of

PUBLISHED_MARKERS = {
    "mrna": [f"ENSG00000{n}" for n in ("105419", "168743", "155980", "182851", "020577", "117266")],
    "methylation": ["cg04126866", "cg08367223", "cg27091787", "cg19485804", "cg24192663"],
    "mirna": [f"hsa-miR-{n}" for n in ("132", "129-5p", "146b-5p", "129-3p", "143")],
}


def fit(names, training, jobs, seed=0):
    """Each model, fitted once. Those that share a method train it once."""
    models = [resolve(name, backend="python", random_state=seed) for name in names]
    [trained] = train_all([(training, models)], jobs, False)
    return dict(zip(names, map(HeldOutModel.of, trained), strict=True))


def markers_of(fitted):
    """The default ranking's markers, and the mean size of each feature's attribution."""
    found, layers = attribute_held_out(fitted), Candidates.of(fitted.training, None)
    markers = Markers.of(layers, fitted.training, ranking.omics_scores(fitted, found))
    return markers, ranking.summarise(found, found.present)["importance"]


def rankings(fitted):
    markers, reliance = markers_of(fitted)
    return {
        "default": best_first(markers.table["importance"]),
        "attribution": best_first(reliance),
        **univariate(fitted.training),
    }


def best_first(scores):
    return scores[scores > 0].sort_values(ascending=False, kind="stable").index


def univariate(training):
    """By ANOVA, correlation or Cox's score test. Layers differ in size, so both orders are used."""
    shares, statistics = {}, {}
    for name, layer in training.cohort.layers.items():
        if layer.present.sum() > 2:
            outcome = training.outcome.take(layer.present)
            share = ow.models.Preprocessing().screen(layer, outcome)[1]
            shares[name] = pd.Series(share, layer.features)
            statistics[name] = pd.Series(outcome.test_statistic(share), layer.features)
    return {"univariate": best_first(pd.concat(statistics)), "by R²": best_first(pd.concat(shares))}


def simulated(seed, features, effect, pair=False):
    """240 patients with 20 markers in two layers, and perhaps two more that are only a pair."""
    sizes = {"mrna": features // 2, "methylation": features // 2}
    data = ow.datasets.simulate(240, sizes, n_markers=10, effect=effect, random_state=seed)
    if pair:
        mod, side = data["mrna"], 2 * data.obs["outcome"].cat.codes.to_numpy() - 1
        first, second = np.flatnonzero(~mod.var["marker"])[:2]
        mod.X[:, second] = np.abs(mod.X[:, second]) * np.sign(mod.X[:, first]) * side
        mod.var.loc[mod.var_names[[first, second]], "marker"] = True
    marker = pd.concat({name: mod.var["marker"] for name, mod in data.mod.items()})
    return Study.of(data, "outcome").training(), marker


def ensemble(training, options, seed):
    return fit(["ensemble"], training, options.jobs, seed)["ensemble"]


def is_called(markers):
    return bool((markers.table["q"] < SIGNIFICANT).any() or len(markers.pairs))


def without_model(training):
    """The q-values and the pairs do not depend on the model."""
    blank = np.zeros((len(training), len(training.outcome.classes)))
    return Markers.of(Candidates.of(training, None), training, blank)


def planted(options):
    """Of 20 markers shifted by 0.8 sd and a pair whose product matters, those in the top 22."""
    for seed in range(options.repeats or 5):
        training, marker = simulated(seed, options.features or 2400, 0.8, pair=True)
        tops = rankings(ensemble(training, options, seed))
        yield {"seed": seed} | {name: marker[top[:22]].sum() for name, top in tops.items()}


def noise(options):
    """How often anything is called significant, and what is stable, when nothing is there."""
    called, highest = [], []
    for seed in range(options.repeats or 100):
        training, marker = simulated(seed, options.features or 2400, 0)
        called.append(is_called(without_model(training)))
        halves = stability.in_halves(Candidates.of(training, None), training, None, 5, seed)
        highest.append(stability.share_in_top(halves, stability.default_top(len(marker))).max())
    yield {
        "runs": len(called),
        "with a q < 0.05 or a pair": sum(called),
        "median highest stability": np.median(highest),
        "highest": max(highest),
    }


def discoveries(options):
    """Estimated and true false discoveries, with markers from faint to clear."""
    rows = []
    for seed in range(options.repeats or 30):
        effect = (0, 0.5, 0.8)[seed % 3]
        training, marker = simulated(seed, options.features or 400, effect)
        table = markers_of(ensemble(training, options, seed))[0].table
        top = best_first(table["importance"])
        rows += [
            (effect, size, table["false_discovery"][top[:size]].sum(), np.sum(~marker[top[:size]]))
            for size in (10, 20, 30, 50)
        ]
    table = pd.DataFrame(rows, columns=["shift", "list", "estimated", "true"])
    return table.groupby(["shift", "list"], as_index=False).mean().to_dict("records")


def real_studies(options):
    """The suite's tasks within a cohort, and brca."""
    brca = Task("brca/pam50", options.data / "brca", "within", "classes", "pam50", None, None)
    for task in [*Task.all_in(options.data / "suite"), brca]:
        if task.design == "within":
            kind = "regression" if task.kind == "number" else "auto"
            target = Target(task.target, time=task.time, task=kind)
            yield task.name, Study.of(ow.read(task.folder), target, task.group).training()


def agreement(options):
    """The share of the top 50 that two disjoint halves of a cohort have in common."""
    rows = []
    for name, study in real_studies(options):
        shared = []
        for seed in range(options.repeats or 2):
            halves = [study.take(half) for half, _ in study.folds(2, seed)]
            first, second = (rankings(ensemble(half, options, seed)) for half in halves)
            shared.append({n: first[n][:50].isin(second[n][:50]).sum() / 50 for n in first})
        rows.append({"task": name, **pd.DataFrame(shared).mean()})
        print(rows[-1], file=sys.stderr, flush=True)
    return [*rows, {"task": "mean", **pd.DataFrame(rows).mean(numeric_only=True)}]


def shuffled(options):
    """How often anything is called significant in real data whose outcomes were shuffled."""
    rows, rng, runs = [], np.random.default_rng(0), options.repeats or 10
    for name, study in real_studies(options):
        outcomes = (study.outcome.take(rng.permutation(len(study))) for _ in range(runs))
        found = [without_model(replace(study, outcome=outcome)) for outcome in outcomes]
        pairs = sum(len(markers.pairs) > 0 for markers in found)
        rows.append(
            {"task": name, "runs": runs, "called": sum(map(is_called, found)), "pairs": pairs}
        )
    return [*rows, {"task": "all", **pd.DataFrame(rows).sum(numeric_only=True)}]


def rosmap_training(options):
    data = ow.read(options.data / "rosmap")
    return data[data.obs["split"] == "train"].copy()


def rosmap(options):
    """How many of TEMINET's 16 published markers are in the top 30 of their layer."""
    training = Study.of(rosmap_training(options), "diagnosis").training()
    for seed in range(options.repeats or 5):
        models = fit(["ensemble", "teminet", "lasso"], training, options.jobs, seed)
        tops = rankings(models.pop("ensemble"))
        tops |= {name: best_first(markers_of(fitted)[1]) for name, fitted in models.items()}
        ablation = attribute_held_out(models["teminet"], ablate=True)
        f1 = ranking.fall_in_f1(models["teminet"], ablation, 0)
        tops["teminet by F1"] = f1.sort_values(list(f1), ascending=False).index
        yield {"seed": seed} | {name: published_among(top) for name, top in tops.items()}


def published_among(order):
    # The table's Ensembl IDs carry a version.
    names = pd.Series([key.partition(".")[0] for _, key in order], order.get_level_values(0))
    return sum(
        names[names.index == layer][:30].isin(own).sum() for layer, own in PUBLISHED_MARKERS.items()
    )


def ablation(options):
    """Every ROSMAP feature, for one member and 106 patients, as many as its test set has."""
    training = Study.of(rosmap_training(options), "diagnosis").training()
    patients = training.cohort.take(np.arange(106))
    for name, make in (("default", ow.models.TEMINET), ("published", ow.models.TEMINET.published)):
        # The time to predict does not depend on how long the network has trained.
        model = make(epochs=1, inner_folds=2, backend="python").fit_study(training, 1, False)
        member = model.fit_.learners[0].members[0]
        slow = replace(member, architecture=replace(member.architecture, use_pyg=True))
        features = sum(len(own.feature_names_out) for own in member.pipelines.values())
        ours = partial(attribute, with_members(model, [member]), patients, ablate=True)
        one = seconds(partial(slow.scores, patients), options.repeats or 5)
        every = seconds(ours, 1, warm_up=False)
        yield {
            "sizes": name,
            "features": features,
            "ours s": every,
            "GATConv s (one prediction × features)": one * features,
            "ratio": one * features / every,
        }


def overhead(options):
    """Processor time of the markers' steps, as shares of a default run that includes them."""
    rosmap = rosmap_training(options)
    inner = np.where(np.arange(rosmap.n_obs) % 10 < 7, "train", "test")
    for name, data, target, split in (
        ("miniacc, 5 folds", ow.datasets.miniacc(), "C1A.C1B", None),
        ("rosmap, 30% held out", rosmap, "diagnosis", inner),
    ):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"split": split, "out": folder, "n_jobs": 1, "verbose": False}
            run = processor_seconds(partial(ow.run, data, target, **settings))
        steps = {
            "attribute": partial(ow.tl.attribute, data),
            "of which attributions": partial(attribute_held_out, fitted_of(data, "ensemble")),
            "stability": partial(ow.tl.stability, data),
            "panel (not in a run)": partial(ow.tl.panel, data),
        }
        shares = {step: processor_seconds(call) / run for step, call in steps.items()}
        yield {"case": name, "run s": run} | shares


def processor_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


if __name__ == "__main__":
    on_cohorts = {own.__name__: own for own in (agreement, shuffled, rosmap, ablation, overhead)}
    studies = {own.__name__: own for own in (planted, noise, discoveries)} | on_cohorts
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--features", type=int, help="in all, for the simulations")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.study in on_cohorts and arguments.data is None:
        parser.error(f"{arguments.study} needs DATA")
    print(studies[arguments.study].__doc__)
    show(list(studies[arguments.study](arguments)))
