"""A fitted model, and for each patient the form of it that never saw that patient."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..data.cohort import Cohort
from ..learners.base import Member
from ..models import Model
from ..models.training import Training
from ..tasks.study import Study


@dataclass(frozen=True, eq=False)
class HeldOutModel:
    model: Model
    cohort: Cohort
    """All patients, as the model admits them."""
    training: Study
    left_out_by: np.ndarray
    """Training patients × learners: the member that never saw the patient, or -1."""
    tested: np.ndarray
    """Masks the test patients of `cohort`."""

    @classmethod
    def of(cls, trained: Training) -> Self:
        """With its training patients alone."""
        cohort = trained.training.cohort
        nobody = np.zeros(len(cohort), bool)
        return cls(trained.model, cohort, trained.training, left_out_by(trained), nobody)

    def folds(self) -> Iterator[tuple[Model, np.ndarray]]:
        """Each inner fold's members as a model, with the training patients whom they left out."""
        learners = self.model.fit_.learners
        for choice in np.unique(self.left_out_by, axis=0):
            if (choice >= 0).all():
                members = [c.members[at] for c, at in zip(learners, choice, strict=True)]
                rows = np.flatnonzero((self.left_out_by == choice).all(axis=1))
                yield with_members(self.model, members), rows

    @property
    def trained(self) -> np.ndarray:
        """The position of each training patient in `cohort`."""
        return self.cohort.patients.get_indexer(self.training.cohort.patients)


def left_out_by(trained: Training) -> np.ndarray:
    """See `HeldOutModel`."""
    members = np.full((len(trained.training), len(trained.fits)), -1, np.int32)
    for column, fit in zip(members.T, trained.fits, strict=True):
        folds = [test for _, test in fit.folds]
        if len(folds) > len(fit.members):  # a fold with nothing to learn from has no member
            folds = [test for test in folds if not np.isnan(fit.held_out[test]).all()]
        if len(folds) == len(fit.members):
            for member, test in enumerate(folds):
                column[test] = member
    return members


def with_members(model: Model, members: Sequence[Member]) -> Model:
    """The model with just one member for each learner, and its calibration unchanged."""
    learners = [
        replace(fitted, members=[member])
        for fitted, member in zip(model.fit_.learners, members, strict=True)
    ]
    narrowed = copy(model)
    narrowed.fit_ = replace(model.fit_, learners=learners)
    return narrowed
