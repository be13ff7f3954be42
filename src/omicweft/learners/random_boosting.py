"""Boosted trees whose cuts are drawn at random, which makes them quick and smooth."""

from dataclasses import dataclass

import numpy as np

from ..errors import check_number
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from .blanks import drawn
from .boosting import Trees
from .tabular import Learner

_DEEPEST = 8


@stored("random_boosting")
@dataclass(eq=False)
class RandomBoosting(Learner):
    """Boosted trees that try a few random cuts of a few random features, as Extra-Trees do.

    In training a blank is drawn from the other patients' values, so that the trees cannot learn
    who has blanks; later it gets the mean over both sides of a split. It also takes the parameters
    of :class:`Learner`.

    Parameters
    ----------
    rounds
        The number of trees.
    depth
        The most splits on the way to a leaf, up to 8.
    learning_rate
        The share of its Newton step that each tree takes.

    Examples
    --------
    >>> import omicweft as ow
    >>> model = ow.models.Ensemble(learners=[("trees", ow.learners.RandomBoosting(depth=2))])
    """

    takes_blanks = True
    rounds: int = 120
    depth: int = 3
    learning_rate: float = 0.07

    def check(self, training: Study) -> None:
        super().check(training)
        check_number("rounds", self.rounds, 1, whole=True)
        check_number("depth", self.depth, 1, _DEEPEST, whole=True)
        check_number("learning_rate", self.learning_rate, 0, 1)

    def fit(self, values: np.ndarray, outcome: Outcome, seed: int) -> Trees:
        from . import growing  # scoring needs no numba

        rng, exposure = np.random.default_rng(seed), outcome.exposure
        # A leaf must hold about four patients' worth of curvature, whatever the likelihood.
        if outcome.has_classes:
            observed, link = outcome.indicators, growing.SOFTMAX
            expected = np.tile(np.exp(outcome.prior), (len(values), 1))
            penalty, lightest = 1.5, 3 / observed.shape[1]
        elif exposure is None:
            observed, link = outcome.residuals, growing.IDENTITY
            expected, penalty, lightest = np.zeros_like(observed), 4.0, 4.0
        else:
            expected, link = exposure[:, None], growing.EXPONENTIAL
            observed, penalty, lightest = outcome.residuals + expected, 1.0, 1.0
        shape = self.rounds, 2 ** (self.depth + 1)
        heaps = (
            np.full(shape, -1, np.int32),
            np.zeros(shape, np.float32),
            np.zeros(shape, np.float32),
            np.zeros((*shape, observed.shape[1]), np.float32),
        )
        width = min(values.shape[1] + 1, int(3 * np.sqrt(values.shape[1])))
        growing.boost(
            np.ascontiguousarray(drawn(values, rng).T, np.float32),
            np.ascontiguousarray(observed, float),
            np.ascontiguousarray(expected, float),
            link,
            (width, float(self.learning_rate), penalty, lightest),
            rng,
            heaps,
        )
        trees = _table(*heaps, self.depth)
        return trees if outcome.has_classes else trees.opposed()

    def describe(self, outcome: type[Outcome]) -> str:
        size = f"{self.rounds} rounds of depth {self.depth}"
        return f"boosted trees with random cuts ({size}{outcome.terms.trees})"


def _table(
    features: np.ndarray, cuts: np.ndarray, covers: np.ndarray, steps: np.ndarray, depth: int
) -> Trees:
    """The heaps' nodes that exist, once for each score."""
    exists = np.repeat(features >= 0, 2, axis=1)[:, : features.shape[1]]
    exists[:, 1] = True
    position = exists.cumsum().reshape(exists.shape) - 1
    tree, node = np.nonzero(exists)
    splits = features[exists] >= 0
    children = position[tree, np.where(splits, 2 * node + np.arange(2)[:, None], node)]
    starts = len(node) * np.arange(steps.shape[2])
    return Trees(
        position[:, 1, None] + starts,
        np.tile(features[exists].clip(0), len(starts)),
        np.where(splits, cuts[exists], steps[exists].T).ravel(),
        (children[:, None] + starts[:, None]).reshape(2, -1).astype(np.int32),
        depth,
        np.tile(covers[exists], len(starts)),
    )
