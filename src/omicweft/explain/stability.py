"""Which features rank high again in disjoint halves of the patients.

Cross-validation folds share most of their patients, and so agree even on noise.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ..tasks.study import Study
from .candidates import Candidates, combined, index_of, ranking_layout, targets_of
from .linear_test import Layout
from .pairs import joined, members, standardised

PAIRS = 5


def default_top(features: int) -> int:
    """Meinshausen and Bühlmann's √(0.8 p), at which about one feature is stable by chance."""
    return max(1, round(np.sqrt(0.8 * features)))


def halves(training: Study, pairs: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Each half of each split, the other half, and the split's seed."""
    for split_seed in np.random.SeedSequence([seed, 1]).generate_state(pairs) >> 1:
        for half, other in training.folds(2, int(split_seed)):
            yield half, other, int(split_seed)


def share_in_top(importance: pd.DataFrame, top: int) -> pd.Series:
    """The share of the columns that have the feature among their `top`."""
    values = importance.to_numpy()
    beaten = -np.partition(-values, top, axis=0)[top] if top < len(values) else 0
    return pd.Series((values > np.maximum(beaten, 0)).mean(axis=1), importance.index)


def in_halves(
    layers: Mapping[str, Candidates],
    training: Study,
    found_pairs: pd.DataFrame | None,
    splits: int,
    seed: int,
) -> pd.DataFrame:
    """Features × halves: how closely each follows the outcome there, alone or with its partner."""
    everyone = np.arange(len(training))
    masks = np.array(
        [np.isin(everyone, half) for half, *_ in halves(training, splits, seed)], float
    )

    def sizes(layout: Layout, values: np.ndarray, study: Study, masks: np.ndarray) -> np.ndarray:
        z = layout.fit(values, targets_of(study.outcome)).z_within(masks[:, layout.first])
        return combined(z, training.outcome).T

    blocks = [
        sizes(own.for_ranking, values, own.study, masks[:, own.layer.present])
        for own in layers.values()
        for values, _ in own.blocks()
    ]
    importance = pd.DataFrame(np.vstack(blocks), index_of(layers))
    if found_pairs is not None and (both := members(found_pairs)).isin(importance.index).all():
        first = np.arange(len(found_pairs))
        pairs = found_pairs.assign(first=first, second=first + len(first))
        values = joined(standardised(layers, both), pairs)
        together = sizes(ranking_layout(training), values, training, masks)
        # A pair was picked from far more candidates than a feature, on both halves.
        together = np.sqrt(np.maximum(together**2 - np.log(len(importance)), 0))
        importance.loc[both] = np.maximum(importance.loc[both], np.tile(together, (2, 1)))
    return importance
