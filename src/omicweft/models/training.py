"""Training several models at once, and what is known of their training patients."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from sklearn.base import clone

from .. import __version__
from ..learners.clinical import ClinicalLearner
from ..seeds import as_seed
from ..tasks.covariates import Covariate
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from .inner_cv import InnerCV, Job, cross_fit
from .state import FittedLearner, ModelState, expectations_of

if TYPE_CHECKING:
    from ._base import Model


@dataclass(frozen=True, eq=False)
class Training:
    """A fitted model, with what is known of its training patients and is not stored with it."""

    model: Model
    training: Study
    fits: list[InnerCV]

    @classmethod
    def assemble(cls, unfitted: Model, training: Study, fits: Mapping[str, InnerCV]) -> Self:
        """The model from its learners' fits, by name."""
        model, outcome = clone(unfitted), training.outcome
        kept = model.choose(fits, outcome)
        learners = [
            FittedLearner(name, fit.learner.role, fit.learner, fit.parts, fit.members)
            for name, fit in kept.items()
        ]
        sheet = training.cohort.covariates if model.learns_covariates(training) else None
        model.fit_ = ModelState(
            outcome.name,
            outcome.classes.tolist(),
            expectations_of([m for fitted in learners for m in fitted.members], training.cohort),
            [] if sheet is None else [Covariate.fit(values) for _, values in sheet.items()],
            learners,
            model.calibrate([fit.held_out for fit in kept.values()], training),
            __version__,
            origin=training.cohort.origin,
        )
        return cls(model, training, list(kept.values()))

    def out_of_fold(self) -> Predictions:
        """Each training patient from the inner fit that left it out, calibrated on the others."""
        folds = []
        for rest, fold in self.fits[0].folds:
            others = [fit.held_out[rest] for fit in self.fits]
            calibrator = self.model.calibrate(others, self.training.take(rest))
            scores = [fit.held_out[fold] for fit in self.fits]
            folds.append(
                self.model.predictions(self.training.cohort.take(fold), scores, calibrator)
            )
        return Predictions.join(folds)


def train_all(
    work: Sequence[tuple[Study, Sequence[Model]]],
    n_jobs: int | None,
    progress: bool,
    refit: bool = False,
) -> Iterator[list[Training]]:
    """For each training set in turn, yield its models, trained. Shared learners train once.

    With `refit`, the models are fitted ones, and get the learners that they were trained with.
    """
    wanted = [[_jobs(model, training, refit) for model in models] for training, models in work]
    flat = [
        (training, [job for named in jobs for job in named.values()])
        for (training, _), jobs in zip(work, wanted, strict=True)
    ]
    results = cross_fit(flat, n_jobs, progress)
    for done, (training, models), jobs in zip(results, work, wanted, strict=True):
        fits = iter(done)
        yield [
            Training.assemble(model, training, {name: next(fits) for name in named})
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
    return {name: Job(learner, model.inner_folds, seed) for name, learner in learners.items()}
