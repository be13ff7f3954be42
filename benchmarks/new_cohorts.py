"""The guard and adapt, on the suite's cohorts.

python benchmarks/new_cohorts.py DATA OUT [across unaligned references unmoved alarms noise]

across      train with batch="cohort", adapt to the cohort left out, and score it beside the peers
unaligned   the same without either: is each cohort refused, or no worse than the class shares?
references  adapt on a few reference patients, or on an odd mix of them, and score the others
unmoved     what adapting costs on held-out patients of the training cohort
alarms      how many sound patients lose a layer, and how many sound sets are refused
noise       batches that follow the outcome, in data without signal

DATA holds a folder for each first cohort, and the suite in suite/. Fitted models are kept in OUT;
empty it after changing a model.
"""

import argparse
import time
import warnings
from contextlib import suppress
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from _suite import Task
from anndata import AnnData
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import omicweft as ow

SEED, DRAWS = 11, 1
SIZES, CASE_SHARES, MIXED_SIZE = (10, 20, 50), (0.1, 0.9), 20
FEWEST_SCORED = 20
NOISE_PATIENTS, NOISE_SEEDS = 500, 6
FIRST_COHORTS = {
    "rosmap": ("diagnosis", "split"),
    "neuroblastoma": ("death_from_disease", "split"),
    "ibd": ("diagnosis", "split"),
    "breast": ("subtype", "split"),
    "brca": ("pam50", "fold"),
    "miniacc": ("C1A.C1B", None),
}


def fitted(task, out, splits=None, **options):
    """For each test set: its name, the model, the training patients and the test patients."""
    for name, training, test in splits or task.splits():
        path = out / f"{task.name.replace('/', '-')}-{name}-{options.get('batch')}.omicweft"
        if not path.exists():
            # The guard is fitted on all training patients, however few the inner fits.
            folds = 2 if task.design == "within" else 5
            model = ow.models.Ensemble(inner_folds=folds, random_state=SEED)
            task.fit(model, training, **options).save(path)
        yield name, ow.load(path), training, test


def adapted(model, reference, *labels):
    """A model that cannot be adapted is used as it is, and may then refuse."""
    try:
        return model.adapt(reference, *labels)
    except ow.InputError:
        return model


def scored(task, model, training, test):
    return task.score(task.predictions(model, training, test).assign(test_set=""))


def across(tasks, options):
    rows = []
    for task in (task for task in tasks if task.design == "across"):
        tables, slowest = [], 0
        for name, model, training, test in fitted(task, options.out, batch="cohort"):
            start = time.process_time()
            local = adapted(model, test)
            slowest = max(slowest, time.process_time() - start)
            tables.append(task.predictions(local, training, test).assign(test_set=name))
        rows.append({"task": task.name, **task.score(pd.concat(tables)), "seconds": slowest})
    table = pd.DataFrame(rows).set_index("task").drop(columns="accuracy", errors="ignore")
    peers = pd.read_csv(options.data / "suite" / "peer_scores.csv").set_index("task")
    best = peers.loc[peers["method"] == "glmnet_ridge", ["rank_score", "log_loss"]]
    table = table.join(best.add_suffix("_glmnet"))
    return pd.concat([table, table.mean().to_frame("mean").T])


def unaligned(tasks, options):
    rows = []
    for task in (task for task in tasks if (task.design, task.kind) == ("across", "classes")):
        for name, model, training, test in fitted(task, options.out):
            shares = training.obs[task.target].astype(str).value_counts(normalize=True)
            prior = -np.log(shares[test.obs[task.target].astype(str)]).mean()
            refused = (model.shift(test)["level"] == "serious").any()
            excess = np.nan if refused else scored(task, model, training, test)["log_loss"] - prior
            rows.append({"task": task.name, "cohort": name, "refused": refused, "excess": excess})
    return pd.DataFrame(rows).set_index(["task", "cohort"])


def reference_sets(is_case, rng):
    """Each kind of reference set that the cohort can give, as positions."""
    for size in SIZES:
        yield f"{size} patients", rng.permutation(len(is_case))[:size]
    for share in CASE_SHARES:
        cases = round(share * MIXED_SIZE)
        counts = {True: cases, False: MIXED_SIZE - cases}
        drawn = [rng.permutation(np.flatnonzero(is_case == k))[:n] for k, n in counts.items()]
        if sum(map(len, drawn)) == MIXED_SIZE:
            yield f"{MIXED_SIZE}, {share:.0%} cases", np.concatenate(drawn)


def references(tasks, options):
    """Each score is beside that of the same patients after adapting to the whole cohort."""
    rows, rng = [], np.random.default_rng(SEED)
    for task in (task for task in tasks if (task.design, task.kind) == ("across", "classes")):
        large = (split for split in task.splits() if split[2].n_obs >= max(SIZES) + FEWEST_SCORED)
        for _, model, training, test in fitted(task, options.out, large, batch="cohort"):
            case = training.obs[task.target].value_counts().idxmin()
            whole = task.predictions(adapted(model, test), training, test).assign(test_set="")
            for _ in range(DRAWS):
                for kind, chosen in reference_sets((test.obs[task.target] == case).to_numpy(), rng):
                    inside = np.isin(np.arange(test.n_obs), chosen)
                    reference, others = test[inside].copy(), test[~inside].copy()
                    best = task.score(whole[~inside])
                    blind = scored(task, adapted(model, reference), training, others)
                    told = scored(task, adapted(model, reference, task.target), training, others)
                    rows.append(
                        {
                            "reference": kind,
                            "auc": blind["rank_score"],
                            "auc_whole": best["rank_score"],
                            "log_loss": blind["log_loss"],
                            "log_loss_labelled": told["log_loss"],
                            "log_loss_whole": best["log_loss"],
                        }
                    )
    groups = pd.DataFrame(rows).groupby("reference", sort=False)
    return groups.mean().assign(draws=groups.size())


def unmoved(tasks, options):
    rows = []
    for task in (task for task in tasks if task.design == "within"):
        for _, model, training, test in fitted(task, options.out):
            local = adapted(model, test)
            before, after = (scored(task, m, training, test)["rank_score"] for m in (model, local))
            aligned = local.adaptation_["aligned"].mean()
            rows.append({"task": task.name, "cost": before - after, "layers_aligned": aligned})
    table = pd.DataFrame(rows).groupby("task").mean()
    return pd.concat([table, table.mean().to_frame("mean").T])


def first_cohorts(folder):
    for name, (target, column) in FIRST_COHORTS.items():
        data = ow.read(folder / name)
        data = data[data.obs[target].notna().to_numpy()].copy()
        sets = (data.obs[column] if column else pd.Series(range(data.n_obs)) % 3).to_numpy(str)
        tested = ["test"] if column == "split" else np.unique(sets)
        splits = ((each, data[sets != each].copy(), data[sets == each].copy()) for each in tested)
        yield (
            Task(f"{name}/{target}", folder / name, "within", "classes", target, None, None),
            splits,
        )


def alarms(tasks, options):
    """Sets are a test set, each class of it, and each patient who loses a layer, alone."""
    rows, within = [], [(task, None) for task in tasks if task.design == "within"]
    for task, splits in chain(within, () if options.tasks else first_cohorts(options.data)):
        counts = pd.Series(0, ["patients", "lose_a_layer", "sets", "refused"])
        for _, model, _, test in fitted(task, options.out, splits):
            sets, labels = [np.ones(test.n_obs, bool)], test.obs[task.target].to_numpy()
            if task.kind != "number":
                sets += [labels == label for label in np.unique(labels)]
            with suppress(ow.InputError):
                given = model.prepare(model.patients_of(test)).layers
                kept = model.admit(test).layers
                lost = np.any([given[name].present & ~kept[name].present for name in kept], axis=0)
                sets += [np.arange(test.n_obs) == patient for patient in np.flatnonzero(lost)]
                counts[["patients", "lose_a_layer"]] += np.array([test.n_obs, lost.sum()])
            for members in sets:
                serious = model.shift(test[members].copy()).query("level == 'serious'")
                counts[["sets", "refused"]] += np.array([1, len(serious) > 0])
                for finding in serious["finding"]:
                    print(f"{task.name}, {members.sum()} patients: {finding}", flush=True)
        rows.append(counts.rename(task.name))
    table = pd.DataFrame(rows)
    return pd.concat([table, table.sum().to_frame("all").T])


def two_labs(rng, sparse):
    """Noise with a batch effect. One lab has 15% cases, and the other 85%."""
    lab = np.arange(NOISE_PATIENTS) % 2
    values = rng.normal(size=(NOISE_PATIENTS, 200)) + rng.normal(size=(2, 200))[lab]
    if sparse:
        values = np.exp(2 * values) * (values > 0.5)
    sheet = pd.DataFrame({"lab": lab, "case": rng.random(len(lab)) < 0.15 + 0.7 * lab})
    return AnnData(values, obs=sheet.rename(index=str))


def noise(tasks, options):
    rows = []
    for sparse, seed in product((False, True), range(NOISE_SEEDS)):
        data = two_labs(np.random.default_rng(seed), sparse)
        training, test = data[:100].copy(), data[100:].copy()
        for batch in (None, "lab"):
            model = ow.models.Ensemble(inner_folds=3).fit(training, "case", batch=batch)
            table = test.obs.assign(
                p=model.assess(model.prepare(model.patients_of(test)))["proba"][:, 1]
            )
            pooled, *within = (
                roc_auc_score(part["case"], part["p"])
                for part in (table, *(part for _, part in table.groupby("lab")))
            )
            rows.append(
                {"sparse": sparse, "batch": str(batch), "auc": pooled, "within": np.mean(within)}
            )
    return pd.DataFrame(rows).groupby(["sparse", "batch"]).agg(["mean", "sem"])


def main():
    studies = {
        study.__name__: study for study in (across, unaligned, references, unmoved, alarms, noise)
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("studies", nargs="*", choices=studies)
    parser.add_argument("--tasks", nargs="+", help="such as x_tb/active_tb")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ow.DataWarning)
    threadpool_limits(1)  # idle threads spin, which would count as CPU time
    options.out.mkdir(parents=True, exist_ok=True)
    tasks = Task.all_in(options.data / "suite")
    tasks = [task for task in tasks if task.name in (options.tasks or [task.name])]
    for name in options.studies or studies:
        print(f"\n## {name}\n\n{studies[name](tasks, options).round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
