"""Labelled patients to learn from, and their folds."""

import warnings
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.cohort import Cohort, feature_name
from ..data.columns import Column, batch_labels, column, group_codes, layer_columns
from ..errors import InputError, examples
from .base import Outcome
from .covariates import checked_covariates, typed_covariates
from .target import Target

type Fold = tuple[np.ndarray, np.ndarray]
_TELLING = 10
"""In fewer patients, a covariate may follow the outcome by chance."""


@dataclass(frozen=True, eq=False)
class Study:
    """A cohort with its outcome, and the groups that must stay on one side of any split."""

    cohort: Cohort
    outcome: Outcome
    groups: np.ndarray | None = None
    group_name: str = "group"
    given_groups: np.ndarray | None = None
    """If `groups` were joined to keep replicates together: what they were before."""

    @classmethod
    def of(
        cls,
        data: MuData | AnnData,
        target: Column | Target,
        group: Column | None = None,
        batch: Column | None = None,
    ) -> Self:
        cohort, target = Cohort.of(data), Target.of(target)
        outcome = target.outcome(data)
        of_layers = pd.DataFrame(layer_columns(data), data.obs_names).set_axis(cohort.patients)
        cohort = replace(cohort, sheet=pd.concat([cohort.sheet, of_layers], axis=1))
        cohort = cohort.hiding([*outcome.columns, *target.names]).with_covariates(
            {name: column(data, name, "covariate") for name in target.covariate_names}
        )
        groups = None if group is None else group_codes(column(data, group, "group"))
        if groups is not None and (ungrouped := outcome.known & (groups < 0)).any():
            raise InputError(
                f"Patient {examples(cohort.patients[ungrouped])} has a label but no group: "
                "give every labelled patient a group."
            )
        if batch is not None:
            cohort = replace(cohort, batch=batch_labels(data, batch))
        return cls(cohort, outcome, groups, group if isinstance(group, str) else "group")

    def __len__(self) -> int:
        return len(self.cohort)

    @property
    def batches(self) -> np.ndarray | None:
        """Each patient's batch as a number, if the study has batches; -1 for none."""
        return None if self.cohort.batch is None else group_codes(self.cohort.batch)

    @property
    def units(self) -> int:
        """How many independent units there are: groups if given, else patients."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def take(self, positions: np.ndarray) -> Self:
        groups, given = (g if g is None else g[positions] for g in (self.groups, self.given_groups))
        cohort, outcome = self.cohort.take(positions), self.outcome.take(positions)
        return replace(self, cohort=cohort, outcome=outcome, groups=groups, given_groups=given)

    def usable(self, among: np.ndarray | bool = True) -> np.ndarray:
        """The patients with a label and a layer, sorted by ID so that no order matters."""
        positions = np.flatnonzero(self.outcome.known & self.cohort.measured & among)
        return positions[self.cohort.patients[positions].argsort()]

    def training(self, among: np.ndarray | bool = True) -> Self:
        """The usable patients, checked; nothing of anyone else remains, not even a class."""
        self._check_overlap()
        subset = self.take(self.usable(among))
        outcome = subset.outcome.for_training()
        cohort = subset.cohort
        if cohort.covariates is not None:
            cohort = replace(cohort, covariates=checked_covariates(cohort.covariates))
        training = replace(subset, cohort=cohort, outcome=outcome)
        training._check_outcome_is_no_input()
        training.check_batches()
        if training.units < 2:
            raise InputError("All training patients are in one group: give at least two groups.")
        return training

    def typed(self) -> Self:
        """With each covariate numbers or levels, as these patients alone make it."""
        if (sheet := self.cohort.covariates) is None:
            return self
        return replace(self, cohort=replace(self.cohort, covariates=typed_covariates(sheet)))

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Stratified folds that keep groups together; fewer than `count` if no more exist."""
        # A saved model predicts without this, which is slow to import.
        from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

        strata = self.outcome.strata
        count = min(count, int(np.bincount(strata).max()))
        splitter, groups = StratifiedKFold, None
        if self.groups is not None:
            groups = np.unique(self.groups, return_inverse=True)[1]
            splitter, count = StratifiedGroupKFold, min(count, int(groups.max()) + 1)
        with warnings.catch_warnings():
            # A class that misses some of the held-out folds does no harm.
            warnings.filterwarnings("ignore", "The least populated class")
            splits = splitter(count, shuffle=True, random_state=seed).split(strata, strata, groups)
            return [(train, test) for train, test in splits if len(train) and len(test)]

    def check_batches(self) -> None:
        """Refuse batches within which there is nothing to learn."""
        if (batch := self.cohort.batch) is None or (codes := self.batches) is None:
            return
        if batch.isna().any():
            raise InputError(
                f"Patient {examples(batch.index[batch.isna()])} has a label but no batch in "
                f"{batch.name!r}: give every labelled patient one."
            )
        if not any(self.outcome.take(codes == code).varies for code in np.unique(codes)):
            raise InputError(
                f"{self.outcome.name!r} is alike within every batch of {batch.name!r}, so nothing "
                "can tell it from a batch effect: measure different outcomes in one batch."
            )

    def _check_overlap(self) -> None:
        patients, labelled = self.cohort.patients, self.outcome.known
        for layer in self.cohort.layers.values():
            if labelled.any() and layer.present.any() and not (layer.present & labelled).any():
                raise InputError(
                    f"No patient of layer {layer.name!r} ({examples(patients[layer.present])}) is "
                    f"among those with a label ({examples(patients[labelled])}): spell the IDs "
                    "alike, or leave the layer out."
                )

    def _check_outcome_is_no_input(self) -> None:
        # The name alone is no proof: TP53's status may be predicted from TP53's expression.
        columns = self.outcome.columns
        sheet = {} if self.cohort.covariates is None else self.cohort.covariates
        for (name, truth), covariate in product(columns.items(), sheet):
            values = sheet[covariate].reset_index(drop=True).dropna().infer_objects()
            if len(values) >= _TELLING and _repeats(values, truth[values.index]):
                raise InputError(
                    f"The covariate {covariate!r} repeats the outcome {name!r}: leave it out."
                )
        for (name, truth), layer in product(columns.items(), self.cohort.layers.values()):
            for key in (k for k in layer.features if feature_name(k).casefold() == name.casefold()):
                values = pd.Series(layer.named([key])[:, 0])
                if _repeats(values, truth[layer.present]):
                    raise InputError(
                        f"The target {name!r} is also a feature of layer "
                        f"{layer.name!r}: remove that column from the layer."
                    )


def _repeats(values: pd.Series, truth: np.ndarray) -> bool:
    """Whether `values` are the classes under other codes, or the numbers on another scale."""
    if values.nunique() < 2 or len(np.unique(truth)) < 2:
        return False
    if truth.dtype.kind != "f":
        return bool(values.groupby(truth).nunique().max() == 1)
    numeric = pd.api.types.is_numeric_dtype(values)
    return (
        numeric
        and abs(values.astype(float).corr(pd.Series(truth, values.index), "spearman")) > 0.999
    )
