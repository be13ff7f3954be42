"""One fit of a PSN: placing new patients, or putting them into the graph."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from ...data.cohort import Cohort
from ...errors import check_number
from ...preprocessing.pipeline import Inputs, Pipeline
from ...preprocessing.settings import NothingToLearnError, Preprocessing
from ...storage import stored
from ...tasks import Outcome
from ...tasks.study import Fold, Study
from ...words import ranged
from ..base import JOINT, BaseLearner, Member
from .ablation import falls
from .classical import Classical
from .classifier import Classifier
from .graphs import GraphSettings, Record
from .lanes import Perceptron
from .network import Tuning, relevance
from .placement import Placement, feature_names, own_features
from .selection import RankSum

TUNING_FOLDS = 3
N_NEIGHBORS = 15
_MODULE_NUMBER = re.compile(r"(?<=:)(spectral|sbm)_\d+$")


@dataclass(frozen=True, eq=False)
class View:
    """Some patients as one member sees them: the `classifier` scores their `features`."""

    features: pd.DataFrame
    """The standardised network features that the classifier takes; zero is the training mean."""
    placed: np.ndarray
    """Who has one of the member's layers. The others' rows mean nothing."""
    classifier: Classifier

    def relevance(self) -> np.ndarray:
        """Of each feature: Integrated Gradients for a network, and ablation for the others."""
        values, scorer = self.features.to_numpy()[self.placed], self.classifier.part.scorer
        if isinstance(scorer, Perceptron):
            return relevance(scorer, values)
        ablated = [scorer.decision_function(values * kept) for kept in 1 - np.eye(values.shape[1])]
        fall = scorer.decision_function(values) - np.array(ablated)
        return np.abs(fall - fall.mean(axis=2, keepdims=True)).mean(axis=(1, 2))


@dataclass(frozen=True, eq=False)
class PsnMember(Member):
    pipelines: dict[str, Pipeline]
    records: list[Record]

    @property
    def networks(self) -> list[dict[str, object]]:
        return [asdict(record) for record in self.records]

    def view(self, cohort: Cohort) -> View:
        """The patients' named network features, and the classifier on them."""
        inputs = Inputs.of(cohort, self.pipelines)
        features, classifier = self._features(inputs, cohort.patients)
        table = pd.DataFrame(classifier.standardise(features), cohort.patients, classifier.names)
        return View(table, inputs.present.sum(axis=1) > 0, classifier)

    def decision_function(self, cohort: Cohort) -> Mapping[str, np.ndarray]:
        if not len(cohort):
            return {}
        view = self.view(cohort)
        scores = view.classifier.decision_function(view.features.to_numpy())
        return {JOINT: np.where(view.placed[:, None], scores, np.nan)}

    def network_relevance(self, cohort: Cohort) -> list[tuple[str, float]]:
        view = self.view(cohort)
        if not (view.placed.any() and len(view.features.columns)):
            return []
        # Modules are numbered anew in each fit, so those of one method count together.
        names = [_MODULE_NUMBER.sub(r"\1", name) for name in view.features.columns]
        return list(zip(names, view.relevance() * view.placed.sum(), strict=True))

    def _features(self, inputs: Inputs, patients: pd.Index) -> tuple[np.ndarray, Classifier]:
        raise NotImplementedError


@stored("psn.member")
@dataclass(frozen=True, eq=False)
class PlacingMember(PsnMember):
    """Places each patient against the training patients alone."""

    placement: Placement
    classifier: Classifier

    def _features(self, inputs: Inputs, patients: pd.Index) -> tuple[np.ndarray, Classifier]:
        return self.placement.place(inputs), self.classifier

    def score_part(self, part: str, inputs: Inputs) -> np.ndarray:
        features = self.classifier.standardise(self.placement.place(inputs))
        return self.classifier.decision_function(features)

    def attribute(self, part: str, inputs: Inputs) -> np.ndarray | None:
        if self.placement.fusion != "feature":
            return None
        baselines = [pipeline.baseline for pipeline in self.pipelines.values()]
        return falls(self.placement, self.classifier, inputs, baselines)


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
        _, nodes, _ = self.graphs.build(list(self.pipelines), everyone, self.seed)
        training, scored = np.split(own_features(nodes), [len(self.present)])
        classifier = Classifier.fit(
            self.method, training, feature_names(nodes), self.outcome, self.folds, self.seed
        )
        features = np.full((len(patients), scored.shape[1]), np.nan)
        features[new] = scored
        return features, classifier

    def explainable(self) -> PlacingMember:
        """The same fit with patients placed: in one graph, each ablation would train again."""
        inputs = Inputs(self.values, self.present)
        references, nodes, records = self.graphs.build(list(self.pipelines), inputs, self.seed)
        placement = Placement(references, self.present, nodes, self.graphs.fusion, N_NEIGHBORS)
        features = placement.place(inputs, np.arange(len(self.present)))
        classifier = Classifier.fit(
            self.method, features, feature_names(nodes), self.outcome, self.folds, self.seed
        )
        return PlacingMember(self.pipelines, records, placement, classifier)


@stored("psn.learner")
@dataclass(eq=False, kw_only=True)
class PsnLearner(BaseLearner):
    preprocessing: Preprocessing
    selection: RankSum
    graphs: GraphSettings
    method: Tuning | Classical
    n_neighbors: int
    transductive: bool

    def fit_cohort(self, training: Study, seed: int) -> PsnMember:
        pipelines = self.preprocessing.fit(training, self.selection)
        training = training.take(np.flatnonzero(training.cohort.only(pipelines).measured))
        inputs, outcome = Inputs.of(training.cohort, pipelines), training.outcome
        if not outcome.varies:
            raise NothingToLearnError
        folds = _tuning_folds(training, seed)
        references, nodes, records = self.graphs.build(list(pipelines), inputs, seed)
        if self.transductive:
            if outcome.has_classes:  # only arrays of numbers are stored as arrays
                outcome = replace(outcome, classes=np.arange(len(outcome.classes)))  # type: ignore[type-var]
            return TransductiveMember(
                pipelines,
                records,
                self.graphs,
                self.method,
                inputs.values,
                inputs.present,
                outcome,
                folds,
                seed,
            )
        placement = Placement(
            references, inputs.present, nodes, self.graphs.fusion, self.n_neighbors
        )
        # In a single group, nobody would be left to be a neighbour.
        grouped = training.groups is not None and training.units > 1
        features = placement.place(inputs, training.groups if grouped else np.arange(len(training)))
        classifier = Classifier.fit(
            self.method, features, feature_names(nodes), outcome, folds, seed
        )
        return PlacingMember(pipelines, records, placement, classifier)

    def describe(self, outcome: type[Outcome]) -> str:
        source = "Sci. Rep. 12, 2022, doi:10.1038/s41598-022-19019-5"
        return f"a learner on patient similarity networks (after {source})"

    def details(self, members: Sequence[PsnMember], outcome: type[Outcome]) -> Iterator[str]:
        graphs, selection, method, terms = self.graphs, self.selection, self.method, outcome.terms
        used = {"centralities": graphs.centrality, "modules": graphs.modularity}
        yield (
            f"Patients were described by their {' and '.join(m for m in used if used[m])} in "
            f"networks built from the features with a {terms.rank_test} q below "
            f"{selection.fdr:g} (at least {ranged(selection.min_features)} and at most "
            f"{ranged(selection.max_features)} in a layer)."
        )
        fused = " The layers' networks were fused by SNF." if graphs.fusion == "network" else ""
        if isinstance(method, Tuning):
            name, shortened = "a neural network", method.abridge
        else:
            name, shortened = method.name.replace("_", " "), method.eliminate
        role = "classifier" if outcome.has_classes else "learner"
        trained = f" trained{terms.loss}" if terms.loss else ""
        eliminated = ", with feature elimination" if shortened else ""
        yield f"On these measures the {role} was {name}{trained}{eliminated}.{fused}"
        yield (
            "The networks also held the patients to be scored, without their outcomes."
            if self.transductive
            else f"A patient to be scored took the measures of up to {self.n_neighbors} of the "
            "nearest training patients."
        )


def _tuning_folds(training: Study, seed: int) -> list[Fold]:
    splittable = training.units > 1 and np.bincount(training.outcome.strata).max() > 1
    return training.folds(TUNING_FOLDS, seed) if splittable else []
