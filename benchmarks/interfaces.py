"""Every public function and command, from Python, the shell and R, with its peak memory.

python benchmarks/interfaces.py [SHAPE ...] [--steps REGEX] [--through python shell r] [--jobs N]

Each shape runs in a process of its own. Steps build on earlier ones, so `--steps` must keep those
that it needs. R needs the package installed, and RETICULATE_PYTHON set.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt
from _shapes import SHAPES
from _timing import in_own_process, watched
from joblib.externals.loky import get_reusable_executor

import omicweft as ow

STEPS = """
models.Ensemble     model = ow.models.Ensemble(backend="python", n_jobs=jobs).fit(d, y)
models.Model        model.predict_table(d); model.save("model.omicweft")
load                ow.load("model.omicweft")
get.reasons         ow.get.reasons(d[:10], model)
models.TEMINET      ow.models.TEMINET(backend="python", n_jobs=jobs).fit(d, y)
models.PSN          ow.models.PSN(backend="python", n_jobs=jobs).fit(d, y)
models.Comparator   ow.models.Comparator(n_jobs=jobs).fit(d, y)
models.BlockPLSDA   ow.models.BlockPLSDA(keep=50, n_jobs=jobs).fit(d, y)
models.MOFA         ow.models.MOFA(n_jobs=jobs).fit(d, y)
models.Panel        ow.models.Panel(features={layer: list(d[layer].var_names[:20])}).fit(d, y)
models.Clinical     ow.models.Clinical().fit(d, y, covariates=["age"])
pp.filter_features  ow.pp.filter_features(d)
pp.select_features  ow.pp.select_features(d, y)
pp.transform        ow.pp.transform(d, copy=True)
pp.impute           ow.pp.impute(d, copy=True)
pp.scale            ow.pp.scale(d, copy=True)
pp.coexpression     ow.pp.coexpression(d, mask_var="selected", backend="python")
pp.patient_network  ow.pp.patient_network(d, mask_var="selected", backend="python")
pp.snf              ow.pp.snf(d, backend="python")
tl.centrality       ow.tl.centrality(d)
tl.modules          ow.tl.modules(d)
tl.check            ow.tl.check(d, y)
tl.ensemble         ow.tl.ensemble(d, y, **fit)
tl.teminet          ow.tl.teminet(d, y, **fit)
tl.psn              ow.tl.psn(d, y, **fit); ow.tl.attribute(d, "psn")
tl.evaluate         ow.tl.evaluate(d, y, covariates=["age"], permutations=5, **fit)
tl.attribute        ow.tl.attribute(d)
tl.stability        ow.tl.stability(d, n_jobs=jobs, verbose=False)
tl.panel            ow.tl.panel(d, n_jobs=jobs, verbose=False)
tl.attention        ow.tl.attention(d)
tl.enrich           ow.tl.enrich(d, {f"s{i}": d[layer].var_names[i::20][:200] for i in range(20)})
tl.study_components ow.tl.study_components(d, y, seeds=1, **fit)
tl.study_layers     ow.tl.study_layers(d, y, max_size=1, seeds=1, **fit)
tl.study_masking    ow.tl.study_masking(d, y, seeds=1, **fit)
tl.study_psn        ow.tl.study_psn(d, y, seeds=1, **fit)
regression          ow.tl.ensemble(d, "age", covariates=[y], key_added="years", **fit)
survival            ow.tl.ensemble(d, "died", time="days", key_added="risks", **fit)
tl.validate         ow.tl.validate(d, model, by=["age"])
report.write        ow.report.write(d, "report.html")
io.write_table      ow.io.write_table(ow.get.biomarkers(d), "markers.csv")
io.write_graphml    ow.io.write_graphml(ow.get.attention(d, "teminet", layer), "edges.graphml")
io.write_h5mu       ow.io.write_h5mu(d, "results.h5mu")
read                ow.read("results.h5mu")
datasets.miniacc    ow.datasets.miniacc()
datasets.simulate   ow.datasets.simulate()
"""
ARGUMENTS = {
    "attention": "'teminet', layer",
    **dict.fromkeys(
        ["characteristics", "checklist", "decision_curve", "flow", "forest"], "'validation'"
    ),
    **dict.fromkeys(["pooled", "risk_groups", "subgroups", "thresholds"], "'validation'"),
    "coexpression": "layer",
    "covariates": "'years'",
    "explanation": "'ensemble', d.obs_names[0]",
    "feature_network": "layer",
    "kaplan_meier": "'risks'",
    "predicted": "'years'",
    "study": "'study_masking'",
}
"""Of the tables and plots that need more than the data."""
TRAINING = "cohort.h5mu --target outcome --split split --backend python --jobs {jobs}"
COMMANDS = {
    "--help": "",
    "doctor": "",
    "inspect": "cohort.h5mu",
    "fit": f"{TRAINING} -o fitted.omicweft",
    "predict": "fitted.omicweft cohort.h5mu -o predictions.csv",
    "adapt": "fitted.omicweft cohort.h5mu -o adapted.omicweft",
    "validate": "fitted.omicweft cohort.h5mu --out validation",
    "run": f"{TRAINING} --out out",
    "demo": "--out demo --jobs {jobs}",
}


def python_steps():
    steps = dict(line.split(maxsplit=1) for line in STEPS.strip().splitlines())
    for part in ("get", "pl"):
        for name in getattr(ow, part).__all__:
            steps.setdefault(f"{part}.{name}", f"ow.{part}.{name}(d, {ARGUMENTS.get(name, '')})")
    public = {f"{p}.{name}" for p in ("pp", "tl", "models") for name in getattr(ow, p).__all__}
    assert not public - set(steps) - {"models.load", "models.Preprocessing"}, "a step is not timed"
    return steps


def cohort(shape):
    data = SHAPES[shape]()
    order, state = data.obs_names.argsort(), data.obs["outcome"].cat.codes
    data.obs["split"] = ["test" if i % 7 < 2 else "train" for i in order]
    data.obs["age"] = 50.5 + 3 * state + order % 23
    data.obs["days"], data.obs["died"] = (order % 37) / (1 + state), order % 3 > 0
    return data


def report(shape, through, name, call):
    try:
        seconds, gib = watched(call)
        print(f"{shape:9}{through:7}{name:28}{seconds:9.2f} s{gib:7.2f} GiB", flush=True)
    except (ow.InputError, subprocess.CalledProcessError) as refusal:
        print(f"{shape:9}{through:7}{name:28} refused: {refusal}", flush=True)


def in_python(shape, options):
    warnings.simplefilter("ignore")
    plt.switch_backend("agg")
    data, jobs = cohort(shape), options.jobs
    if set(options.through) - {"python"}:
        ow.io.write_h5mu(data, "cohort.h5mu")
    fit = {"split": "split", "backend": "python", "n_jobs": jobs, "verbose": False}
    names = {"ow": ow, "d": data, "y": "outcome", "layer": min(data.mod), "jobs": jobs, "fit": fit}
    for name, code in python_steps().items():
        if "python" in options.through and re.search(options.steps, name):
            report(shape, "python", name, lambda code=code: exec(code, names))
            for number in plt.get_fignums():
                plt.close(number)
    get_reusable_executor().shutdown()  # this process could not end before its idle workers


def in_shell(shape, options):
    for name, rest in COMMANDS.items():
        if re.search(options.steps, name) and (name != "demo" or shape == "small"):
            words = [
                sys.executable,
                "-m",
                "omicweft",
                name,
                *shlex.split(rest.format(**vars(options))),
            ]
            run = {"args": words, "check": True, "capture_output": True}
            report(shape, "shell", name, lambda run=run: subprocess.run(**run))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--steps", default="")
    parser.add_argument("--through", nargs="+", default=["python", "shell", "r"])
    parser.add_argument("--jobs", type=int, default=2)
    options, script = parser.parse_args(), Path(__file__).resolve().with_suffix(".R")
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            in_own_process(in_python, shape, options)
            if "shell" in options.through:
                in_shell(shape, options)
            if "r" in options.through:
                subprocess.run(
                    ["Rscript", script, shape, options.steps, str(options.jobs)], check=True
                )
