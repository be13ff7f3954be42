"""Gene sets among the top of a ranking, against the measured features."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats


def over_representation(
    top: Sequence[str], measured: int, sets: Mapping[str, set[str]]
) -> pd.DataFrame:
    """Fisher's one-sided test of each set, which holds only measured names, among the `top`."""
    rank = {name: at for at, name in enumerate(top)}
    hits = [sorted(members.intersection(rank), key=rank.__getitem__) for members in sets.values()]
    size, overlap = (np.array(list(map(len, each))) for each in (sets.values(), hits))
    p = stats.hypergeom.sf(overlap - 1, measured, size, len(top)).clip(0, 1)
    # Haldane's half keeps the ratio finite.
    cells = np.array(
        [overlap, measured - size - len(top) + overlap, size - overlap, len(top) - overlap]
    )
    return pd.DataFrame(
        {
            "gene_set": list(sets),
            "size": size,
            "overlap": overlap,
            "expected": size * len(top) / measured,
            "log_odds_ratio": np.array([1, 1, -1, -1]) @ np.log(cells + 0.5),
            "p": p,
            "q": stats.false_discovery_control(p),
            "features": ["|".join(names) for names in hits],
        }
    )
