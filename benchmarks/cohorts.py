"""Accuracy on five public cohorts, beside the peers' scores on the same test patients.

python benchmarks/cohorts.py DATA OUT [--seeds 5] [--rival-seeds 1] [--jobs N]

DATA holds a folder for each cohort and peer_scores.csv; docs/benchmarks.md gives their sources.
Predictions are kept in OUT, so an interrupted benchmark resumes. Empty it after changing a model.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import omicweft as ow
from omicweft.evaluation.design import Design
from omicweft.evaluation.evaluate import Evaluation, fitted_splits, in_scored_order
from omicweft.evaluation.masking import score_masked
from omicweft.models.registry import COMPARATORS, resolve_all
from omicweft.tasks.predictions import Predictions

TARGETS = {
    "rosmap": "diagnosis",
    "neuroblastoma": "death_from_disease",
    "ibd": "diagnosis",
    "breast": "subtype",
    "brca": "pam50",
}
OURS = ("ensemble", "teminet", "psn")
RIVALS = [name for name in COMPARATORS if name != "clinical"]
MASKED = (0, 0.25, 0.5, 0.75)
HEADLINE = ["accuracy", "balanced_accuracy", "f1_macro", "auc", "log_loss"]


def design_of(data, target, seed=0):
    """The cohort's own split, or each of its given folds in turn, or else five folds."""
    if "split" in data.obs:
        return Design.of(data, target, split="split")
    return Design.of(data, target, folds="fold" if "fold" in data.obs else 5, seed=seed)


def train(design, names, seed, jobs):
    """For each model: its held-out predictions, and its scores under masking."""
    models = resolve_all(names, random_state=seed, backend="python")
    fitted = [
        (split, {name: own.model for name, own in zip(models, trained, strict=True)})
        for split, trained in fitted_splits(design, list(models.values()), jobs, progress=True)
    ]
    for name in models:
        folds = [
            own[name].assess(own[name].prepare(design.cohort).take(s.test)) for s, own in fitted
        ]
        alone = [(split, {name: own[name]}) for split, own in fitted]
        masking = score_masked(design, alone, MASKED) if seed == 0 else None
        yield name, (in_scored_order(design, [folds])[0], masking)


def results_of(cohort, design, seeds, options):
    """For each model, the result of each of its seeds."""

    def file(name, seed):
        return options.out / f"{cohort}-{name}-{seed}.joblib"

    for seed in range(max(seeds.values())):
        if names := [
            n for n, count in seeds.items() if seed < count and not file(n, seed).exists()
        ]:
            print(f"{cohort}, seed {seed}: {', '.join(names)}", flush=True)
            for name, result in train(design, names, seed, options.jobs):
                joblib.dump(result, file(name, seed))
    return {n: [joblib.load(file(n, seed)) for seed in range(count)] for n, count in seeds.items()}


def uncertainty_auc(evaluation, name):
    """The chance that an error carries more uncertainty than a right call."""
    every = Predictions.join(evaluation.held_out[name])
    wrong = every.codes != np.resize(evaluation.design.scored.outcome.codes, len(every.codes))
    return roc_auc_score(wrong, every["uncertainty"])


def section(title, table):
    print(f"\n## {title}\n\n{table.round(3).to_string()}")


def report(evaluations, masking, peers):
    def gathered(table):
        return pd.concat(
            {cohort: table(own) for cohort, own in evaluations.items()}, names=["cohort"]
        )

    scores = gathered(
        lambda e: pd.DataFrame(
            {n: e.values(n) | {"error_auc": uncertainty_auc(e, n)} for n in e.held_out}
        ).T.rename_axis("model")
    )
    peers = peers.assign(model="peer: " + peers["method"]).set_index(["cohort", "model"])
    everyone = pd.concat([scores, peers.loc[list(evaluations), HEADLINE]])
    shown = [*HEADLINE, "balanced_accuracy_if_balanced"]
    section("Means over the cohorts", everyone[shown].groupby("model", sort=False).mean())
    for metric in ("accuracy", "auc", "log_loss"):
        section(metric, everyone[metric].unstack("cohort"))
    ours = scores[scores.index.isin(OURS, level="model")]
    extra = ["f1_if_balanced", "coverage", "set_size", "calibration_error", "error_auc"]
    section("Decisions, sets and uncertainty", ours.reindex(columns=extra))

    first = next(iter(scores.index.get_level_values("model")))
    by_class = gathered(lambda e: e.by_class).droplevel(1).query("model == @first")
    section(f"The sets of {first}, by class", by_class.drop(columns="model"))
    pooled = by_class.drop("ibd", errors="ignore")
    coverage = np.average(pooled["coverage"], weights=pooled["patients"])
    print(f"Pooled coverage, ibd aside: {coverage:.3f}")

    compared = gathered(lambda e: e.comparisons).droplevel(1)
    worse = (compared["difference"] > 0) == compared["metric"].isin(["log_loss", "brier"])
    section(f"Where {first} is worse at p < 0.05", compared[worse & (compared["p"] < 0.05)])
    for metric in ("accuracy", "auc", "log_loss", "uncertainty"):
        own = masking[masking["metric"] == metric]
        curves = own.groupby(["variant", "masked", "cohort"], sort=False)["value"].mean()
        section(f"{metric} with one layer masked", curves.unstack().mean(axis=1).unstack())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cohorts", nargs="+", default=list(TARGETS), choices=TARGETS)
    parser.add_argument("--models", nargs="+", default=[*OURS, *RIVALS])
    parser.add_argument("--seeds", type=int, default=5, help="of our own models")
    parser.add_argument("--rival-seeds", type=int, default=1, help="of the comparators")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    seeds = {n: options.seeds if n in OURS else options.rival_seeds for n in options.models}

    evaluations, masking = {}, []
    for cohort in options.cohorts:
        design = design_of(ow.read(options.data / cohort), TARGETS[cohort])
        results = results_of(cohort, design, seeds, options)
        held_out = {name: [predictions for predictions, _ in own] for name, own in results.items()}
        positive = design.training.outcome.positive_class(None)
        evaluations[cohort] = Evaluation(design, held_out, None, positive, set(COMPARATORS))
        masking += [own[0][1].assign(cohort=cohort) for own in results.values()]
    report(evaluations, pd.concat(masking), pd.read_csv(options.data / "peer_scores.csv"))


if __name__ == "__main__":
    main()
