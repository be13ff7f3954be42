"""The rank-sum filter."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ...data.cohort import BLOCK_VALUES, check_layer_names, for_layer
from ...errors import check_number
from ...preprocessing.scaling import impute
from ...preprocessing.selection import ValuesAt, rank
from ...storage import stored
from ...tasks import Outcome

FDR = 0.001
MIN_FEATURES = 20
MAX_FEATURES = 1000
MOST_TESTED = 10_000
"""Ranking is slow, so in a wider layer only the top features by ANOVA are; the rest get p = 1."""


@stored("psn.rank_sum")
@dataclass(frozen=True)
class RankSum:
    """Keeps the features with a Benjamini–Hochberg q below `fdr`, within bounds on their number.

    The test is Kruskal and Wallis's, which for two classes is Wilcoxon's rank-sum test. For
    numbers it is Spearman's, and for survival times the Cox score test of the ranks.
    """

    fdr: float = FDR
    min_features: int | Mapping[str, int] = MIN_FEATURES
    max_features: int | Mapping[str, int] = MAX_FEATURES

    def check(self, layers: Iterable[str]) -> None:
        check_number("fdr", self.fdr, 0, 1)
        for name in ("min_features", "max_features"):
            check_layer_names(name, getattr(self, name), layers)
            for layer in layers:
                check_number(name, for_layer(getattr(self, name), layer, 1), 1, whole=True)

    def score(self, values: np.ndarray, outcome: Outcome) -> np.ndarray:
        """Each column's −log p."""
        # Corrected for ties, H is n − 1 times the ranks' share of variance between the classes.
        h = (len(values) - 1) * outcome.association(stats.rankdata(values, axis=0))
        log_p = stats.chi2.logsf(h, outcome.freedom)
        # Where p underflows, its leading term keeps the features in order.
        return np.where(np.isfinite(log_p), -log_p, h / 2)

    def choose(
        self, layer: str, scores: np.ndarray, values_at: ValuesAt, outcome: Outcome
    ) -> np.ndarray:
        most = for_layer(self.max_features, layer, MAX_FEATURES)
        tested = np.sort(rank(scores)[: max(MOST_TESTED, most)])
        scores = np.where(np.isnan(scores), np.nan, 0)
        for some in np.array_split(tested, 1 + len(tested) * len(outcome.known) // BLOCK_VALUES):
            scores[some] = self.score(impute(values_at(some)), outcome)
        return self.significant(layer, scores)

    def significant(self, layer: str, scores: np.ndarray) -> np.ndarray:
        """The positions to keep, from each feature's −log p."""
        ranked = rank(scores)
        q = stats.false_discovery_control(np.exp(-scores[ranked]))
        count = max(
            np.count_nonzero(q < self.fdr), for_layer(self.min_features, layer, MIN_FEATURES)
        )
        return ranked[: min(count, for_layer(self.max_features, layer, MAX_FEATURES))]
