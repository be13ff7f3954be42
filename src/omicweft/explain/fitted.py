"""A fitted model, and for each patient the form of it that never saw that patient."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..data.cohort import Cohort
from ..learners.base import Member
from ..models._base import Model
from ..models._trained import Training
from ..tasks.study import Study


@dataclass(frozen=True, eq=False)
class HeldOutModel:
    model: Model
    cohort: Cohort
    """All patients, as the model admits them."""
    training: Study
    left_out_by: np.ndarray
    """Training patients × committees: the member that never saw the patient, or -1."""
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
        committees = self.model.fit_.committees
        for own in np.unique(self.left_out_by, axis=0):
            if (own >= 0).all():
                members = [c.members[at] for c, at in zip(committees, own, strict=True)]
                rows = np.flatnonzero((self.left_out_by == own).all(axis=1))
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
    """The model with just one member in each committee, and its calibration unchanged."""
    committees = [
        replace(committee, members=[member])
        for committee, member in zip(model.fit_.committees, members, strict=True)
    ]
    narrowed = copy(model)
    narrowed.fit_ = replace(model.fit_, committees=committees)
    return narrowed
