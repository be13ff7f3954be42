"""Training several models at once, and what is known of their training patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Self

from sklearn.base import clone

from ..seeds import as_seed
from ..tasks.covariates import Covariate
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from ._crossfit import InnerCV, Job, cross_fit
from ._fit import FittedLearner, ModelState, expectations_of

if TYPE_CHECKING:
    from ._base import Model


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted model, with what is known of its training patients and is not stored with it."""

    model: Model
    training: Study
    fits: list[InnerCV]

    @classmethod
    def assemble(cls, unfitted: Model, training: Study, fits: list[InnerCV]) -> Self:
        model, outcome = clone(unfitted), training.outcome
        own, sheet = len(fits) - len(model._clinical(training)), training.cohort.covariates
        covariates = [] if sheet is None or own == len(fits) else [sheet[name] for name in sheet]
        fits = [*model._keep(fits[:own], outcome), *fits[own:]]
        model.fit_ = ModelState(
            outcome.name,
            outcome.classes.tolist(),
            expectations_of([member for fit in fits for member in fit.members], training.cohort),
            [Covariate.fit(values) for values in covariates],
            [FittedLearner(fit.parts, fit.members) for fit in fits],
            model._judge([fit.held_out for fit in fits], training),
        )
        return cls(model, training, fits)

    def out_of_fold(self) -> Predictions:
        """Each training patient from the inner fit that left it out, calibrated on the others."""
        folds = []
        for rest, fold in self.fits[0].folds:
            others = [fit.held_out[rest] for fit in self.fits]
            judge = self.model._judge(others, self.training.take(rest))
            scores = [fit.held_out[fold] for fit in self.fits]
            folds.append(self.model._predictions(self.training.cohort.take(fold), scores, judge))
        return Predictions.join(folds)


def train_all(
    work: Sequence[tuple[Study, Sequence[Model]]], n_jobs: int | None, progress: bool
) -> Iterator[list[Training]]:
    """For each training set in turn, yield its models, trained. Shared learners train once."""
    wanted = []
    for training, models in work:
        for model in models:
            model.check(training)
        wanted.append([_jobs(model, training) for model in models])
    flat = [(own[0], list(chain(*jobs))) for own, jobs in zip(work, wanted, strict=True)]
    results = cross_fit(flat, n_jobs, progress)
    for done, (training, models), jobs in zip(results, work, wanted, strict=True):
        fits = iter(done)
        yield [
            Training.assemble(model, training, list(islice(fits, len(own))))
            for model, own in zip(models, jobs, strict=True)
        ]


def _jobs(model: Model, training: Study) -> list[Job]:
    seed = as_seed(model.random_state)
    learners = [*model.learners(), *model._clinical(training)]
    return [Job(learner, model.inner_folds, seed) for learner in learners]
