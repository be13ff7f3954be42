"""Do the markers hold? On simulations where they are known, and on real cohorts.

python benchmarks/biomarkers.py planted | noise | discoveries
python benchmarks/biomarkers.py rosmap | agreement | ablation | overhead DATA

DATA is the folder that holds rosmap/ and brca/. No test patient of a split is used.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _timing import seconds, show

import omicweft as ow
from omicweft.explain import ranking, stability
from omicweft.explain.attribution import attribute, attribute_held_out
from omicweft.explain.fitted import HeldOutModel, with_members
from omicweft.models.registry import DEFAULT_MODELS, resolve
from omicweft.models.training import train_all
from omicweft.tasks.study import Study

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


def ranked(fitted):
    found = attribute_held_out(fitted)
    return best_first(ranking.summarise(found, found.present)["importance"])


def best_first(scores):
    return scores[scores > 0].sort_values(ascending=False, kind="stable").index


def univariate(training):
    scores = {}
    for name, layer in training.cohort.layers.items():
        association = training.outcome.take(layer.present).association
        scores[name] = pd.Series(
            ow.models.Preprocessing().screen(layer, association)[1], layer.features
        )
    return best_first(pd.concat(scores))


def simulated(seed, features, effect):
    """240 patients with 20 markers, in two layers."""
    sizes = {"mrna": features // 2, "methylation": features // 2}
    data = ow.datasets.simulate(240, sizes, n_markers=10, effect=effect, random_state=seed)
    marker = pd.concat({name: mod.var["marker"] for name, mod in data.mod.items()})
    return Study.of(data, "outcome").training(), marker


def halves_of(fitted, seed, jobs):
    return stability.refit_halves(fitted.model, fitted.training, stability.PAIRS, seed, jobs, False)


def planted(options):
    """Of 20 markers shifted by 0.8 sd, how many are in the top 20."""
    for seed in range(options.repeats or 5):
        training, marker = simulated(seed, options.features or 2400, 0.8)
        models = fit(["ensemble", "teminet", "psn"], training, options.jobs, seed)
        tops = {name: ranked(own) for name, own in models.items()} | {"ANOVA": univariate(training)}
        yield {"seed": seed} | {name: marker[top[:20]].sum() for name, top in tops.items()}


def noise(options):
    """What is stable, and what is believed, when nothing is there."""
    for seed in range(options.repeats or 3):
        training, marker = simulated(seed, options.features or 2400, 0)
        fitted = fit(["ensemble"], training, options.jobs, seed)["ensemble"]
        halves = halves_of(fitted, seed, options.jobs)
        stable = halves.stability(stability.default_top(len(marker)))
        yield {
            "seed": seed,
            "stability ≥ 0.9": (stable >= 0.9).sum(),
            "highest": stable.max(),
            "estimated false of the top 20": halves.false_discovery()[ranked(fitted)[:20]].sum(),
        }


def discoveries(options):
    """Estimated and true false discoveries, with markers from faint to clear."""
    rows = []
    for seed in range(options.repeats or 20):
        effect = (0.5, 0.8)[seed % 2]
        training, marker = simulated(seed, options.features or 400, effect)
        fitted = fit(["ensemble"], training, options.jobs, seed)["ensemble"]
        top, chances = ranked(fitted), halves_of(fitted, seed, options.jobs).false_discovery()
        rows += [
            (effect, size, chances[top[:size]].sum(), np.sum(~marker[top[:size]]))
            for size in (10, 20, 30, 50, 100)
        ]
    table = pd.DataFrame(rows, columns=["shift", "list", "estimated", "true"])
    return table.groupby(["shift", "list"], as_index=False).mean().to_dict("records")


def rosmap_training(options):
    data = ow.read(options.data / "rosmap")
    return data[data.obs["split"] == "train"].copy()


def rosmap(options):
    """How many of TEMINET's 16 published markers are in the top 30 of their layer."""
    training = Study.of(rosmap_training(options), "diagnosis").training()
    for seed in range(options.repeats or 5):
        models = fit(["ensemble", "teminet", "lasso"], training, options.jobs, seed)
        tops = {name: ranked(own) for name, own in models.items()} | {"ANOVA": univariate(training)}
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


def agreement(options):
    """The share of the top 50 that two disjoint halves of brca have in common."""
    data = ow.read(options.data / "brca")
    if options.features:
        data = data[:, np.arange(data.n_vars) % (data.n_vars // options.features) == 0].copy()
    study = Study.of(data, "pam50").training()
    for seed in range(options.repeats or 2):
        tops = []
        for half, _ in study.folds(2, seed):
            training = study.take(half)
            models = fit(["ensemble", "teminet", "lasso"], training, options.jobs, seed)
            tops.append({name: ranked(own) for name, own in models.items()})
            tops[-1]["ANOVA"] = univariate(training)
        first, second = tops
        yield {"seed": seed} | {n: first[n][:50].isin(second[n][:50]).sum() / 50 for n in first}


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
    """Processor time of attribution and stability, as shares of the default run's training."""
    rosmap = rosmap_training(options)
    inner = np.where(np.arange(rosmap.n_obs) % 10 < 7, "train", "test")
    for name, data, target, split, pairs in (
        ("rosmap, 30% held out", rosmap, "diagnosis", inner, 3),
        ("miniacc, 5 folds", ow.datasets.miniacc(), "C1A.C1B", None, stability.PAIRS),
    ):
        shared = {"split": split, "backend": "python", "verbose": False}
        ow.tl.ensemble(data, target, **shared)
        steps = (
            partial(ow.tl.evaluate, data, target, DEFAULT_MODELS, **shared),
            partial(ow.tl.attribute, data),
            partial(ow.tl.stability, data, n_pairs=pairs, verbose=False),
        )
        run, *others = map(processor_seconds, steps)
        yield {"case": name, "run s": run} | {
            step: own / run for step, own in zip(("attribution", "stability"), others, strict=True)
        }


def processor_seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


if __name__ == "__main__":
    on_cohorts = {own.__name__: own for own in (rosmap, agreement, ablation, overhead)}
    studies = {own.__name__: own for own in (planted, noise, discoveries)} | on_cohorts
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--features", type=int, help="in all, for the simulations and brca")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.study in on_cohorts and arguments.data is None:
        parser.error(f"{arguments.study} needs DATA")
    print(studies[arguments.study].__doc__)
    show(list(studies[arguments.study](arguments)))
