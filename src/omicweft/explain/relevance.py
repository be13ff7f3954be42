"""Which of its network features a PSN's classifier relies on."""

import re

import numpy as np
import pandas as pd

from ..learners.psn import PsnMember, View
from ..learners.psn.lanes import Perceptron
from ..learners.psn.network import relevance
from .fitted import HeldOutModel

_MODULE_NUMBER = re.compile(r"(?<=:)(spectral|sbm)_\d+$")


def network_relevance(fitted: HeldOutModel) -> pd.DataFrame:
    """Each network `feature` with its `relevance`, a share of the whole, on held-out patients.

    A graph's modules are numbered anew in each fit, so those of one method count together.
    """
    found: list[tuple[str, float]] = []
    for model, rows in fitted.folds():
        member = model.fit_.committees[0].members[0]
        if isinstance(member, PsnMember):
            view = member.view(fitted.cohort.take(fitted.trained[rows]))
            if view.placed.any() and len(view.features.columns):
                names = [_MODULE_NUMBER.sub(r"\1", name) for name in view.features.columns]
                found += zip(names, _of_view(view) * view.placed.sum(), strict=True)
    table = pd.DataFrame(found, columns=["feature", "relevance"]).astype({"relevance": float})
    table = table.groupby("feature", as_index=False).sum()
    table["relevance"] /= table["relevance"].sum() or 1
    return table.sort_values("relevance", ascending=False, kind="stable")


def _of_view(view: View) -> np.ndarray:
    """Integrated Gradients for a network; for a classical learner, ablation."""
    values, scorer = view.features.to_numpy()[view.placed], view.classifier.part.scorer
    if isinstance(scorer, Perceptron):
        return relevance(scorer, values)
    ablated = [scorer.scores(values * kept) for kept in 1 - np.eye(values.shape[1])]
    falls = scorer.scores(values) - np.array(ablated)
    return np.abs(falls - falls.mean(axis=2, keepdims=True)).mean(axis=(1, 2))
