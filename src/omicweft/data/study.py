"""Labelled patients to learn from, and their folds."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..errors import InputError, examples
from .cohort import Cohort, feature_name
from .columns import Column, column, group_codes
from .outcome import Labels

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Study:
    """A cohort with its outcome, and the groups that must stay on one side of any split."""

    cohort: Cohort
    outcome: Labels
    groups: np.ndarray | None = None

    @classmethod
    def of(cls, data: MuData | AnnData, target: Column, group: Column | None = None) -> Self:
        cohort = Cohort.of(data)
        outcome = Labels.of(column(data, target, "target"))
        groups = None if group is None else group_codes(column(data, group, "group"))
        if groups is not None and (ungrouped := outcome.known & (groups < 0)).any():
            raise InputError(
                f"Patient {examples(cohort.patients[ungrouped])} has a label but no group: "
                "give every labelled patient a group."
            )
        return cls(cohort, outcome, groups)

    def __len__(self) -> int:
        return len(self.cohort)

    @property
    def units(self) -> int:
        """How many independent units there are: groups if given, else patients."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    def take(self, positions: np.ndarray) -> Self:
        groups = None if self.groups is None else self.groups[positions]
        return type(self)(self.cohort.take(positions), self.outcome.take(positions), groups)

    def usable(self, among: np.ndarray | bool = True) -> np.ndarray:
        """The patients with a label and a layer, sorted by ID so that no order matters."""
        positions = np.flatnonzero(self.outcome.known & self.cohort.measured & among)
        return positions[self.cohort.patients[positions].argsort()]

    def training(self, among: np.ndarray | bool = True) -> Self:
        """The usable patients, checked; nothing of anyone else remains, not even a class."""
        self._check_overlap()
        subset = self.take(self.usable(among))
        training = type(self)(subset.cohort, subset.outcome.observed(), subset.groups)
        training.outcome.check_learnable(2, "to be learned")
        training._check_target_is_no_feature()
        if training.units < 2:
            raise InputError("All training patients are in one group: give at least two groups.")
        return training

    def folds(self, count: int, seed: int) -> list[Fold]:
        """Stratified folds that keep groups together; fewer than `count` if no more exist."""
        count = min(count, int(self.outcome.counts.max()))
        splitter, groups = StratifiedKFold, None
        if self.groups is not None:
            groups = np.unique(self.groups, return_inverse=True)[1]
            splitter, count = StratifiedGroupKFold, min(count, groups.max() + 1)
        with warnings.catch_warnings():
            # A class that misses some of the held-out folds does no harm.
            warnings.filterwarnings("ignore", "The least populated class")
            splits = splitter(count, shuffle=True, random_state=seed).split(
                self.outcome.codes, self.outcome.codes, groups
            )
            return [(train, test) for train, test in splits if len(train) and len(test)]

    def _check_overlap(self) -> None:
        patients, labelled = self.cohort.patients, self.outcome.known
        for layer in self.cohort.layers.values():
            if labelled.any() and layer.present.any() and not (layer.present & labelled).any():
                raise InputError(
                    f"No patient of layer {layer.name!r} ({examples(patients[layer.present])}) is "
                    f"among those with a label ({examples(patients[labelled])}): spell the IDs "
                    "alike, or leave the layer out."
                )

    def _check_target_is_no_feature(self) -> None:
        # The name alone is no proof: TP53's status may be predicted from TP53's expression.
        target = self.outcome.name.casefold()
        for layer in self.cohort.layers.values():
            for key in (k for k in layer.features if feature_name(k).casefold() == target):
                values = pd.Series(layer.named([key])[:, 0])
                by_class = values.groupby(self.outcome.codes[layer.present])
                if values.nunique() > 1 and by_class.nunique().max() == 1:
                    raise InputError(
                        f"The target {self.outcome.name!r} is also a feature of layer "
                        f"{layer.name!r}: remove that column from the layer."
                    )
