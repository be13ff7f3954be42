"""The estimator and its settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from typing import Any, Self

import numpy as np

from ..data.cohort import check_layer_names, for_layer
from ..errors import InputError, check_choice, check_number
from ..graphs.rbridge import Backend, resolve_backend
from ..graphs.wgcna import Correlation, check_settings
from ..graphs.wgcna import Network as NetworkType
from ..learners.base import BaseLearner
from ..learners.teminet import MAX_NEIGHBORS, STEPS, THRESHOLD, TeminetLearner
from ..nn.architecture import Architecture
from ..preprocessing.selection import MAX_FEATURES, N_FEATURES, Anova
from ..preprocessing.settings import Preprocessing
from ..storage import stored
from ..tasks import Labels, Outcome
from ..tasks.calibrators import Calibrator
from ..tasks.stacking import Stacking
from ..tasks.study import Study
from ._base import Model
from .inner_cv import InnerCV

THRESHOLD_GRID = (0.05, 0.08, 0.1, 0.2, 0.3, 0.4, 0.5)


@stored("teminet")
@dataclass(eq=False, repr=False, kw_only=True)
class TEMINET(Model):
    """Graph attention on each layer's co-expression network, fused by Dempster's rule.

    Luo et al., Int. J. Mol. Sci. 25(3):1655 (2024). The defaults are smaller and shorter than the
    published ones, which :meth:`published` gives. For numbers and survival the layers are fused by
    their precision on held-out patients. It also takes the parameters of :class:`Model`.

    Parameters
    ----------
    n_features, max_features
        Each layer keeps its top `n_features` by ANOVA, and more, up to `max_features`, for as long
        as their first principal component explains half of their variance. Or dicts by layer.
    power
        WGCNA's soft threshold β, or a dict by layer. None chooses it in each fit.
    threshold
        Features are linked where their adjacency exceeds this; or a dict by layer. A list of
        values, or ``"grid"`` for 0.05 to 0.5, keeps the one with the best held-out likelihood.
    max_neighbors
        Each feature attends to at most this many others, its strongest links; None for no bound.
        ``"auto"`` is 16, unless you set `power` or `threshold`.
    network, correlation, backend
        As in :func:`omicweft.pp.coexpression`.
    graph_attention, fusion
        The four component variants: with or without the attention levels, and fused by opinions
        (``"trust"``) or by a network on the joined hidden layers (``"concatenate"``).
    heads, channels
        Of each attention level.
    slope
        Of the LeakyReLU in the attention scores.
    hidden, dropout
        The widths of the fully connected layers, and the dropout on their inputs.
    epochs, steps
        Without `epochs`, it trains for about `steps` steps; or for ``steps // 20`` epochs if that
        is more, up to 15 times the `steps`.
    batch_size, learning_rate, weight_decay
        Adam's settings.
    averaged
        The weights are averaged over this last share of the epochs; 0 keeps the last ones.
    annealing
        The share of the epochs over which the KL term's weight rises from 0 to 1.
    gamma
        The weight of each layer's cross-entropy.
    attention
        ``"auto"`` uses the numba kernel on a CPU; ``"pyg"`` always uses PyG's ``GATConv``.
    device
        The torch device to train on, or ``"auto"`` for a GPU if a trial shows it to be faster.
        Prediction runs on the CPU.
    draw_blanks
        In training, fill a missing value with another patient's and not with the mean, so that the
        network cannot learn who has blanks.
    prior_weight
        As one of an :class:`Ensemble`'s learners, its weight before held-out scores adjust it.

    Examples
    --------
    >>> import omicweft as ow
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> model = ow.models.TEMINET(epochs=5, backend="python").fit(cohort[:50], "outcome")
    >>> model.predict_proba(cohort[50:]).shape
    (10, 2)
    """

    name = "teminet"
    n_features: int | Mapping[str, int] = N_FEATURES
    max_features: int | Mapping[str, int] = MAX_FEATURES
    power: float | Mapping[str, float] | None = None
    threshold: float | Mapping[str, float] | Sequence[float] | str = THRESHOLD
    max_neighbors: int | str | None = "auto"
    network: NetworkType = "signed"
    correlation: Correlation = "pearson"
    backend: Backend = "auto"
    graph_attention: bool = True
    fusion: str = "trust"
    heads: Sequence[int] = (2, 2)
    channels: Sequence[int] = (4, 4)
    slope: float = 0.7
    hidden: Sequence[int] = (64,)
    dropout: float = 0.3
    epochs: int | None = None
    steps: int = STEPS
    batch_size: int = 32
    learning_rate: float = 1e-3
    weight_decay: float = 1e-2
    averaged: float = 0.5
    annealing: float = 1.0
    gamma: float = 1.0
    attention: str = "auto"
    device: str = "cpu"
    draw_blanks: bool = True
    prior_weight: float = 1.0

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """The paper's sizes, scaling and schedule; `changes` override any of them."""
        settings: dict[str, Any] = {
            "preprocessing": Preprocessing(scale="unit"),
            "n_features": 200,
            "max_features": 2000,
            "heads": (4, 3),
            "channels": (8, 16),
            "hidden": (600, 256, 64, 32),
            "dropout": 0.3,
            "epochs": 200,
            "learning_rate": 1e-3,
            "weight_decay": 1e-5,
            "averaged": 0.0,
            "annealing": 0.25,
            "max_neighbors": None,
            "draw_blanks": False,
        }
        return cls(**settings | changes)

    @classmethod
    def small(cls, **changes: Any) -> Self:
        """The default ensemble's TEMINET, on each layer's few best features.

        `changes` override any of its settings.
        """
        settings: dict[str, Any] = {
            "n_features": 100,
            "max_features": 100,
            "heads": (2,),
            "channels": (4,),
            "hidden": (32,),
            "steps": 24,
            "learning_rate": 1e-2,
            "prior_weight": 0.3,
        }
        return cls(**settings | changes)

    def named_learners(self) -> dict[str, BaseLearner]:
        levels = slice(None if self.graph_attention else 0)
        architecture = Architecture(
            tuple(self.heads)[levels],
            tuple(self.channels)[levels],
            self.slope,
            tuple(self.hidden),
            self.dropout,
            self.fusion,
            self.attention == "pyg",
        )
        shared = {f.name: getattr(self, f.name, None) for f in fields(TeminetLearner)} | {
            "preprocessing": self._preprocessing,
            "selection": Anova(self.n_features, self.max_features),
            "architecture": architecture,
        }
        if self.max_neighbors == "auto":
            chosen = self.power is not None or self._thresholds() != [THRESHOLD]
            shared["max_neighbors"] = None if chosen else MAX_NEIGHBORS
        learner, thresholds = TeminetLearner(**shared), self._thresholds()  # type: ignore[arg-type]
        names = [self.name] if len(thresholds) == 1 else [f"{self.name}_{t}" for t in thresholds]
        return {
            name: learner.with_settings(threshold=threshold)
            for name, threshold in zip(names, thresholds, strict=True)
        }

    def _thresholds(self) -> list[Any]:
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ["grid"])
            return list(THRESHOLD_GRID)
        return np.ravel(np.array(self.threshold, dtype=object)).tolist() or [None]

    def check(self, training: Study) -> None:
        from ..nn.devices import check_device  # scoring a small network needs no torch

        super().check(training)
        layers = training.cohort.layers
        Anova(self.n_features, self.max_features).check(layers)
        check_layer_names("power", self.power, layers)
        check_layer_names("threshold", self.threshold, layers)
        for layer, threshold in product(layers, self._thresholds()):
            graph = for_layer(self.power, layer, None), for_layer(threshold, layer, THRESHOLD)
            check_settings(*graph, self.network, self.correlation)
        check_choice("fusion", self.fusion, ("trust", "concatenate"))
        check_choice("attention", self.attention, ("auto", "pyg"))
        check_device(self.device)
        if self.backend != "auto":
            resolve_backend(self.backend, "WGCNA")
        for name in ("heads", "channels", "hidden"):
            if np.ndim(getattr(self, name)) != 1:
                raise InputError(f"{name} must be a list with a number for each level.")
            for size in getattr(self, name):
                check_number(name, size, 1, whole=True)
        if len(self.heads) != len(self.channels):
            raise InputError("heads and channels must both have a number for each attention level.")
        check_number("epochs", 1 if self.epochs is None else self.epochs, 1, whole=True)
        for name in ("steps", "batch_size"):
            check_number(name, getattr(self, name), 1, whole=True)
        if self.max_neighbors not in ("auto", None):
            check_number("max_neighbors", self.max_neighbors, 1, whole=True)
        check_number("prior_weight", self.prior_weight, 0.001, 1000)
        check_number("dropout", self.dropout, 0, 0.99)
        for name in ("slope", "averaged", "annealing", "learning_rate"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("weight_decay", "gamma"):
            check_number(name, getattr(self, name), 0)

    def choose(self, fits: Mapping[str, InnerCV], outcome: Outcome) -> Mapping[str, InnerCV]:
        def held_out_loss(fit: InnerCV) -> float:
            scores = self.evidence([fit.held_out], outcome.task)
            return outcome.loss(Stacking.fit(scores, outcome).logits(scores))[0]

        grid = [fit for fit in fits.values() if fit.learner.role == "omics"]
        best = grid[0] if len(grid) == 1 else min(grid, key=held_out_loss)
        return {self.name: best} | {name: fit for name, fit in fits.items() if fit not in grid}

    def has_opinions(self, task: str) -> bool:
        return self.fusion == "trust" and task == Labels.task

    def link(self, task: str) -> Callable[[Any], Any] | None:
        from ..nn import opinions

        return opinions.log_evidence if self.has_opinions(task) else None

    def evidence(self, scores: Sequence[np.ndarray], task: str) -> list[np.ndarray]:
        import torch

        from ..nn import opinions

        # Calibration sums the layers with equal weights, and that sum is Dempster's rule.
        if not self.has_opinions(task):
            return list(scores)
        return [opinions.log_evidence(torch.from_numpy(scores[0])).numpy(), *scores[1:]]

    def _extras(self, evidence: list[np.ndarray], calibrator: Calibrator) -> dict[str, np.ndarray]:
        import torch

        from ..nn import opinions

        if self.fusion == "concatenate":
            return {}
        if not self.has_opinions(calibrator.task):
            has, stacking = ~np.isnan(evidence[0][..., 0]), calibrator.stacking
            weight = stacking.influence(evidence)[:, : has.shape[1]]
            return {
                "layer_uncertainty": np.where(has, stacking.unexplained[: has.shape[1]], 1),
                "layer_weight": weight / np.maximum(weight.sum(axis=1, keepdims=True), 1e-300),
            }
        layers = torch.from_numpy(np.nan_to_num(evidence[0]))
        belief, layer_uncertainty = opinions.belief_and_uncertainty(layers)
        _, uncertainty = opinions.belief_and_uncertainty(opinions.fuse(layers))
        return {
            "uncertainty": uncertainty.numpy(),
            "layer_belief": belief.flatten(1).numpy(),
            "layer_uncertainty": layer_uncertainty.numpy(),
        }
