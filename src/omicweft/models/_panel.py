"""A model of a few named features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..data.cohort import check_layer_names, feature_name
from ..errors import InputError, examples
from ..learners.base import JOINT, BaseLearner
from ..learners.ridge import Ridge
from ..learners.tabular import Part, TabularMember
from ..preprocessing.pipeline import Inputs, Pipeline
from ..preprocessing.selection import Anova
from ..preprocessing.settings import FEWEST_PATIENTS, NothingToLearnError, Preprocessing
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from ._base import Model


@stored("panel.learner")
@dataclass(eq=False, kw_only=True)
class PanelLearner(BaseLearner):
    features: Mapping[str, Sequence[str]]
    preprocessing: Preprocessing

    def describe(self, outcome: type[Outcome]) -> str:
        return f"{outcome.terms.ridge} on {sum(map(len, self.features.values()))} named features"

    def fit_cohort(self, training: Study, seed: int) -> TabularMember:
        pipelines = {}
        for name, features in sorted(self.features.items()):
            layer = training.cohort.layers[name]
            if len(features) and layer.present.sum() >= FEWEST_PATIENTS:
                # A few features cannot tell what kind of values they are as their whole layer can.
                transform, _, _ = self.preprocessing.select(layer, training.outcome, Anova.top(1))
                # Depth would need hundreds of other features to be measured too.
                transform = replace(transform, depth_features=(), depth_reference=None)
                positions = np.flatnonzero(layer.features.isin(features))
                pipelines[name] = Pipeline.fit(layer, transform, positions)
        inputs = Inputs.of(training.cohort, pipelines)
        if len(has := np.flatnonzero(inputs.present.any(axis=1))) and (
            part := Part.fit(Ridge(), np.hstack(inputs.values)[has], training.outcome.take(has), 0)
        ):
            return TabularMember(pipelines, {JOINT: part})
        raise NothingToLearnError


@stored("panel")
@dataclass(eq=False, repr=False, kw_only=True)
class Panel(Model):
    """Ridge regression on named features, which needs no others to predict.

    :func:`omicweft.tl.panel` chooses the features and fits one. Counts are logged, and not
    corrected for depth. Of `preprocessing`, only `transform` and `missing` apply. It also takes the
    parameters of :class:`Model`.

    Parameters
    ----------
    features
        The names, by layer. If they were chosen on the patients given to :meth:`fit`, the
        probabilities will be too confident; :func:`omicweft.tl.panel` allows for that.
    """

    name = "panel"
    features: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def named_learners(self) -> dict[str, BaseLearner]:
        return {self.name: PanelLearner(features=self.features, preprocessing=self._preprocessing)}

    def check(self, training: Study) -> None:
        super().check(training)
        layers = training.cohort.layers
        if not isinstance(self.features, Mapping) or not any(map(len, self.features.values())):
            raise InputError("features must be a dict with a list of feature names for a layer.")
        check_layer_names("features", self.features, layers)
        for name, wanted in self.features.items():
            if len(absent := pd.Index(np.ravel(wanted)).difference(layers[name].features)):
                raise InputError(
                    f"Layer {name!r} has no feature {examples(map(feature_name, absent))}."
                )
