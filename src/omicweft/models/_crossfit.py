"""Training: every learner once on each inner fold, in parallel, and nothing twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from joblib import delayed
from threadpoolctl import ThreadpoolController

from ..data.preprocessing import NothingToLearnError
from ..data.study import Fold, Study
from ..parallel import run_all
from ._learner import JOINT, Learner, Member, stack


@dataclass(frozen=True)
class Job:
    """A learner to cross-fit. Equal jobs on the same patients are done once."""

    learner: Learner
    inner_folds: int
    seed: int


@dataclass(frozen=True, eq=False)
class CrossFit:
    """A learner's members, and each training patient's scores from the member that left it out."""

    parts: list[str]
    members: list[Member]
    folds: list[Fold]
    held_out: np.ndarray


def cross_fit(
    work: Sequence[tuple[Study, Sequence[Job]]], n_jobs: int | None, progress: bool
) -> Iterator[list[CrossFit]]:
    """For each training set in turn, yield the result of each of its jobs."""
    distinct = [[job for i, job in enumerate(jobs) if job not in jobs[:i]] for _, jobs in work]
    folded = [
        [(job, training.folds(job.inner_folds, job.seed)) for job in jobs]
        for (training, _), jobs in zip(work, distinct, strict=True)
    ]
    tasks = [
        delayed(_fit_member)(job, training, fold, index)
        for (training, _), own in zip(work, folded, strict=True)
        for job, folds in own
        for index, fold in enumerate(folds)
    ]
    results = run_all(tasks, n_jobs, "Training", progress)
    for (training, jobs), once, own in zip(work, distinct, folded, strict=True):
        done = [_collect(job, training, folds, results) for job, folds in own]
        yield [done[once.index(job)] for job in jobs]
    next(results, None)  # lets joblib and the bar finish


def _collect(
    job: Job,
    training: Study,
    folds: list[Fold],
    results: Iterator[tuple[Member, np.ndarray] | NothingToLearnError],
) -> CrossFit:
    parts = _parts(job.learner, training)
    held_out = np.full((len(training), len(parts), len(training.outcome.classes)), np.nan)
    members = []
    for (_, test), result in zip(folds, results, strict=False):
        if not isinstance(result, NothingToLearnError):
            members.append(result[0])
            held_out[test] = result[1]
    if not members:
        raise NothingToLearnError
    return CrossFit(parts, members, folds, held_out)


def _parts(learner: Learner, training: Study) -> list[str]:
    return list(training.cohort.layers) if learner.per_layer else [JOINT]


@cache
def _libraries() -> ThreadpoolController:
    """Finding the loaded libraries takes as long as a small fit."""
    return ThreadpoolController()


def _fit_member(
    job: Job, training: Study, fold: Fold, index: int
) -> tuple[Member, np.ndarray] | NothingToLearnError:
    train, test = fold
    seed = int(np.random.SeedSequence([job.seed, index]).generate_state(1)[0] >> 1)
    # One BLAS thread rounds alike for any number of jobs.
    with _libraries().limit(limits=1, user_api="blas"):
        try:
            member = job.learner.fit(training.take(train), seed)
        except NothingToLearnError as error:
            return error  # the other folds may do better
        parts, classes = _parts(job.learner, training), len(training.outcome.classes)
        return member, stack(member, training.cohort.take(test), parts, classes)
