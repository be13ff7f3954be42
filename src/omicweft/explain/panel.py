"""The fewest features that keep a model's performance.

In each fold the model is fitted and its features ranked without that fold's patients, who then
score a panel of each size.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation, in_scored_order
from ..evaluation.metrics import KEY_METRICS
from ..learners.base import JOINT, stack
from ..models import Model, Panel
from ..models.inner_cv import InnerCV
from ..models.training import Training, train_all
from ..preprocessing.settings import NothingToLearnError, Preprocessing
from ..preprocessing.transforms import Transform
from ..tasks.study import Study
from .attribution import attribute_held_out
from .fitted import HeldOutModel
from .ranking import summarise

SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
TOLERANCE = 0.01
_FULL = "full"


@dataclass(frozen=True, eq=False)
class Ranking:
    """What one training set says about which features to take, and how to transform them."""

    importance: pd.Series
    """Of the features that the model uses, by layer and key, best first."""
    kinds: dict[str, str]
    model: Model

    @classmethod
    def of(cls, fitted: HeldOutModel) -> Self:
        model, cohort = fitted.model, fitted.training.cohort
        found = attribute_held_out(replace(fitted, cohort=cohort))
        importance = summarise(found, found.present)["importance"]
        # A few features cannot tell counts from other values as well as their whole layer can.
        preprocessing = model.preprocessing or Preprocessing()
        kinds = {
            name: Transform.fit(cohort.layers[name], preprocessing.of_layer(name)["transform"]).kind
            for name in found.features
            if name in cohort.layers and cohort.layers[name].present.any()
        }
        used = importance[importance > 0]
        return cls(used.sort_values(ascending=False, kind="stable"), kinds, model)

    def panel(self, size: int) -> Panel:
        features: dict[str, list[str]] = {}
        for layer, key in self.importance.index[:size]:
            features.setdefault(layer, []).append(key)
        return Panel(
            features=features,
            preprocessing=Preprocessing(transform={name: self.kinds[name] for name in features}),
            **{name: getattr(self.model, name) for name in ("decision", "coverage", "per_class")},
        )


@dataclass(frozen=True, eq=False)
class Choice:
    curve: pd.DataFrame
    full: pd.DataFrame
    """The whole model's scores on the same folds."""
    importance: pd.Series
    model: Model


def choose_panel(
    fitted: HeldOutModel,
    sizes: Sequence[int],
    tolerance: float,
    folds: int,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> Choice:
    """The smallest panel that scores within `tolerance` of the model, or else of the best."""
    final, key_metrics = Ranking.of(fitted), KEY_METRICS[fitted.model.task_]
    # A panel is of features alone, and so is measured against the omics alone.
    training = replace(fitted.training, cohort=fitted.training.cohort.with_covariates({}))
    if final.importance.empty:
        raise InputError("The model uses no feature, so there is no panel to choose.")
    sizes = sorted({min(size, len(final.importance)) for size in sizes})
    design = Design.in_folds(training.cohort, training, folds, 1, seed)
    work = [(split.training, [fitted.model]) for split in design.splits]
    scores = np.full((len(sizes), len(training), 1, len(training.outcome.classes)), np.nan)
    full = []
    for [trained], split in zip(
        train_all(work, n_jobs, progress, True), design.splits, strict=True
    ):
        ranking = Ranking.of(HeldOutModel.of(trained))
        test = training.cohort.take(split.test)
        full.append(trained.model.assess(test))
        for own, size in zip(scores, sizes, strict=True):
            with suppress(NothingToLearnError):
                member = (
                    ranking.panel(size)
                    .named_learners()[Panel.name]
                    .fit_cohort(split.training, seed)
                )
                own[split.test] = stack(member, test, [JOINT], scores.shape[-1])

    everyone = np.arange(len(training))
    cut = [(np.setdiff1d(everyone, split.test), split.test) for split in design.splits]

    def fit(size: int, among: Study) -> Training:
        # Calibrating on scores from before the final choice keeps the probabilities honest.
        panel = final.panel(size)
        learner = panel.named_learners()[Panel.name]
        members = [learner.fit_cohort(among, seed)]
        held_out = scores[sizes.index(size)]
        fits = {Panel.name: InnerCV(learner, [JOINT], members, cut, held_out)}
        return Training.assemble(panel, among, fits)

    # A patient who lacks a panel's layers is scored at the class shares, not left out.
    predictions = {str(size): [fit(size, training).out_of_fold()] for size in sizes} | {_FULL: full}
    held_out = {name: in_scored_order(design, [own]) for name, own in predictions.items()}
    metrics = Evaluation(design, held_out, None, None, set()).metrics
    metrics = metrics[metrics["metric"].isin([*key_metrics.shown, "f1_macro"])]
    merit = metrics[metrics["metric"] == key_metrics.headline].set_index("model")["value"]
    goal = min(merit.pop(_FULL), merit.max()) - tolerance
    chosen = int((merit >= goal).idxmax())

    names = metrics.pop("model")
    curve = metrics[names != _FULL].copy()
    curve.insert(0, "size", names[names != _FULL].astype(int))
    needed = replace(training, cohort=training.cohort.only(final.panel(chosen).features))
    model = fit(chosen, needed).model
    return Choice(
        curve.assign(chosen=curve["size"] == chosen),
        metrics[names == _FULL],
        final.importance.iloc[:chosen],
        model,
    )
