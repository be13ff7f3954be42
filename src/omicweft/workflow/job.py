"""The whole job: score models, predict everyone, find the markers, and write it all down."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import get, io, parallel, tl
from ..data.cohort import modalities
from ..data.columns import Column
from ..errors import check_number
from ..evaluation.design import FOLDS, Design
from ..evaluation.evaluate import Evaluation, checked, evaluate, with_baselines
from ..evaluation.permutation import permutation_test
from ..explain.stability import PAIRS
from ..graphs.rbridge import Backend
from ..models import Model
from ..models.registry import DEFAULT_MODELS
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..tasks.target import Target
from ..tl.record import check_key, record_evaluation, record_model, settings_of
from . import folder, summary
from .choices import Models, chosen_models, processes
from .fingerprint import fingerprint
from .text import say

PAIRS_AFTER_ONE_FIT = 3
"""A run with a split trains one model, which more refits than these would outlast."""


def run(
    data: Data,
    target: Column,
    *,
    out: str | os.PathLike[str] | None = None,
    models: Models = DEFAULT_MODELS,
    time: Column | None = None,
    event: object = None,
    entry: Column | None = None,
    task: str = "auto",
    times: Sequence[float] | None = None,
    covariates: Sequence[str] = (),
    split: Column | None = None,
    group: Column | None = None,
    folds: int = FOLDS,
    repeats: int = 1,
    positive: object = None,
    permutations: int = 0,
    stability: int | None = None,
    transform: Mapping[str, str] | None = None,
    backend: Backend = "auto",
    device: str | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    overwrite: bool = False,
    copy: bool = False,
    **settings: Any,
) -> Data | None:
    """Do the whole job, as ``omicweft run`` does: score, predict, find markers, and report.

    Parameters
    ----------
    data, target, time, event, entry, task, times, covariates
        As in :func:`omicweft.tl.ensemble`.
    split, group, folds, repeats, positive
        As in :func:`omicweft.tl.ensemble`.
    out
        The folder for the report, the tables, the model and ``results.h5mu``. None writes no file.
        The same job, run again, resumes from the fits that it finished there.
    models
        Names or estimators, as in :func:`omicweft.tl.evaluate`. The predictions, the markers and
        the model file are those of the first.
    permutations
        Also test each model against this many shuffles of the outcome.
    stability
        Pairs of halves to refit, to test the markers; 0 for none. None is 5, or 3 with a split.
    transform
        The kind of values in a layer, where it is not to be detected, as ``{"rna": "counts"}``.
    backend, device, random_state
        For the models given by name. The seed also makes the folds.
    n_jobs
        Processes to fit with; None for the cores, up to 8. The result does not depend on it.
    verbose
        Show progress, and print what was found.
    overwrite
        Replace another job's results in `out`. Files that omicweft did not write always stay.
    copy
        Write to a copy of `data`, and return it.
    **settings
        For each model that has them, as ``decision="balanced"``.

    Returns
    -------
    The copy if `copy`, else None. It holds what :func:`omicweft.tl.evaluate` writes under
    ``"evaluation"``, and what :func:`~omicweft.tl.ensemble`, :func:`~omicweft.tl.attribute` and
    :func:`~omicweft.tl.stability` write under the name of the first model.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(60, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.run(data, "outcome", models=["ridge"], folds=2, stability=0, n_jobs=1, verbose=False)
    >>> data.uns["evaluation"]["verdict"][:18]
    'ridge beats chance'
    """
    data, seed = writable(data, copy), as_seed(random_state)
    check_number("permutations", permutations, 0, whole=True)
    check_number("stability", stability or 0, 0, whole=True)
    chosen = chosen_models(
        models, settings, transform, random_state=seed, backend=backend, device=device
    )
    wanted = Target(target, time, event, task, times, covariates, entry)
    check_key(data, next(iter(chosen)), target, time, split, group, *wanted.covariate_names)
    design = Design.of(
        data, wanted, split=split, group=group, folds=folds, repeats=repeats, seed=seed
    )
    if stability is None:
        stability = PAIRS if design.folds else PAIRS_AFTER_ONE_FIT
    chosen = with_baselines(design, chosen)
    job = Job(
        data,
        checked(design, chosen),
        chosen,
        positive,
        permutations,
        stability,
        processes(n_jobs),
        verbose,
    )
    if out is None:
        job.show(job.findings(job.analyse()))
    else:
        job.run_in(Path(out), overwrite)
    return data if copy else None


@dataclass(frozen=True, eq=False)
class Job:
    data: MuData | AnnData
    design: Design
    models: dict[str, Model]
    positive: object
    permutations: int
    stability: int
    n_jobs: int
    verbose: bool

    @property
    def key(self) -> str:
        """The first model's name, under which its results go."""
        return next(iter(self.models))

    def show(self, text: str) -> None:
        if self.verbose:
            say(text)

    def run_in(self, out: Path, overwrite: bool) -> None:
        """Analyse, resuming from the fits in `out`, and write the files there."""
        described, writers = self._description(), self._writers()
        # A fit does record its backend, so it is reused only for the same one.
        backends = [model.get_params().get("backend") for model in self.models.values()]
        with (
            folder.claim(out, described["fingerprint"], writers, overwrite) as fits,
            parallel.resuming(fits, f"{described['fingerprint']} {backends}", self._say_resumed),
        ):
            evaluation = self.analyse()
            folder.publish(out, described, {n: partial(w, evaluation) for n, w in writers.items()})
        self.show(self.findings(evaluation))
        self.show(
            f"\nWrote {', '.join(name for name in writers if (out / name).exists())} to {out}"
        )

    def analyse(self) -> Evaluation:
        """Do every step, and record each in the data."""
        data, key, design = self.data, self.key, self.design
        if notes := summary.reading_summary(data):
            self.show(notes)
        self.show(summary.cohort_summary(design, self.models[key].preprocessing))
        evaluation = evaluate(
            design,
            self.models,
            positive=self.positive,
            final=True,
            n_jobs=self.n_jobs,
            progress=self.verbose,
        )
        tables = {}
        if self.permutations:
            tables["permutation_test"] = permutation_test(
                evaluation, self.models, self.permutations, self.n_jobs, self.verbose
            )
        record_model(data, key, evaluation)
        record_evaluation(data, "evaluation", evaluation, **tables)
        tl.attribute(data, key)
        if self.stability:
            tl.stability(
                data,
                key,
                n_pairs=self.stability,
                random_state=design.seed,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
        return evaluation

    def findings(self, evaluation: Evaluation) -> str:
        data, key = self.data, self.key
        parts = [
            summary.result_summary(evaluation, evaluation.final_model),
            summary.marker_summary(get.biomarkers(data, key), evaluation.omics_beat_chance),
        ]
        if self.permutations:
            table = get.permutation_test(data).round(3).to_string(index=False)
            parts.append(f"\nPermutation test\n{table}")
        return "\n".join(parts)

    def _writers(self) -> dict[str, Callable[[Evaluation, Path], None]]:
        """What writes each file. They are named before any training, to claim the folder."""
        from .. import report  # loads matplotlib

        data, key = self.data, self.key
        tables = {
            "metrics.csv": lambda evaluation: evaluation.metrics,
            "comparisons.csv": lambda evaluation: evaluation.comparisons,
            "checks.csv": lambda _: get.checks(data, key),
            "within.csv": lambda evaluation: (
                evaluation.within if evaluation.within_draws else pd.DataFrame()
            ),
            "predictions.csv": lambda _: get.predictions(data, key),
            "biomarkers.csv": lambda _: get.biomarkers(data, key),
        }
        if f"{key}_omics" in self.models:
            tables["added_value.csv"] = lambda evaluation: evaluation.added_value
        writers: dict[str, Callable[[Evaluation, Path], None]] = {
            "report.html": lambda _, path: report.write(data, path, key=key),
            **{name: partial(_write_table, table) for name, table in tables.items()},
            "results.h5mu": lambda _, path: io.write_h5mu(_as_mudata(data), path),
        }
        if self.models[key].storable:
            writers["model.omicweft"] = lambda evaluation, path: evaluation.final_model.save(path)
        return writers

    def _description(self) -> dict[str, Any]:
        # The backend changes no result, so it does not make another job.
        models = [[name, settings_of(m) | {"backend": None}] for name, m in self.models.items()]
        settings = {
            "target": self.design.training.outcome.name,
            "positive": None if self.positive is None else str(self.positive),
            "permutations": self.permutations,
            "seed": self.design.seed,
            "stability": self.stability,
            "models": models,
        }
        return {
            "fingerprint": fingerprint(self.design, settings),
            "omicweft": version("omicweft"),
            **settings,
        }

    def _say_resumed(self, found: int, wanted: int) -> None:
        self.show(f"Resuming: {found} of {wanted} fits were finished by an earlier run.")


def _write_table(table: Callable[[Evaluation], Any], evaluation: Evaluation, path: Path) -> None:
    if len((found := table(evaluation)).columns):
        io.write_table(found, path)


def _as_mudata(data: MuData | AnnData) -> MuData:
    if isinstance(data, MuData):
        return data
    [name] = modalities(data)
    whole = MuData({name: data})
    whole.obs, whole.uns = data.obs, data.uns
    whole.obsm.update(data.obsm)
    return whole
