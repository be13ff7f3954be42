"""The fewest features that keep a model's performance.

In each fold the features are chosen without that fold's patients, who then score a panel of each
size. The best markers often repeat each other, so a panel takes the feature that adds most.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation, in_scored_order
from ..evaluation.metrics import point_metrics
from ..learners.base import JOINT, stack
from ..models import Model, Panel
from ..models.inner_cv import InnerCV
from ..models.training import Training
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from .candidates import Candidates, combined, gather, index_of, ranking_layout, targets_of
from .fitted import HeldOutModel

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
TOLERANCE = 0.01
_SCREENED = 500
_PENALTY = 2.0
"""Against a feature's sum of squares: so heavy that a second noisy reading of a signal counts."""
_FULL, _HONEST = "full", "honest"


@dataclass(frozen=True, eq=False)
class Choice:
    curve: pd.DataFrame
    full: pd.DataFrame
    """The whole model's held-out scores in the same patients."""
    honest: pd.DataFrame
    """The scores when each fold's size, too, is chosen without that fold."""
    gains: pd.Series
    """Of the chosen features, by layer and key, in the order in which they were taken."""
    model: Model


def forward_selection(training: Study, preprocessing: Preprocessing | None, most: int) -> pd.Series:
    """Features in the order in which ridge regression would add them, with what each explains."""
    if not (layers := Candidates.of(training, preprocessing)):
        return pd.Series()
    alone = [
        combined(
            own.for_ranking.fit(values, targets_of(own.study.outcome)).ranking_z, own.study.outcome
        )
        for own in layers.values()
        for values, _ in own.blocks()
    ]
    features = (
        pd.Series(np.concatenate(alone), index_of(layers)).nlargest(max(_SCREENED, most)).index
    )
    layout, targets = ranking_layout(training), targets_of(training.outcome)
    values, centred = layout.residuals(gather(layers, features)), layout.residuals(targets)
    values /= np.maximum(np.linalg.norm(values, axis=0), 1e-300)
    gram = values.T @ values + _PENALTY * np.eye(len(features))
    products = values.T @ (centred / np.linalg.norm(centred))
    gains: dict[int, float] = {}
    for _ in range(min(most, len(features))):
        gain = (products**2).sum(axis=1) / np.maximum(gram.diagonal(), _PENALTY)
        if gain[best := int(gain.round(12).argmax())] < 1e-12:
            break
        gains[best], swept = gain[best], gram[best] / gram[best, best]
        products -= np.outer(swept, products[best])
        gram -= np.outer(swept, gram[best])
    return pd.Series(list(gains.values()), features[list(gains)])


def choose_panel(
    fitted: HeldOutModel, sizes: Sequence[int], tolerance: float, folds: int, seed: int
) -> Choice:
    """The smallest panel that scores within `tolerance` of the model, or else of the best."""
    model, given = fitted.model, fitted.training
    final = forward_selection(given, model.preprocessing, max(sizes))
    if final.empty:
        raise InputError("No feature can be tested, so there is no panel to choose.")
    sizes = sorted({min(size, len(final)) for size in sizes})
    # An equation is of the file's own values, with no covariate and no alignment of batches.
    training = replace(given, cohort=replace(given.cohort, covariates=None, batch=None))
    design = Design.in_folds(training.cohort, training, folds, 1, seed)
    cut = [(np.setdiff1d(np.arange(len(training)), s.test), s.test) for s in design.splits]
    scores = np.full((len(sizes), len(training), 1, len(training.outcome.classes)), np.nan)
    for rest, fold in cut:
        among, test = given.take(rest), training.cohort.take(fold)
        order = forward_selection(among, model.preprocessing, sizes[-1]).index
        for held_out, size in zip(scores, sizes, strict=True):
            with suppress(NothingToLearnError):
                learner = _panel(model, order[:size]).named_learners()[Panel.name]
                member = learner.fit_cohort(among, seed)
                held_out[fold] = stack(member, test, [JOINT], scores.shape[-1])

    def fit(size: int, among: Study) -> Training:
        # Calibrating on scores from before the final choice keeps the probabilities honest.
        panel = _panel(model, final.index[:size])
        learner = panel.named_learners()[Panel.name]
        members, held_out = [learner.fit_cohort(among, seed)], scores[sizes.index(size)]
        fits = {Panel.name: InnerCV(learner, [JOINT], members, cut, held_out)}
        return Training.assemble(panel, among, fits)

    # A patient who lacks a panel's layers is scored at the class shares, not left out.
    omics = replace(fitted.cohort, covariates=None).take(fitted.trained)
    parts = {str(size): [fit(size, training).out_of_fold()] for size in sizes}
    parts[_FULL] = [inner.assess(omics.take(rows)) for inner, rows in fitted.folds()]
    predictions = {name: in_scored_order(design, [own]) for name, own in parts.items()}
    key_metrics = training.outcome.key_metrics

    def smallest(rows: np.ndarray) -> str:
        truth = training.outcome.take(rows)
        merit = pd.Series(
            {
                name: point_metrics([own.take(rows)], truth, None)[key_metrics.headline]
                for name, [own] in predictions.items()
            }
        )
        goal = min(merit.pop(_FULL), merit.max()) - tolerance
        return (merit >= goal).idxmax()

    chosen = int(smallest(np.arange(len(training))))
    nested = Predictions.join([predictions[smallest(rest)][0].take(fold) for rest, fold in cut])
    predictions[_HONEST] = in_scored_order(design, [[nested]])
    metrics = Evaluation(design, predictions, None, None, set()).metrics
    metrics = metrics[metrics["metric"].isin([*key_metrics.shown, "f1_macro"])]
    names = metrics.pop("model")
    curve = metrics[~names.isin([_FULL, _HONEST])].copy()
    curve.insert(0, "size", names[curve.index].astype(int))
    needed = replace(training, cohort=training.cohort.only(final.index[:chosen].unique(0)))
    return Choice(
        curve.assign(chosen=curve["size"] == chosen),
        metrics[names == _FULL],
        metrics[names == _HONEST],
        final.iloc[:chosen],
        fit(chosen, needed).model,
    )


def _panel(model: Model, taken: pd.Index) -> Panel:
    features: dict[str, list[str]] = {}
    for layer, key in taken:
        features.setdefault(layer, []).append(key)
    settings = model.preprocessing or Preprocessing()
    of_layer = {name: settings.of_layer(name) for name in features}
    shared = {s: {name: own[s] for name, own in of_layer.items()} for s in ("transform", "missing")}
    return Panel(
        features=features,
        preprocessing=Preprocessing(**shared),
        **{name: getattr(model, name) for name in ("decision", "coverage", "per_class")},
    )
