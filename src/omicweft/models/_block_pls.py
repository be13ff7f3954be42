"""Block PLS discriminant analysis, and its sparse form, which is DIABLO's model.

Each component maximises ``Σ design[i, j] · cov(X_i a_i, X_j a_j)`` over unit vectors ``a``, with
the classes as one more block: sparse generalised CCA with Horst's scheme (Tenenhaus et al.,
Biostatistics 15:569, 2014).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.cohort import check_layer_names, for_layer
from ..errors import InputError, check_number
from ..learners.base import BaseLearner
from ..learners.ridge import LinearScorer
from ..learners.tabular import Part, TabularMember
from ..preprocessing.pipeline import Inputs
from ..preprocessing.selection import N_FEATURES, Anova
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..tasks import Outcome
from ..tasks.study import Study
from ._base import Model

DIABLO_FEATURES = 50
_TOLERANCE = 1e-9
_MOST_STEPS = 100
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, eq=False)
class Block:
    """One layer's share of a fit."""

    loadings: np.ndarray
    """Features × components."""
    regression: LinearScorer
    """Predicts the class indicators from this layer alone."""
    weight: float
    """The mean correlation of its components with those of the classes."""


def block_pls(
    layers: Sequence[np.ndarray],
    present: np.ndarray,
    indicators: np.ndarray,
    components: int,
    keep: Sequence[int | None],
    design: float,
) -> list[Block]:
    """Fit scaled `layers`; `present` (patients × layers) says whose rows count."""
    means = [values[has].mean(axis=0) for values, has in zip(layers, present.T, strict=True)]
    # A patient who lacks a layer stands at its centre, and so adds nothing to any covariance.
    centred = [
        (values - mean) * has[:, None]
        for values, mean, has in zip(layers, means, present.T, strict=True)
    ]
    classes = (indicators - indicators.mean(axis=0)) / indicators.std(axis=0)
    *of_layers, (_, _, of_classes) = _decompose(
        [*centred, classes], components, [*keep, None], design
    )

    blocks = []
    for (loadings, rotation, variates), mean, has in zip(of_layers, means, present.T, strict=True):
        shares = indicators[has].mean(axis=0)
        weights = rotation @ np.linalg.lstsq(variates[has], indicators[has] - shares)[0]
        others = of_classes[has] - of_classes[has].mean(axis=0)
        correlations = [_unit(t) @ _unit(u) for t, u in zip(variates[has].T, others.T, strict=True)]
        regression = LinearScorer(weights, shares - mean @ weights)
        blocks.append(Block(loadings, regression, float(np.abs(correlations).mean())))
    return blocks


def _decompose(
    blocks: list[np.ndarray], components: int, keep: Sequence[int | None], design: float
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each block: its loadings, the rotation that gives its variates, and the variates."""
    links = np.full((len(blocks), len(blocks)), float(design))
    links[-1] = links[:, -1] = 1
    np.fill_diagonal(links, 0)
    loadings, rotations, patterns = (
        [np.zeros((block.shape[1], components)) for block in blocks] for _ in range(3)
    )
    variates = np.zeros((len(blocks), len(blocks[0]), components))
    for h in range(components):
        for m, loading in enumerate(_component(blocks, links, keep)):
            loadings[m][:, h] = loading
            variates[m, :, h] = blocks[m] @ loading
        directions = np.array([_unit(variate) for variate in variates[:-1, :, h]])
        for m, direction in enumerate(directions):
            if direction.any():
                rotations[m][:, h] = loadings[m][:, h] - rotations[m] @ (
                    patterns[m].T @ loadings[m][:, h]
                )
                patterns[m][:, h] = direction @ blocks[m] / (direction @ variates[m, :, h])
                blocks[m] = blocks[m] - np.outer(variates[m, :, h], patterns[m][:, h])
        # The classes lose what the layers' components explain of them, on average.
        blocks[-1] = blocks[-1] - directions.T @ (directions @ blocks[-1]) / len(directions)
    return list(zip(loadings, rotations, variates, strict=True))


def _component(
    blocks: Sequence[np.ndarray], links: np.ndarray, keep: Sequence[int | None]
) -> list[np.ndarray]:
    """Each block's next loading, by improving one at a time."""
    classes = blocks[-1]
    # Starting from the best contrast of the classes gives all blocks signs that agree.
    contrast = np.linalg.svd(np.hstack([classes.T @ b for b in blocks[:-1]]), full_matrices=False)
    loadings = [np.zeros(block.shape[1]) for block in blocks]
    variates = np.zeros((len(blocks), len(classes)))
    variates[-1] = classes @ contrast.U[:, 0]
    for _ in range(_MOST_STEPS):
        change = 0.0
        for m, block in enumerate(blocks):
            loading = _unit(_sparse(links[m] @ variates @ block, keep[m]))
            change = max(change, np.abs(loading - loadings[m]).max())
            loadings[m], variates[m] = loading, block @ loading
        if change < _TOLERANCE:
            break
    return loadings


def _sparse(loading: np.ndarray, keep: int | None) -> np.ndarray:
    """Soft-threshold to the `keep` largest entries, and any that tie with them."""
    size = np.abs(loading)
    if keep is None or keep >= len(size):
        return loading
    threshold = size.max(where=size < np.partition(size, -keep)[-keep] - _NEGLIGIBLE, initial=0)
    return np.sign(loading) * np.maximum(size - threshold, 0)


def _unit(vector: np.ndarray) -> np.ndarray:
    """Of length 1; or zeros, for what rounding leaves of a block that is used up."""
    length = np.linalg.norm(vector)
    return vector / length if length > _NEGLIGIBLE else np.zeros_like(vector)


@dataclass(eq=False, kw_only=True)
class BlockPlsLearner(BaseLearner):
    preprocessing: Preprocessing
    selection: Anova
    components: int | None
    keep: int | Mapping[str, int] | None
    design: float
    per_layer = True

    def describe(self, outcome: type[Outcome]) -> str:
        return "block PLS" if self.keep is None else "sparse block PLS (DIABLO's model)"

    def fit_cohort(self, training: Study, seed: int) -> TabularMember:
        pipelines = self.preprocessing.fit(training, self.selection)
        inputs = Inputs.of(training.cohort, pipelines)
        anyone = np.flatnonzero(inputs.present.any(axis=1))
        outcome = training.outcome.take(anyone)
        if not outcome.varies:
            raise NothingToLearnError
        blocks = block_pls(
            [values[anyone] for values in inputs.values],
            inputs.present[anyone],
            outcome.observed().indicators,
            self.components or max(2, outcome.freedom),
            [for_layer(self.keep, name, None) for name in pipelines],
            self.design,
        )
        # Calibration sums the parts, which makes that sum the weighted prediction.
        parts = {
            name: Part(
                LinearScorer(b.weight * b.regression.weights, b.weight * b.regression.bias),
                outcome.seen,
            )
            for name, b in zip(pipelines, blocks, strict=True)
        }
        return TabularMember(pipelines, parts)


@dataclass(eq=False, repr=False, kw_only=True)
class BlockPLSDA(Model):
    """Block PLS discriminant analysis; with `keep`, DIABLO's model. For evaluation only.

    Singh et al., Bioinformatics 35:3055 (2019). Each layer predicts the classes from its own
    components, and counts by how well those correlate with the classes. It also takes the
    parameters of :class:`Model`.

    Parameters
    ----------
    n_components
        None for one fewer than the classes, and at least two.
    keep
        The features that a component uses in each layer; None for all. A dict by layer leaves
        all features to the layers that it does not name.
    design
        The weight, from 0 to 1, of the covariance between two layers. That between a layer and
        the classes has weight 1.
    n_features
        Each layer first keeps this many, by ANOVA; or a dict by layer.

    Examples
    --------
    >>> import omicweft as ow
    >>> cohort = ow.datasets.simulate(n_patients=60, n_features=30)
    >>> model = ow.models.BlockPLSDA(keep=10).fit(cohort[:50], "outcome")
    >>> model.predict_proba(cohort[50:]).shape
    (10, 2)
    """

    is_comparator = True
    n_components: int | None = None
    keep: int | Mapping[str, int] | None = None
    design: float = 0.1
    n_features: int | Mapping[str, int] = N_FEATURES

    @property
    def name(self) -> str:  # type: ignore[override]
        return "block_plsda" if self.keep is None else "block_splsda"

    def named_learners(self) -> dict[str, BaseLearner]:
        learner = BlockPlsLearner(
            preprocessing=self._preprocessing,
            selection=Anova.top(self.n_features),
            components=self.n_components,
            keep=self.keep,
            design=self.design,
        )
        return {self.name: learner}

    def check(self, training: Study) -> None:
        super().check(training)
        if training.outcome.task == "survival":
            raise InputError(f"{self.name!r} has no form for survival: choose another model.")
        layers = training.cohort.layers
        Anova.top(self.n_features).check(layers)
        check_number("design", self.design, 0, 1)
        if self.n_components is not None:
            check_number("n_components", self.n_components, 1, whole=True)
        check_layer_names("keep", self.keep, layers)
        for layer in layers:
            if (keep := for_layer(self.keep, layer, None)) is not None:
                check_number("keep", keep, 1, whole=True)
