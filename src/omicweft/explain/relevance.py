"""Which of its network features a PSN's classifier relies on."""

import pandas as pd

from .fitted import HeldOutModel


def network_relevance(fitted: HeldOutModel) -> pd.DataFrame:
    """Each network `feature` with its `relevance`, a share of the whole, on held-out patients."""
    found = [
        row
        for model, rows in fitted.folds()
        for learner in model.fit_.learners
        for row in learner.members[0].network_relevance(fitted.cohort.take(fitted.trained[rows]))
    ]
    table = pd.DataFrame(found, columns=["feature", "relevance"]).astype({"relevance": float})
    table = table.groupby("feature", as_index=False).sum()
    table["relevance"] /= table["relevance"].sum() or 1
    return table.sort_values("relevance", ascending=False, kind="stable")
