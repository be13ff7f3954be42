"""Training several models at once, and what is known of their training patients."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.base import clone

from .. import __version__
from ..alignment.batches import Alignment, warn_of_losses
from ..alignment.offsets import Offsets
from ..learners.clinical import ClinicalLearner
from ..preprocessing.settings import Preprocessing
from ..seeds import as_seed
from ..tasks.covariates import Covariate
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from .inner_cv import InnerCV, Job, cross_fit
from .state import FittedLearner, ModelState, expectations_of, guarded

if TYPE_CHECKING:
    from ._base import Model


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted model, with what is known of its training patients and is not stored with it."""

    model: Model
    training: Study
    """As the learners take it: with its batches aligned."""
    fits: list[InnerCV]

    @classmethod
    def assemble(
        cls, unfitted: Model, training: Study, fits: Mapping[str, InnerCV], guard: bool = True
    ) -> Self:
        """The model from its learners' fits, by name."""
        model, outcome = clone(unfitted), training.outcome
        kept = model.choose(fits, outcome)
        learners = [
            FittedLearner(name, fit.learner.role, fit.learner, fit.parts, fit.members)
            for name, fit in kept.items()
        ]
        sheet = training.cohort.covariates if model.learns_covariates(training) else None
        given, alignment = training.cohort, None
        preprocessing = model.preprocessing or Preprocessing()
        if given.batch is not None:
            alignment = Alignment.fit(training, preprocessing)
            training = replace(training, cohort=alignment.apply(given))
            warn_of_losses(given, training.cohort)
        members = [member for fitted in learners for member in fitted.members]
        expectations = expectations_of(members, training.cohort)
        for name, plain in expectations.items() if guard else ():
            expectations[name] = guarded(plain, training, given.layers[name], preprocessing)
        used = {name: expectation.features for name, expectation in expectations.items()}
        offsets, held_out = _with_offsets(list(kept.values()), training, slice(None))
        model.fit_ = ModelState(
            outcome.name,
            outcome.classes.tolist(),
            expectations,
            [] if sheet is None else [Covariate.fit(values) for _, values in sheet.items()],
            learners,
            model.calibrate(held_out, training),
            __version__,
            origin=training.cohort.origin,
            alignment=alignment and alignment.narrowed(used),
            offsets=offsets,
        )
        return cls(model, training, list(kept.values()))

    def out_of_fold(self) -> Predictions:
        """Each training patient from the inner fit that left it out, calibrated on the others."""
        folds = []
        for rest, fold in self.fits[0].folds:
            _, held_out = _with_offsets(self.fits, self.training, rest)
            others, scores = ([each[rows] for each in held_out] for rows in (rest, fold))
            calibrator = self.model.calibrate(others, self.training.take(rest))
            folds.append(
                self.model.predictions(self.training.cohort.take(fold), scores, calibrator)
            )
        return Predictions.join(folds)


def _with_offsets(
    fits: Sequence[InnerCV], training: Study, known: np.ndarray | slice
) -> tuple[Offsets | None, list[np.ndarray]]:
    """Everyone's held-out scores, with batch offsets from the outcomes of the `known` patients."""
    held_out = [fit.held_out for fit in fits]
    if training.cohort.batch is None:
        return None, held_out
    rows, roles = np.arange(len(training))[known], [fit.learner.role for fit in fits]
    offsets = Offsets.fit([each[rows] for each in held_out], training.take(rows), roles)
    return offsets, offsets.apply(held_out, training.cohort)


def train_all(
    work: Sequence[tuple[Study, Sequence[Model]]],
    n_jobs: int | None,
    progress: bool,
    refit: bool = False,
    unguarded: int = 0,
) -> Iterator[list[Training]]:
    """For each training set in turn, yield its models, trained. Shared learners train once.

    With `refit`, the models are fitted ones, and get the learners that they were trained with.
    The first `unguarded` training sets' models are only scored against labels, and get no guard.
    """
    work = [(training.typed(), models) for training, models in work]
    wanted = [[_jobs(model, training, refit) for model in models] for training, models in work]
    flat = [
        (training, [job for named in jobs for job in named.values()])
        for (training, _), jobs in zip(work, wanted, strict=True)
    ]
    results = cross_fit(flat, n_jobs, progress)
    for at, (done, (training, models), jobs) in enumerate(zip(results, work, wanted, strict=True)):
        fits = iter(done)
        yield [
            Training.assemble(
                model, training, {name: next(fits) for name in named}, at >= unguarded
            )
            for model, named in zip(models, jobs, strict=True)
        ]


def _jobs(model: Model, training: Study, refit: bool) -> dict[str, Job]:
    if refit:
        learners = {fitted.name: fitted.learner for fitted in model.fit_.with_role("omics")}
    else:
        model.check(training)
        learners = model.named_learners()
    if model.learns_covariates(training):
        learners["clinical"] = ClinicalLearner()  # last, where `Stacking` looks for it
    seed = as_seed(model.random_state)
    aligning = None if training.cohort.batch is None else model.preprocessing or Preprocessing()
    return {name: Job(each, model.inner_folds, seed, aligning) for name, each in learners.items()}
