"""Training: every learner once on each inner fold, in parallel, and nothing twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
from joblib import delayed
from threadpoolctl import ThreadpoolController

from ..alignment.batches import Alignment
from ..learners.base import JOINT, BaseLearner, Member, stack
from ..parallel import run_all
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..tasks.study import Fold, Study

type Result = tuple[Member, np.ndarray] | None
"""A member with its scores of the held-out fold; None if there was nothing to learn."""


@dataclass(frozen=True)
class Job:
    """A learner to cross-fit. Equal jobs on the same patients are done once."""

    learner: BaseLearner
    inner_folds: int
    seed: int
    preprocessing: Preprocessing | None = None
    """By which batches are aligned; None without batches."""


@dataclass(frozen=True, eq=False)
class InnerCV:
    """A learner's members, and each training patient's scores from the member that left it out."""

    learner: BaseLearner
    parts: list[str]
    members: list[Member]
    folds: list[Fold]
    held_out: np.ndarray


def cross_fit(
    work: Sequence[tuple[Study, Sequence[Job]]], n_jobs: int | None, progress: bool
) -> Iterator[list[InnerCV]]:
    """For each training set in turn, yield the result of each of its jobs."""
    plans = [_plan(training, jobs) for training, jobs in work]
    tasks = [
        delayed(_fit_fold)(jobs, training, fold, index)
        for (training, _), plan in zip(work, plans, strict=True)
        for jobs, folds in plan
        for index, fold in enumerate(folds)
    ]
    results = run_all(tasks, n_jobs, "Training", progress)
    for (training, wanted), plan in zip(work, plans, strict=True):
        order, done = [], []
        for jobs, folds in plan:
            by_job = zip(*islice(results, len(folds)), strict=True)
            order += jobs
            done += [
                _collect(job, training, folds, fits) for job, fits in zip(jobs, by_job, strict=True)
            ]
        yield [done[order.index(job)] for job in wanted]
    next(results, None)  # lets joblib and the bar finish


def _plan(training: Study, jobs: Sequence[Job]) -> list[tuple[list[Job], list[Fold]]]:
    """The distinct jobs, by the folds that they share. A fold is screened once for them all."""
    sharing: dict[tuple[int, int, str], list[Job]] = defaultdict(list)
    for job in jobs:
        if job not in (alike := sharing[job.inner_folds, job.seed, repr(job.preprocessing)]):
            alike.append(job)
    return [(alike, training.folds(count, seed)) for (count, seed, _), alike in sharing.items()]


def _collect(
    job: Job,
    training: Study,
    folds: list[Fold],
    results: Sequence[Result],
) -> InnerCV:
    parts = _parts(job.learner, training)
    held_out = np.full((len(training), len(parts), len(training.outcome.classes)), np.nan)
    members = []
    for (_, test), result in zip(folds, results, strict=True):
        if result is not None:
            members.append(result[0])
            held_out[test] = result[1]
    if not members:
        raise NothingToLearnError
    return InnerCV(job.learner, parts, members, folds, held_out)


def _parts(learner: BaseLearner, training: Study) -> list[str]:
    return list(training.cohort.layers) if learner.per_layer else [JOINT]


@cache
def _libraries() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small fit."""
    return ThreadpoolController()


def _fit_fold(jobs: Sequence[Job], training: Study, fold: Fold, index: int) -> list[Result]:
    seed = int(np.random.SeedSequence([jobs[0].seed, index]).generate_state(1)[0] >> 1)
    train, test = training.take(fold[0]), training.cohort.take(fold[1])
    classes, results = len(training.outcome.classes), list[Result]()
    # One BLAS thread rounds alike for any number of jobs.
    with _libraries().limit(limits=1, user_api="blas"):
        if preprocessing := jobs[0].preprocessing:
            # Among those who centre a batch, each one's values mirror the others' outcomes.
            alignment = Alignment.fit(train, preprocessing)
            train = replace(train, cohort=alignment.apply(train.cohort))
            test = alignment.including(test, preprocessing).apply(test)
        for job in jobs:
            try:
                member = job.learner.fit_cohort(train, seed)
                results.append(
                    (member, stack(member, test, _parts(job.learner, training), classes))
                )
            except NothingToLearnError:
                results.append(None)  # the other folds may do better
    return results
