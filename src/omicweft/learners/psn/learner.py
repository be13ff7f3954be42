"""One fit of a PSN: placing new patients, or putting them into the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.cohort import Cohort
from ...errors import check_number
from ...preprocessing.settings import Inputs, NothingToLearnError, Preprocessing, Preprocessor
from ...storage import stored
from ...tasks import Labels, Outcome
from ...tasks.study import Fold, Study
from ..base import JOINT
from .classical import Classical
from .classifier import Classifier
from .graphs import GraphSettings, Record
from .network import Tuning
from .placement import Placement, feature_names, own_features
from .selection import RankSum

TUNING_FOLDS = 3


@dataclass(frozen=True, eq=False)
class View:
    """Some patients as one member sees them: ``classifier.scores(features)`` are their scores."""

    features: pd.DataFrame
    """The standardised network features that the classifier takes; zero is the training mean."""
    placed: np.ndarray
    """Who has one of the member's layers. The others' rows mean nothing."""
    classifier: Classifier


@dataclass(frozen=True, eq=False)
class PsnMember:
    preprocessors: dict[str, Preprocessor]
    records: list[Record]

    def view(self, cohort: Cohort) -> View:
        """The patients' named network features, and the classifier on them."""
        inputs = Inputs.of(cohort, self.preprocessors)
        features, classifier = self._features(inputs, cohort.patients)
        table = pd.DataFrame(classifier.standardise(features), cohort.patients, classifier.names)
        return View(table, inputs.present.sum(axis=1) > 0, classifier)

    def scores(self, cohort: Cohort) -> Mapping[str, np.ndarray]:
        if not len(cohort):
            return {}
        view = self.view(cohort)
        scores = view.classifier.scores(view.features.to_numpy())
        return {JOINT: np.where(view.placed[:, None], scores, np.nan)}

    def _features(self, inputs: Inputs, patients: pd.Index) -> tuple[np.ndarray, Classifier]:
        raise NotImplementedError


@stored("psn.member")
@dataclass(frozen=True, eq=False)
class PlacingMember(PsnMember):
    """Places each patient against the training patients alone."""

    atlas: Placement
    classifier: Classifier

    def _features(self, inputs: Inputs, patients: pd.Index) -> tuple[np.ndarray, Classifier]:
        return self.atlas.place(inputs), self.classifier


@stored("psn.transductive_member")
@dataclass(frozen=True, eq=False)
class TransductiveMember(PsnMember):
    """As published: one graph of its training patients and those to be scored.

    The features depend on who is scored, so the classifier is trained only then. A cohort holds
    no outcome, so the only labels within reach are the training patients'.
    """

    graphs: GraphSettings
    method: Tuning | Classical
    values: list[np.ndarray]
    present: np.ndarray
    outcome: Outcome
    folds: list[Fold]
    seed: int

    def __post_init__(self) -> None:
        # It trains when it is opened, so a file's settings decide how long that takes.
        if isinstance(method := self.method, Tuning):
            check_number("A transductive PSN's epochs", method.epochs or 1, 1, 5000, whole=True)
            for width in (width for widths in method.hidden for width in widths):
                check_number("A transductive PSN's hidden", width, 1, 4096, whole=True)

    def _features(self, inputs: Inputs, patients: pd.Index) -> tuple[np.ndarray, Classifier]:
        # In the order of their IDs, since that of the rows breaks ties and seeds the modules.
        order = patients.argsort()
        new = order[inputs.present[order].any(axis=1)]
        everyone = Inputs(
            [np.vstack([a, b[new]]) for a, b in zip(self.values, inputs.values, strict=True)],
            np.vstack([self.present, inputs.present[new]]),
        )
        _, nodes, _ = self.graphs.build(list(self.preprocessors), everyone, self.seed)
        training, scored = np.split(own_features(nodes), [len(self.present)])
        classifier = Classifier.fit(
            self.method, training, feature_names(nodes), self.outcome, self.folds, self.seed
        )
        features = np.full((len(patients), scored.shape[1]), np.nan)
        features[new] = scored
        return features, classifier


@dataclass(frozen=True)
class PsnLearner:
    preprocessing: Preprocessing
    selection: RankSum
    graphs: GraphSettings
    method: Tuning | Classical
    n_neighbors: int
    transductive: bool
    per_layer = False

    def fit(self, training: Study, seed: int) -> PsnMember:
        preprocessors = self.preprocessing.fit(training, self.selection)
        training = training.take(np.flatnonzero(training.cohort.only(preprocessors).measured))
        inputs, outcome = Inputs.of(training.cohort, preprocessors), training.outcome
        if not outcome.varies:
            raise NothingToLearnError
        folds = _tuning_folds(training, seed)
        references, nodes, records = self.graphs.build(list(preprocessors), inputs, seed)
        if self.transductive:
            if isinstance(outcome, Labels):  # only arrays of numbers are stored as arrays
                outcome = replace(outcome, classes=np.arange(len(outcome.classes)))
            return TransductiveMember(
                preprocessors,
                records,
                self.graphs,
                self.method,
                inputs.values,
                inputs.present,
                outcome,
                folds,
                seed,
            )
        atlas = Placement(references, inputs.present, nodes, self.graphs.fusion, self.n_neighbors)
        # In a single group, nobody would be left to be a neighbour.
        grouped = training.groups is not None and training.units > 1
        features = atlas.place(inputs, training.groups if grouped else np.arange(len(training)))
        classifier = Classifier.fit(
            self.method, features, feature_names(nodes), outcome, folds, seed
        )
        return PlacingMember(preprocessors, records, atlas, classifier)


def _tuning_folds(training: Study, seed: int) -> list[Fold]:
    splittable = training.units > 1 and np.bincount(training.outcome.strata).max() > 1
    return training.folds(TUNING_FOLDS, seed) if splittable else []
