"""The estimator and its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, check_choice, check_number
from ..graphs.rbridge import Backend, resolve_backend
from ..graphs.wgcna import check_power
from ..learners.base import BaseLearner
from ..learners.by_layer import ByLayer
from ..learners.psn.classical import ESTIMATORS, Classical
from ..learners.psn.graphs import GraphSettings
from ..learners.psn.learner import N_NEIGHBORS, PsnLearner
from ..learners.psn.network import Tuning
from ..learners.psn.propagation import Propagation
from ..learners.psn.selection import FDR, MAX_FEATURES, MIN_FEATURES, RankSum
from ..limits import check_patient_graphs
from ..storage import stored
from ..tasks.study import Study
from ._base import Model

FEATURE_SETS = ("centrality", "modularity", "both", "abridged")
_GRAPHS_AT_ONCE = 7
_NETWORK_SETTINGS = ("hidden", "learning_rate", "batch_size", "epochs", "dropout", "weight_decay")


@stored("psn")
@dataclass(eq=False, repr=False, kw_only=True)
class PSN(Model):
    """Classify patients by their centralities and modules in patient similarity networks.

    After Scientific Reports 12 (2022), doi:10.1038/s41598-022-19019-5, but able to score a patient
    who arrives later; :meth:`published` gives the paper's settings. The fitted model holds its
    training patients' values, without their IDs. It also takes the parameters of :class:`Model`.

    Parameters
    ----------
    features
        ``"centrality"``, ``"modularity"``, ``"both"``, or ``"abridged"``: the best set of both,
        ranked by Integrated Gradients or, with a classical learner, by recursive elimination.
    fusion
        ``"score"`` learns from each layer's graph alone, and pools the scores. ``"feature"``
        averages the layers' centralities and joins their modules. ``"network"`` fuses the graphs
        by SNF, and measures that one.
    propagate
        Also score a patient by the outcomes of similar training patients, in each layer.
    classifier
        ``"network"``; ``"ridge"``; or, for classes only, ``"svm"`` (linear), ``"random_forest"``,
        ``"logistic"`` or ``"tree"``. All but ridge weigh the classes equally. ``"auto"`` is ridge,
        unless features are to be eliminated or one of the network's settings is given.
    eliminate
        Drop features for as long as that helps in inner folds, as ``"abridged"`` does, but from
        any feature set.
    transductive
        As published, build the graphs on the training patients together with those to be scored,
        whose labels are never seen. Each prediction then trains again, and depends on its batch.
    n_neighbors
        A patient's features are the weighted mean of this many training patients', and of at most
        ``√n + 1`` among ``n``.
    fdr, min_features, max_features
        Each layer keeps the features with a rank-sum q below `fdr`, but at least `min_features`
        and at most `max_features`, which prevails. The two counts may be dicts by layer.
    kernel, power, backend
        As in :func:`omicweft.pp.patient_network`. ``kernel="auto"`` correlates patients if the
        layer keeps ten features or more, and otherwise takes their affinity.
    exact_up_to
        In larger graphs three centralities are sampled, as in :func:`omicweft.tl.centrality`.
    hidden, learning_rate, batch_size
        The network's widths, Adam's rate and the batch size: each one value, or a list of values
        to choose from in three inner folds.
    epochs
        The most to train for. None allows a fixed number of steps, and at least ten epochs.
    dropout, weight_decay
        Dropout after each hidden layer, and the factor on the squared weights in the loss.

    Examples
    --------
    >>> import omicweft as ow
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> model = ow.models.PSN(backend="python").fit(cohort[:50], "outcome")
    >>> model.predict_proba(cohort[50:]).shape
    (10, 2)
    """

    name = "psn"
    weighs_layers = True
    features: str = "both"
    fusion: str = "score"
    propagate: bool = True
    classifier: str = "auto"
    eliminate: bool = False
    transductive: bool = False
    n_neighbors: int = N_NEIGHBORS
    fdr: float = FDR
    min_features: int | Mapping[str, int] = MIN_FEATURES
    max_features: int | Mapping[str, int] = MAX_FEATURES
    kernel: str = "auto"
    power: float | None = None
    backend: Backend = "auto"
    exact_up_to: int | None = 300
    hidden: Sequence[int] | Sequence[Sequence[int]] = ((32,), (64,))
    learning_rate: float | Sequence[float] = (1e-2, 3e-3)
    batch_size: int | Sequence[int] = 32
    epochs: int | None = None
    dropout: float = 0.2
    weight_decay: float = 0.03

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """The paper's single graph, abridging and best widths; `changes` override any of them."""
        settings: dict[str, Any] = {
            "features": "abridged",
            "fusion": "feature",
            "propagate": False,
            "classifier": "network",
            "transductive": True,
            "kernel": "correlation",
            "hidden": ((8, 64, 4, 8), (4, 4, 4)),
            "learning_rate": (1e-2, 1e-3, 1e-4),
            "batch_size": (8, 32),
            "epochs": 100,
            "weight_decay": 1e-3,
        }
        return cls(**settings | changes)

    @property
    def networks_(self) -> pd.DataFrame:
        """A row for each graph of each inner fit: its size, power, backend and numbers of modules.

        ``approximate`` names the centralities that were sampled. The graphs are those of the
        training patients; `transductive` builds larger ones for each prediction.
        """
        members = self.fit_.learners[0].members
        rows = [
            {"fit": fit, **row} for fit, member in enumerate(members) for row in member.networks
        ]
        return pd.DataFrame(rows)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"networks": self.networks_}

    def named_learners(self) -> dict[str, BaseLearner]:
        graphs = GraphSettings(
            self.features != "modularity",
            self.features != "centrality",
            "feature" if self.fusion == "score" else self.fusion,
            self.kernel,
            self.power,
            self.exact_up_to,
            self.backend,
        )
        learner = PsnLearner(
            preprocessing=self._preprocessing,
            selection=self._selection,
            graphs=graphs,
            method=self._method(),
            n_neighbors=self.n_neighbors,
            transductive=self.transductive,
        )
        named: dict[str, BaseLearner] = {
            self.name: ByLayer(learner) if self.fusion == "score" else learner
        }
        if self.propagate:
            named[f"{self.name}_propagation"] = Propagation(preprocessing=self._preprocessing)
        return named

    @property
    def _selection(self) -> RankSum:
        return RankSum(self.fdr, self.min_features, self.max_features)

    def _method(self) -> Tuning | Classical:
        shorten = self.eliminate or self.features == "abridged"
        name = self.classifier
        if name == "auto":
            given = (repr(getattr(self, s)) != repr(getattr(PSN, s)) for s in _NETWORK_SETTINGS)
            name = "network" if shorten or any(given) else "ridge"
        if name != "network":
            return Classical(name, shorten)
        return Tuning(
            self._widths(),
            _listed(self.learning_rate),
            _listed(self.batch_size),
            self.epochs,
            self.dropout,
            self.weight_decay,
            shorten,
        )

    def _widths(self) -> tuple[tuple[int, ...], ...]:
        given = _listed(self.hidden)
        return tuple(map(_listed, given)) if any(map(np.ndim, given)) else (given,)

    def check(self, training: Study) -> None:
        super().check(training)
        check_patient_graphs("The PSN", len(training) * 4 // 5, _GRAPHS_AT_ONCE)
        self._selection.check(training.cohort.layers)
        check_choice("features", self.features, FEATURE_SETS)
        check_choice("fusion", self.fusion, ("score", "feature", "network"))
        check_choice("classifier", self.classifier, ("auto", "network", "ridge", *ESTIMATORS))
        if self.classifier == "ridge" and (self.eliminate or self.features == "abridged"):
            raise InputError("The PSN's ridge eliminates no feature: choose another classifier.")
        if self.classifier in ESTIMATORS and not training.outcome.has_classes:
            raise InputError(
                f"The PSN's {self.classifier!r} learner is for classes: for "
                f"{training.outcome.task}, use classifier='network'."
            )
        check_choice("kernel", self.kernel, ("auto", "correlation", "affinity"))
        for name in ("propagate", "eliminate", "transductive"):
            check_choice(name, getattr(self, name), (False, True))
        check_power(self.power)
        check_number("n_neighbors", self.n_neighbors, 1, whole=True)
        for name in ("exact_up_to", "epochs"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 1, whole=True)
        for name in ("learning_rate", "batch_size"):
            if not _listed(getattr(self, name)):
                raise InputError(f"{name} is empty: give at least one value.")
        for rate in _listed(self.learning_rate):
            check_number("learning_rate", rate, 1e-6, 1)
        for size in _listed(self.batch_size):
            check_number("batch_size", size, 1, whole=True)
        for width in (width for widths in self._widths() for width in widths):
            check_number("hidden", width, 1, whole=True)
        check_number("dropout", self.dropout, 0, 0.99)
        check_number("weight_decay", self.weight_decay, 0)
        if self.backend != "auto":
            if self.kernel != "affinity":
                resolve_backend(self.backend, "WGCNA")
            if self.kernel == "affinity" or self.fusion == "network":
                resolve_backend(self.backend, "SNFtool")


def _listed(value: Any) -> tuple[Any, ...]:
    several = np.iterable(value) and not isinstance(value, str)
    return tuple(value) if several else (value,)
