"""The whole job: score models, predict everyone, find the markers, and write it all down."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from anndata import AnnData
from mudata import MuData

from .. import parallel, tl
from ..data.columns import Column, has_column
from ..errors import InputError, Option, check_number
from ..evaluation.design import FOLDS, Design
from ..evaluation.evaluate import Evaluation, checked, evaluate, with_baselines
from ..evaluation.permutation import permutation_test
from ..explain.stability import PAIRS
from ..graphs.rbridge import Backend
from ..models import Model
from ..models.registry import DEFAULT_MODELS
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..tasks.study import Study
from ..tasks.target import Target
from ..tl.record import (
    check_key,
    record_evaluation,
    record_model,
    record_tables,
    record_validation,
    settings_of,
)
from ..validation.appraisal import Appraisal
from ..validation.external import NewCohort
from ..validation.patients import Patients, in_development
from . import files, folder, summary
from .choices import Models, chosen_models
from .fingerprint import described, fingerprint
from .text import say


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
    test: MuData | AnnData | None = None,
    group: Column | None = None,
    batch: str | None = None,
    by: Sequence[str] = (),
    folds: int | Column = FOLDS,
    repeats: int = 1,
    positive: object = None,
    threshold: float | None = None,
    permutations: int = 0,
    stability: int = PAIRS,
    panel: bool = False,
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
    test
        Another cohort, on which the final model is then validated as by
        :func:`omicweft.tl.validate`. Its results go under ``"validation"`` in `data`.
    batch
        A column of batches or cohorts, which each fit puts on a common scale, and within which the
        model is also scored. As the `group` too, each is left out in turn.
    by
        Columns within whose levels to score again; see :func:`omicweft.get.subgroups`.
    threshold
        For :func:`omicweft.get.thresholds`, in place of the one from training.
    permutations
        Also test each model against this many shuffles of the outcome.
    stability
        Pairs of halves of the patients in which to rank the markers again; 0 for none.
    panel
        Also find a few markers that suffice, with their equation: :func:`omicweft.tl.panel`.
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
    :func:`~omicweft.tl.stability` write under the name of the first model. The evaluation also has
    the tables for TRIPOD+AI that :func:`omicweft.tl.validate` lists.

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
    check_number("stability", stability, 0, whole=True)
    chosen = chosen_models(
        models, settings, transform, random_state=seed, backend=backend, device=device
    )
    wanted = Target(target, time, event, task, times, covariates, entry)
    check_key(data, next(iter(chosen)), target, time, split, group, batch, *wanted.covariate_names)
    design = Design.of(
        data, wanted, split=split, group=group, batch=batch, folds=folds, repeats=repeats, seed=seed
    )
    chosen = with_baselines(design, chosen)
    design = checked(design, chosen)
    by = [by] if isinstance(by, str) else list(by)
    new = None
    if test is not None:
        new = _test_cohort(test, data, wanted, design, group, batch, by, threshold)
        by = [name for name in by if has_column(data, name) or not has_column(test, name)]
    job = Job(
        data,
        Study(design.cohort, wanted.outcome(data)),
        design,
        chosen,
        Appraisal.of(data, design.scored, by, batch, threshold),
        new,
        positive,
        permutations,
        stability,
        bool(panel),
        parallel.processes(n_jobs),
        verbose,
    )
    if out is None:
        job.show(job.analyse())
    else:
        job.run_in(Path(out), overwrite)
    return data if copy else None


def _test_cohort(
    test: MuData | AnnData,
    data: MuData | AnnData,
    target: Target,
    design: Design,
    group: Column | None,
    batch: str | None,
    by: list[str],
    threshold: float | None,
) -> NewCohort:
    """The test cohort, read as the training one was, with those of the columns that it has."""
    if not isinstance(target.column, str):
        raise InputError(t"With {Option('test')}, the target must be a column's name.")

    def there(name: Any) -> Any:
        return name if isinstance(name, str) and has_column(test, name) else None

    outcome = design.training.outcome
    new = NewCohort.of(
        test,
        replace(target, task=outcome.task, times=outcome.settings.get("times")),
        Patients(data, design.training),
        group=there(group),
        batch=there(batch),
        by=[name for name in by if there(name)],
        threshold=threshold,
    )
    new.check_classes(outcome.classes)
    return new


@dataclass(frozen=True, eq=False)
class Job:
    data: MuData | AnnData
    everyone: Study
    design: Design
    models: dict[str, Model]
    appraisal: Appraisal
    test: NewCohort | None
    positive: object
    permutations: int
    stability: int
    panel: bool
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
        job, writers = self._description(), self._writers()
        # A fit does record its backend, so it is reused only for the same one.
        backends = [model.get_params().get("backend") for model in self.models.values()]
        with (
            folder.claim(out, job["fingerprint"], writers, overwrite) as fits,
            parallel.resuming(fits, f"{job['fingerprint']} {backends}", self._say_resumed),
        ):
            findings = self.analyse()
            names = folder.publish(out, job, writers)
        self.show(findings + summary.written(names, out))

    def analyse(self) -> str:
        """Do every step, record each in the data, and return what was found."""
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
        self._record(evaluation)
        tl.attribute(data, key, n_jobs=self.n_jobs)
        if self.stability:
            tl.stability(
                data,
                key,
                n_pairs=self.stability,
                random_state=design.seed,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
            )
        if self.panel:
            tl.panel(data, key, random_state=design.seed)
        findings = summary.run_summary(data, key)
        if self.test:
            validation = self.test.validate(
                evaluation.final_model, True, self.positive, design.seed
            )
            record_validation(data, files.VALIDATION, validation)
            for name in (key, "evaluation"):
                data.uns[name]["tested_under"] = files.VALIDATION
            findings += f"\n\n{summary.validation_summary(data, files.VALIDATION)}"
        return findings

    def _record(self, evaluation: Evaluation) -> None:
        data, key = self.data, self.key
        shown = [*evaluation.final_model.covariates_, *self.appraisal.by]
        tables = self.appraisal.tables(evaluation, {key: evaluation.final_model})
        tables |= in_development(data, self.everyone, evaluation, shown)
        shuffled = {}
        if self.permutations:
            shuffled["permutation_test"] = permutation_test(
                evaluation, self.models, self.permutations, self.n_jobs, self.verbose
            )
        record_model(data, key, evaluation)
        record_evaluation(data, "evaluation", evaluation, **shuffled)
        for name in (key, "evaluation"):
            record_tables(data, name, tables)

    def _writers(self) -> dict[str, folder.Writer]:
        task = self.design.training.outcome.task
        writers = files.of_run(
            self.data,
            self.key,
            task,
            by=bool(self.appraisal.by),
            gains=f"{self.key}_omics" in self.models,
            panel=self.panel,
            tested=self.test is not None,
            model=self.models[self.key].storable,
        )
        if self.test:
            by = bool(self.test.appraisal.by)
            writers |= files.of_validation(self.data, task, by=by, under=f"{files.VALIDATION}/")
        return writers

    def _description(self) -> dict[str, Any]:
        # The backend changes no result, so it does not make another job.
        models = [[name, settings_of(m) | {"backend": None}] for name, m in self.models.items()]
        settings = {
            "target": self.design.training.outcome.name,
            "positive": None if self.positive is None else str(self.positive),
            "by": [*self.appraisal.by, *(self.test.appraisal.by if self.test else ())],
            "threshold": self.appraisal.threshold,
            "permutations": self.permutations,
            "seed": self.design.seed,
            "stability": self.stability,
            "panel": self.panel,
            "models": models,
        }
        test = self.test.whole if self.test else None
        return described(fingerprint(self.design, test, settings), settings)

    def _say_resumed(self, found: int, wanted: int) -> None:
        self.show(f"Resuming: {found} of {wanted} fits were finished by an earlier run.")
