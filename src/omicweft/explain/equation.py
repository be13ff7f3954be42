"""A panel's model as a formula of the values in the user's file."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..data.cohort import feature_name
from ..learners.base import JOINT
from ..models import Model
from ..preprocessing.pipeline import Pipeline
from ..preprocessing.scaling import Scaler
from ..preprocessing.transforms import Transform
from ..words import listed

_DIGITS = ".7g"


@dataclass(frozen=True, eq=False)
class Equation:
    """Each score is its intercept, plus the sum of each term times its weight."""

    terms: pd.DataFrame
    """By layer and key: the formula, and the value that a blank counts as."""
    weights: np.ndarray
    """Terms × scores."""
    intercepts: np.ndarray
    scores: list[str]
    """What stands on the left."""
    closing: list[str]

    @classmethod
    def of(cls, panel: Model) -> Self:
        """Of a panel with one member, whose calibration is linear in that member's scores."""
        member: Any
        [member], calibrator = panel.fit_.learners[0].members, panel.fit_.calibrator
        terms = pd.concat({name: _terms(name, own) for name, own in member.pipelines.items()})
        origin, unit = terms.pop("origin").to_numpy(), terms.pop("unit").to_numpy()
        probes = np.vstack([np.zeros(len(terms)), np.eye(len(terms))])
        raw = member.parts[JOINT].decision_function(probes)[:, None]
        outputs, scores, closing = _outputs(panel, calibrator.apply([raw], panel.decision))
        weights = (outputs[1:] - outputs[0]) / unit[:, None]
        # The intercept makes up for the rounding of the weights.
        weights = np.vectorize(lambda weight: float(format(weight, _DIGITS)))(weights)
        closing.append("clip(x, a, b) is x, but no less than a and no more than b.")
        for name, pipeline in member.pipelines.items():
            if codes := pipeline.step(Transform).missing_codes:
                closing.append(f"In {name}, {listed(f'{code:g}' for code in codes)} is a blank.")
        closing.append("A blank counts as the feature's if_blank, in the table of the panel.")
        return cls(terms, weights, outputs[0] - origin @ weights, scores, closing)

    def __str__(self) -> str:
        lines = []
        for score, intercept, weights in zip(
            self.scores, self.intercepts, self.weights.T, strict=True
        ):
            lines.append(f"{score} = {intercept:.9g}")
            lines += [
                f"    {'-' if weight < 0 else '+'} {abs(weight):{_DIGITS}} * {term}"
                for weight, term in zip(weights, self.terms["term"], strict=True)
            ]
        return "\n".join([*lines, "", *self.closing])


def _terms(layer: str, pipeline: Pipeline) -> pd.DataFrame:
    transform, scaler, keys = (
        pipeline.step(Transform),
        pipeline.step(Scaler),
        pipeline.feature_names_out,
    )
    form = "{}"
    if transform.logged:
        form = (
            "ln(1 + {})"
            if transform.pseudocount == 1
            else f"ln(1 + {{}} / {transform.pseudocount:{_DIGITS}})"
        )
    elif transform.kind == "proportions":
        form = "asin(sqrt({}))" if transform.pseudocount == 1 else "asin(sqrt({} / 100))"
    lows, highs = transform.inverse(scaler.low), transform.inverse(scaler.high)
    floors = transform.floors_of(keys)
    blank = np.where(np.isnan(floors), scaler.mean, floors).clip(scaler.low, scaler.high)
    columns = {
        "term": [
            form.format(f"clip({layer}[{feature_name(key)}], {low:{_DIGITS}}, {high:{_DIGITS}})")
            for key, low, high in zip(keys, lows, highs, strict=True)
        ],
        "if_blank": transform.inverse(blank),
        "origin": scaler.origin,
        "unit": scaler.unit,
    }
    return pd.DataFrame(columns, keys)


def _outputs(
    panel: Model, answers: dict[str, np.ndarray]
) -> tuple[np.ndarray, list[str], list[str]]:
    """The linear scores behind a model's answers, their names, and how to get the answers."""
    if "value" in answers:
        return answers["value"][:, None], [panel.fit_.target], []
    if "risk" in answers:
        closing = "The hazard ratio to the average training patient is exp(risk)."
        return answers["risk"][:, None], ["risk"], [closing]
    logits, names = np.log(answers["proba"]), [str(label) for label in panel.classes_]
    if len(names) == 2:
        closing = f"The probability of {names[1]} is 1 / (1 + exp(-score))."
        return np.diff(logits), ["score"], [closing]
    closing = "The probability of a class is exp of its score, over the sum of that for all."
    logits -= logits.mean(axis=1, keepdims=True)
    return logits, [f"score of {name}" for name in names], [closing]
