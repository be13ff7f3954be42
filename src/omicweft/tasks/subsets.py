"""The sets of layers that a patient may have, each of which gets a calibration of its own.

Hiding layers from the held-out scores shows how a model fares with the rest, even if no training
patient lacked them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from ..storage import stored

ALL_UP_TO = 5
"""With more layers, only the likely subsets are calibrated."""
_MOST_SEEN = 20


@stored("layer_subsets")
@dataclass(frozen=True, eq=False)
class LayerSubsets:
    of_layer: np.ndarray
    """Parts × layers. A part that sees all layers at once, or the covariates, is of none."""
    members: np.ndarray
    """Subsets × layers: the largest first, and among those the weightiest."""

    @classmethod
    def of(cls, scores: Sequence[np.ndarray], weights: np.ndarray) -> Self | None:
        """None unless the scores come from several layers apart."""
        of_layer = layers_of_parts([learner.shape[1] for learner in scores])
        had = _present(scores) @ of_layer
        of_layer, had = of_layer[:, had.any(axis=0)], had[:, had.any(axis=0)]
        if (layers := of_layer.shape[1]) < 2:
            return None
        if layers <= ALL_UP_TO:
            members = np.array(list(product([False, True], repeat=layers)))
        else:
            seen, counts = np.unique(had, axis=0, return_counts=True)
            alone, common = np.eye(layers, dtype=bool), seen[np.argsort(-counts)[:_MOST_SEEN]]
            members = np.unique(np.vstack([alone, ~alone, common, had.any(axis=0)]), axis=0)
        members = members[members.any(axis=1)]
        shares = (members @ (weights @ of_layer) / (weights.sum() or 1)).round(6)
        return cls(of_layer, members[np.lexsort((-shares, -members.sum(axis=1)))])

    def __len__(self) -> int:
        return len(self.members)

    def find(self, present: np.ndarray) -> np.ndarray:
        """For each patient, the first subset whose layers they all have, given their parts."""
        return (~(present @ self.of_layer) @ self.members.T).argmin(axis=1)

    def positions(self, scores: Sequence[np.ndarray]) -> np.ndarray:
        """`find`, from the learners' scores."""
        return self.find(_present(scores))

    def masked(
        self, scores: Sequence[np.ndarray]
    ) -> Iterator[tuple[list[np.ndarray], np.ndarray, np.ndarray]]:
        """For each subset: the scores of just its layers, who has them all, and who has any."""
        had, joined = _present(scores) @ self.of_layer, np.concatenate(scores, axis=1)
        ends = np.cumsum([learner.shape[1] for learner in scores])[:-1]
        for layers in self.members:
            hidden = np.where((self.of_layer @ ~layers)[:, None], np.nan, joined)
            yield np.split(hidden, ends, axis=1), had[:, layers].all(1), had[:, layers].any(1)


def layers_of_parts(sizes: Sequence[int]) -> np.ndarray:
    """Parts × layers, from how many parts each learner has."""
    layer = np.concatenate([np.arange(size) if size > 1 else [-1] for size in sizes])
    return layer[:, None] == np.arange(max(sizes))


def _present(scores: Sequence[np.ndarray]) -> np.ndarray:
    return ~np.isnan(np.hstack([learner[..., 0] for learner in scores]))
