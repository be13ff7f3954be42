"""A linear Gaussian process on ranks, kept as weights on features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ..preprocessing.pipeline import Pipeline
from ..preprocessing.scaling import Scaler
from ..storage import stored
from ..tasks import POLES, Outcome
from .normal_scores import NormalScores
from .products import FAMILY_ERROR, Products
from .ridge_solver import RidgeSolver
from .tabular import Learner, Scorer

NOISE_TO_SIGNAL = 0.5
"""The prior's ratio of variances, for a class indicator or a number."""
HAZARD_PRECISION = 3.0
"""One over the prior's variance of a log hazard."""
MOST_EMPHASIS = 3.0
"""A feature that varies more is likelier to matter. The bound is for layers of mixed units."""
_VALUES_AT_ONCE = 2**20


@stored("rank_linear")
@dataclass(frozen=True, eq=False)
class RankLinear(Scorer):
    """A weighted sum of normal scores, and of a few products of two. A blank adds nothing."""

    takes_blanks = True
    normal_scores: NormalScores
    products: Products
    weights: np.ndarray
    """Features, and then products, × classes; or × 1 for the difference of two."""

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        blocks = np.array_split(values, 1 + values.size // _VALUES_AT_ONCE)
        return np.vstack([self._sums(block) for block in blocks])

    def _sums(self, values: np.ndarray) -> np.ndarray:
        scores = self.normal_scores.apply(values)
        terms = np.hstack([np.nan_to_num(scores), self.products.apply(scores)], dtype=float)
        return terms @ self._by_class()

    def attribute(self, values: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        scores, weights = self.normal_scores.apply(values), self._by_class().astype(np.float32)
        linear, of_products = np.split(weights, [values.shape[1]])
        shares = np.nan_to_num(scores)[..., None] * linear
        for factor in self.products.pairs:
            shares[:, factor] += self.products.apply(scores)[..., None] * of_products / 2
        return shares

    def _by_class(self) -> np.ndarray:
        return self.weights * POLES if self.weights.shape[1] == 1 else self.weights.astype(float)


@stored("gaussian_process")
@dataclass(eq=False)
class GaussianProcess(Learner):
    """Bayesian linear regression on the normal scores of ranks, which shrinks a weak layer to 0.

    Each layer's prior variance comes from its marginal likelihood, in closed form. Classes are
    fitted as indicators, and survival by the first Newton step of Cox's model. It also takes the
    parameters of :class:`Learner`.

    Parameters
    ----------
    products
        Also use products of two features, if they pass a test that allows for all pairs.

    Examples
    --------
    >>> import omicweft as ow
    >>> model = ow.models.Ensemble(learners=[("linear", ow.learners.GaussianProcess())])
    """

    takes_blanks = True
    emphasis = np.ones(1)
    """Each feature's prior variance, against the others'."""
    products: bool = True
    n_features: int | Mapping[str, int] = field(default=5000, kw_only=True)

    def given(self, pipelines: Mapping[str, Pipeline]) -> Self:
        spreads = [pipeline.step(Scaler).unit for pipeline in pipelines.values()]
        relative = np.hstack([spread / np.median(spread) for spread in spreads])
        return self.with_settings(emphasis=relative.clip(1 / MOST_EMPHASIS, MOST_EMPHASIS))

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> RankLinear:
        rng, exposure = np.random.default_rng(seed), outcome.exposure
        normal_scores, scores = NormalScores.fit_apply(values)
        # Weighted least squares is the plain kind on rows that are scaled by the weight's root.
        precision = np.ones(len(values)) if exposure is None else exposure.clip(1e-3)
        root = np.sqrt(precision, dtype=np.float32)[:, None]

        def weighted(columns: np.ndarray) -> np.ndarray:
            columns -= (precision / precision.sum()).astype(np.float32) @ columns
            columns *= root
            return columns

        unit = np.sqrt(self.emphasis / self.emphasis.mean() / values.shape[1], dtype=np.float32)
        inputs = weighted(np.nan_to_num(scores))
        inputs *= unit
        solver, targets = RidgeSolver.of(inputs, rng), outcome.residuals / root
        usual = NOISE_TO_SIGNAL if exposure is None else HAZARD_PRECISION
        penalty = solver.penalty(targets, usual, unit_noise=exposure is not None)
        weights = solver.weights(targets, penalty)

        residuals = targets - inputs @ weights
        searched = scores if self.products else scores[:, :1]
        products = Products.find(searched, residuals * root, rng)
        of_products = np.empty((0, targets.shape[1]))
        if products.pairs.size:
            # Generalised least squares: a product that passed the test is not shrunk.
            terms = weighted(products.apply(scores))
            imitation = solver.weights(terms, penalty)
            new = terms - inputs @ imitation
            of_products = np.linalg.lstsq(terms.T @ new, terms.T @ residuals)[0]
            weights = weights - imitation @ of_products
        every = np.vstack([weights * unit[:, None], of_products], dtype=np.float32)
        return RankLinear(normal_scores, products, every)

    def describe(self, outcome: type[Outcome]) -> str:
        return "ridge regression as a linear Gaussian process"

    def details(self, members: Sequence[Any], outcome: type[Outcome]) -> Iterator[str]:
        yield (
            "The Gaussian process saw the normal scores of each feature's ranks among the training "
            "patients. Each layer's prior variance was set by its marginal likelihood, and shared "
            "among the features by their standard deviations, within a factor of "
            f"{MOST_EMPHASIS:g} of the median."
        )
        if any(p.scorer.products.pairs.size for member in members for p in member.parts.values()):
            yield (
                "It also used products of two features that went with its residuals at a "
                f"family-wise error of {FAMILY_ERROR:g}."
            )
