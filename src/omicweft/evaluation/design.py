"""Who trains and who is scored: cross-validation, a given split, or an external cohort."""

import numbers
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import checks
from ..data.cohort import Cohort
from ..data.columns import Column, batch_labels, column, group_codes, has_column, split_roles
from ..errors import InputError, check_number, examples
from ..preprocessing.settings import Preprocessing
from ..tasks.study import Study
from ..tasks.target import Target

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    training: Study
    test: np.ndarray
    """Positions in the design's `cohort`."""


@dataclass(frozen=True, eq=False)
class Design:
    cohort: Cohort
    """All patients of the data that holds the scored ones."""
    training: Study
    """Whom the final model learns from."""
    scored: Study
    """The held-out patients, with their labels as positions in the training classes."""
    splits: list[Split]
    folds: int
    """0 unless cross-validated."""
    seed: int
    replicated: pd.DataFrame | None = None
    """The test patients who repeat a training patient, and so are not scored."""
    preprocessing: Preprocessing | None = None
    """That of the first model, by which the checks judge a layer usable."""

    @classmethod
    def of(
        cls,
        data: MuData | AnnData,
        target: Column | Target,
        *,
        split: Column | None = None,
        test: MuData | AnnData | None = None,
        group: Column | None = None,
        batch: Column | None = None,
        folds: int | Column = FOLDS,
        repeats: int = 1,
        seed: int = 0,
    ) -> Self:
        given_folds = isinstance(folds, str) or np.ndim(folds) > 0
        if not given_folds:
            check_number("folds", folds, 2, whole=True)
        check_number("repeats", repeats, 1, whole=True)
        in_folds = given_folds or (folds, repeats) != (FOLDS, 1)
        if (split is not None) + (test is not None) + in_folds > 1:
            raise InputError("Give only one of a split, a test cohort, or folds and repeats.")
        target = Target.of(target)
        if both := [
            c for c in (split, group) if isinstance(c, str) and c in target.covariate_names
        ]:
            raise InputError(
                f"The covariate {both[0]!r} also decides who is held out, so its values there are "
                "never seen in training: leave it out."
            )
        study = Study.of(data, target, group, batch)
        if split is not None:
            trains, tests = split_roles(column(data, split, "split"))
            _check_groups_apart(study, trains, tests)
            return cls.held_out(study.training(trains), study, study.usable(tests), seed)
        if test is not None:
            if not isinstance(target.column, str) or not (target.time is None or target.names[1:]):
                raise InputError("With a test cohort, the target must be a column's name.")
            shares_group = isinstance(group, str) and group in test.obs
            # The training data decide the task, and a covariate may be lacking, as a layer may.
            there = [name for name in target.covariate_names if has_column(test, name)]
            target = replace(target, task=study.outcome.task, covariates=there)
            external = Study.of(test, target, group if shares_group else None)
            external = replace(external, cohort=_in_batches(external.cohort, test, study.cohort))
            training = study.training()
            _check_no_shared_patient(training.cohort, external.cohort)
            return cls.held_out(training, external, external.usable(), seed)
        training = study.training()
        if _groups_are_batches(training) and not given_folds:
            return cls.by_batch(study.cohort, training, seed)
        training = checks.with_replicates_grouped(training)
        if not isinstance(folds, numbers.Integral):
            if repeats > 1:
                raise InputError("Folds that are given cannot be repeated: leave out the repeats.")
            return cls.in_given_folds(study.cohort, training, column(data, folds, "fold"), seed)
        folds = int(folds)
        # Each fold's training patients are folded again, which takes two of a class.
        training.outcome.check_learnable(4 if folds == 2 else folds, f"for {folds} folds")
        return cls.in_folds(study.cohort, training, folds, repeats, seed)

    @classmethod
    def held_out(cls, training: Study, source: Study, test: np.ndarray, seed: int) -> Self:
        if not len(test):
            raise InputError(
                f"No test patient has both a layer and a label in {training.outcome.name!r}: "
                "to predict unlabelled patients, fit a model and use it on them."
            )
        # The test patients give way, so that none of them changes the fit.
        training = checks.with_replicates_grouped(training)
        shared = checks.shared_patients(training.cohort, source.cohort.take(test))
        if not len(test := test[~source.cohort.patients[test].isin(shared["test"])]):
            raise InputError(
                "Every test patient is nearly identical to a training patient "
                f"({examples(shared['test'])}): test on patients who had no part in training."
            )
        scored = checks.with_replicates_grouped(source.take(test))
        training.outcome.check_comparable(scored.outcome)
        scored = replace(scored, outcome=scored.outcome.against(training.outcome.classes))
        splits = [Split(0, training, test)]
        return cls(
            source.cohort, training, scored, splits, 0, seed, shared if len(shared) else None
        )

    @classmethod
    def in_folds(cls, cohort: Cohort, training: Study, folds: int, repeats: int, seed: int) -> Self:
        positions = cohort.patients.get_indexer(training.cohort.patients)
        splits = [
            Split(repeat, training.take(train), positions[test])
            for repeat, own in enumerate(np.random.SeedSequence(seed).generate_state(repeats))
            for train, test in training.folds(folds, int(own))
        ]
        if training.groups is not None and (
            training.units < folds or min(split.training.units for split in splits) < 2
        ):
            raise InputError(
                f"{training.units} groups are too few for {folds} folds, each of which must "
                "train on at least two: use fewer folds, or give a split."
            )
        return cls._cross_validated(cohort, training, splits, folds, seed)

    @classmethod
    def in_given_folds(cls, cohort: Cohort, training: Study, marks: pd.Series, seed: int) -> Self:
        """`marks` has the fold of each patient of the `cohort`."""
        positions = cohort.patients.get_indexer(training.cohort.patients)
        folds, patients = group_codes(marks.iloc[positions]), training.cohort.patients
        if (folds < 0).any():
            raise InputError(
                f"Patient {examples(patients[folds < 0])} has a label but no fold: give every "
                "labelled patient a fold."
            )
        if folds.max() < 1:
            raise InputError("All labelled patients are in one fold: give at least two folds.")
        if training.groups is not None:
            spread = pd.Series(folds).groupby(training.groups).transform("nunique").to_numpy() > 1
            if spread.any():
                raise InputError(
                    f"Patient {examples(patients[spread])} shares a group with, or is a replicate "
                    "of, a patient in another fold: put them in one fold."
                )
        splits = [
            Split(0, training.take(np.flatnonzero(folds != fold)), positions[folds == fold])
            for fold in range(folds.max() + 1)
        ]
        return cls._cross_validated(cohort, training, splits, len(splits), seed)

    @classmethod
    def _cross_validated(
        cls, cohort: Cohort, training: Study, splits: list[Split], folds: int, seed: int
    ) -> Self:
        if not all(split.training.outcome.varies for split in splits):
            raise InputError(
                f"Without one of the folds, {training.outcome.name!r} is alike in all training "
                "patients: it varies in too few patients or groups to be cross-validated."
            )
        return cls(cohort, training, training, splits, folds, seed)

    @cached_property
    def findings(self) -> list[checks.Finding]:
        """Of the checks, which see no test patient's label."""
        found = checks.run_checks(self.training, self.preprocessing)
        if self.replicated is None:
            return found
        shared = checks.of_test_patients(self.replicated)
        return [shared, *(f for f in found if (f.check, f.level) != (shared.check, "ok"))]

    def with_preprocessing(self, preprocessing: Preprocessing | None) -> Self:
        return replace(self, preprocessing=preprocessing)

    def warn(self) -> None:
        """Run the checks, and issue a warning for each serious finding."""
        checks.warn_of(self.findings)

    @classmethod
    def by_batch(cls, cohort: Cohort, training: Study, seed: int) -> Self:
        """Each batch is left out in turn. Within a fit, the other batches may share folds."""
        positions, batches = cohort.patients.get_indexer(training.cohort.patients), training.batches
        mixed, splits = checks.with_replicates_grouped(replace(training, groups=None)), []
        assert batches is not None
        for batch in np.unique(batches).tolist():
            out = batches == batch
            # A patient who is also in the batch that is left out does not train.
            shared = out if mixed.groups is None else np.isin(mixed.groups, mixed.groups[out])
            rest = mixed.take(np.flatnonzero(~shared))
            rest.check_batches()
            rest.outcome.observed().check_learnable(2, "to be learned without each batch")
            splits.append(Split(0, rest, positions[out]))
        return cls(cohort, mixed, training, splits, len(splits), seed)

    @property
    def repeats(self) -> int:
        return self.splits[-1].repeat + 1

    def __str__(self) -> str:
        patients = len(self.scored)
        if not self.folds:
            return f"{patients} test patients, after training on {len(self.training)}"
        if _groups_are_batches(self.scored):
            return f"{patients} patients, with each of {self.folds} batches left out in turn"
        kind = "stratified" if self.training.groups is None else "grouped"
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{patients} patients in {self.folds}-fold {kind} cross-validation{repeated}"


def _groups_are_batches(study: Study) -> bool:
    if study.groups is None or (batches := study.batches) is None:
        return False
    pairs = set(zip(study.groups, batches, strict=True))
    return len(pairs) == study.units == len(set(batches))


def _in_batches(external: Cohort, data: MuData | AnnData, training: Cohort) -> Cohort:
    """An external cohort with the batches that it names, or else as one new batch."""
    if training.batch is None:
        return external
    name = str(training.batch.name)
    labels = (
        name if has_column(data, name) else pd.Series("(test cohort)", data.obs_names, name=name)
    )
    return replace(external, batch=batch_labels(data, labels))


def _check_groups_apart(study: Study, trains: np.ndarray, tests: np.ndarray) -> None:
    if study.groups is not None:
        shared = tests & np.isin(study.groups, study.groups[trains & study.outcome.known])
        if shared.any():
            raise InputError(
                f"Test patient {examples(study.cohort.patients[shared])} shares a group with "
                "training patients: put each group on one side of the split."
            )


def _check_no_shared_patient(training: Cohort, test: Cohort) -> None:
    if len(shared := test.patients.intersection(training.patients)):
        raise InputError(
            f"Patient {examples(shared)} is in both the training and the test cohort: remove "
            "them from one or, if they are different people, give them different IDs."
        )
