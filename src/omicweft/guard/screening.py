"""What is done about new patients who differ: `predict` drops or refuses, and scoring reports."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from string.templatelib import Template

import numpy as np
import pandas as pd

from ..data.cohort import Cohort, Layer, feature_name
from ..errors import Function, InputError, examples, warn
from .expectation import Expectation, Judgement

_BEYOND_CHANCE = 3
"""A sound patient is unfamiliar now and then, so fewer than this many refuse no set."""
_ADAPT = Function("Model.adapt")


@dataclass(frozen=True, eq=False)
class Screening:
    """One layer of new patients, judged."""

    layer: Layer
    patients: pd.Index
    """Those who have the layer."""
    expectation: Expectation
    judgement: Judgement
    new_batch: bool
    """Whether most are from a batch that the model has not seen. Any clear shift then counts."""

    @property
    def moved(self) -> bool:
        shift, profile = self.judgement.shift, self.expectation.profile
        if self.new_batch and shift and profile:
            return profile.shows(shift)
        return self.judgement.moved

    @property
    def refusal(self) -> tuple[str, Template] | None:
        """What is wrong with the set as a whole, and the way out."""
        found, count = self.judgement, len(self.patients)
        name, adapt = f"Layer {self.layer.name!r}", t"fit the model to these data with {_ADAPT}"
        if 2 * found.blank.sum() > count and (found.blank.sum() >= _BEYOND_CHANCE or self._absent):
            return f"{name} {self._lacking()}", t"supply them, leave the layer out, or {adapt}"
        way_out = t"process it as the training data were, or {adapt}"
        if found.off_scale.all():
            where = "far outside the training range in every patient (counts for log values, say)"
            return f"{name} is {where}", way_out
        if 2 * (odd := found.unfamiliar.sum()) > count and odd >= _BEYOND_CHANCE:
            return f"{name} is unlike the training data in {odd} of {count} patients", way_out
        if self.moved and (shift := found.shift):
            how = f"its features lie {shift.size:.1f} standard deviations from their training means"
            if shift.scrambled and shift.size < 0.5:
                how = "its features do not vary together as they did in training"
            return f"{name} has moved as a whole, as data from another lab do ({how})", way_out
        return None

    @property
    def losses(self) -> Iterator[str]:
        """What is wrong with single patients."""
        found = self.judgement
        for mask, fault in (
            (found.blank, "is mostly blank in what the model uses"),
            (found.off_scale, "is far outside the training range"),
            (found.unfamiliar & ~found.off_scale, "is unlike the training data"),
        ):
            if mask.any():
                who = examples(self.patients[mask])
                yield f"Layer {self.layer.name!r} {fault} for patient {who}"

    @property
    def _absent(self) -> bool:
        """Whether the columns themselves are lacking, which no chance explains."""
        absent = self.layer.positions(self.expectation.features) < 0
        return bool(absent @ self.expectation.weights > self.expectation.most_blank[1])

    def _lacking(self) -> str:
        features, weights = np.array(self.expectation.features, object), self.expectation.weights
        lacking = np.isnan(self.layer.named(features)).mean(axis=0) > 0.5
        names = features[lacking][np.argsort(-weights[lacking], kind="stable")]
        if not lacking.any():
            return "is mostly blank in most patients"
        return (
            f"lacks {lacking.sum()} of the model's {len(features)} features "
            f"({examples(map(feature_name, names))}), which hold {weights[lacking].sum():.0%} of "
            "what the layer tells"
        )


def screenings(
    cohort: Cohort, expectations: Mapping[str, Expectation], strangers: Collection[str] = ()
) -> Iterator[Screening]:
    """Judge each layer that the model uses. `strangers` are the patients of unseen batches."""
    for name, layer in cohort.layers.items():
        if (expectation := expectations[name]).features and layer.present.any():
            patients = cohort.patients[layer.present]
            new_batch = patients.isin(strangers).mean() > 0.5
            yield Screening(layer, patients, expectation, expectation.judge(layer), new_batch)


def screened(cohort: Cohort, judged: list[Screening], refuse: bool) -> Cohort:
    """The cohort without its unfamiliar layers. One that has moved as a whole may `refuse` it."""
    for screening in judged:
        if refuse and (refusal := screening.refusal):
            raise InputError(t"{refusal[0]}: {refusal[1]}.")
    layers = dict(cohort.layers)
    for screening in judged:
        lost = screening.layer.present
        if refusal := screening.refusal:
            who = examples(screening.patients)
            warn(t"{refusal[0]}, so it is not used for patient {who}: {refusal[1]}.")
        else:
            lost[lost] = screening.judgement.unusable
            for loss in screening.losses:
                warn(f"{loss}, who is predicted without it.")
        layers[screening.layer.name] = screening.layer.without(lost)
    return replace(cohort, layers=layers)


def findings(judged: list[Screening]) -> pd.DataFrame:
    """A row for each layer, as in ``checks.csv``, for patients who are all scored regardless."""
    rows = []
    for screening in judged:
        name, shift = screening.layer.name, screening.judgement.shift
        if refusal := screening.refusal:
            level = "serious"
            finding = f"{refusal[0]}. All were scored, but predicting them would be refused."
        elif losses := list(screening.losses):
            level, finding = "note", f"{'. '.join(losses)}. It was scored all the same."
        else:
            size = f" (a shift of {shift.size:.2f} standard deviations)" if shift else ""
            level, finding = "ok", f"Layer {name!r} is like the training data{size}."
        rows.append(("shift", name, level, finding))
    return pd.DataFrame(rows, columns=["check", "layer", "level", "finding"])
