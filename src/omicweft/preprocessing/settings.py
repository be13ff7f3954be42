"""The whole preprocessing of a cohort, fitted on the training patients of one fit."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..data.blocks import ColumnStats, dense, entrywise, filled, products
from ..data.cohort import Cohort, Layer, check_layer_names, for_layer
from ..errors import InputError, check_choice, check_number
from ..storage import stored
from ..tasks import Outcome
from ..tasks.study import Study
from . import scaling
from .agreement import Agreement
from .detection import MISSING, with_floors
from .kinds import KINDS
from .pipeline import Pipeline
from .selection import Selection
from .transforms import Transform

FEWEST_PATIENTS = 2
ENOUGH_CARRIERS = 10


class NothingToLearnError(InputError):
    def __init__(
        self,
        text: str = "No feature is left to learn from, as all are constant, mostly missing or "
        "nearly always zero in the training patients: add patients, or loosen the filters.",
    ) -> None:
        super().__init__(text)


@stored("preprocessing")
@dataclass(frozen=True)
class Preprocessing:
    """What is done to each layer inside each fit. Any setting may be a dict by layer name.

    Parameters
    ----------
    transform
        The kind of value: ``"counts"``, ``"abundances"``, ``"intensities"`` (zero for missing),
        ``"shares"``, ``"proportions"``, ``"binary"``, ``"calls"`` or ``"normalised"``. ``"auto"``
        takes what the file declared, or else tells from the training values.
    max_missing
        Drop features that are missing in more than this share of the patients. Values that count
        as low are not missing.
    min_nonzero
        Drop features that are non-zero, or detected, in less than this share of the patients. For
        calls, ten patients are always enough.
    min_sd
        Drop features whose standard deviation, before the transform, is no larger.
    scale
        ``"standard"`` for z-scores, ``"unit"`` for [0, 1].
    use
        False leaves a layer out: ``use={"mirna": False}``.
    missing
        What a missing value counts as: ``"low"``, the training ``"mean"``, or with ``"auto"``, low
        where the training values show a limit of detection.

    Examples
    --------
    >>> import omicweft as ow
    >>> settings = ow.models.Preprocessing(transform={"rna": "counts"}, missing={"protein": "low"})
    >>> model = ow.models.Ensemble(preprocessing=settings)
    """

    transform: str | Mapping[str, str] = "auto"
    max_missing: float | Mapping[str, float] = scaling.MAX_MISSING
    min_nonzero: float | Mapping[str, float] = scaling.MIN_NONZERO
    min_sd: float | Mapping[str, float] = 0.0
    scale: str | Mapping[str, str] = "standard"
    use: bool | Mapping[str, bool] = True
    missing: str | Mapping[str, str] = "auto"

    def check(self, layers: Mapping[str, object]) -> None:
        for field in fields(self):
            check_layer_names(field.name, getattr(self, field.name), layers)
        for name in layers:
            settings = self.of_layer(name)
            check_choice("transform", settings["transform"], ("auto", *KINDS))
            check_choice("scale", settings["scale"], scaling.SCALES)
            check_choice("missing", settings["missing"], MISSING)
            for share in ("max_missing", "min_nonzero"):
                check_number(share, settings[share], 0, 1)
            check_number("min_sd", settings["min_sd"], 0)

    def of_layer(self, name: str) -> dict[str, Any]:
        return {f.name: for_layer(getattr(self, f.name), name, f.default) for f in fields(self)}

    def screen(
        self, layer: Layer, outcome: Outcome | None, batches: np.ndarray | None = None
    ) -> tuple[Transform, np.ndarray]:
        """Fit the transform, and score each feature against `outcome`; NaN if filtered out."""
        settings, patients = self.of_layer(layer.name), int(layer.present.sum())
        transform = Transform.fit(layer, settings["transform"])
        transform = with_floors(transform, layer, settings["missing"], outcome)
        association = outcome.association if outcome else None
        if outcome and batches is not None and np.ptp(batches):
            association = Agreement(outcome, batches)
        limits = settings["max_missing"], settings["min_nonzero"]
        if transform.of_calls:
            limits = limits[0], min(limits[1], ENOUGH_CARRIERS / patients)
        # Codes and floors change what is missing, so the layer's own counts do not hold for them.
        recount = bool(transform.missing_codes or transform.floor_features)
        keep = layer.stats.informative(patients, *limits) | recount
        depth, scores = np.ravel(transform.depth(layer)) * np.ones(patients), np.zeros(len(keep))
        for positions, block in layer.scan() if outcome or settings["min_sd"] or recount else ():
            if not (kept := keep[positions]).all():
                positions, block = positions[kept], block[:, kept]
            if not len(positions):
                continue
            block, missing = block.astype(float, copy=False), layer.stats.missing[positions]
            if settings["min_sd"] and not layer.aligned:
                _, squares = products(filled(block, missing), np.empty((patients, 0)))
                keep[positions] = squares > settings["min_sd"] ** 2 * (patients - missing)
            block = entrywise(transform.apply, dense(block) if recount else block, depth)
            if recount:
                detected = (~np.isnan(block)).mean(axis=0) >= limits[1]
                stats = ColumnStats.of(block := transform.floored(block, layer.features[positions]))
                keep[positions] &= detected & stats.informative(patients, *limits)
                missing = stats.missing
            if association:
                scores[positions] = association(filled(block, missing))
        return transform, np.where(keep, scores, np.nan)

    def overview(self, cohort: Cohort, training: Cohort) -> pd.DataFrame:
        """For each layer: its size, and the transform and filters that `training` leads to."""
        rows = []
        for name, layer in cohort.layers.items():
            transform, usable = self.usable(training.layers[name])
            rows.append(
                {
                    "layer": name,
                    "patients": layer.present.sum(),
                    "features": len(layer.features),
                    "usable": usable.sum(),
                    "missing values": layer.stats.missing.sum(),
                    "taken as": transform.kind,
                }
            )
        return pd.DataFrame(rows)

    def usable(self, layer: Layer) -> tuple[Transform, np.ndarray]:
        """The transform, and a mask of the features that pass the filters."""
        if not layer.present.any():
            return Transform("normalised"), np.zeros(len(layer.features), bool)
        transform, scores = self.screen(layer, None)
        return transform, ~np.isnan(scores)

    def select(
        self,
        layer: Layer,
        outcome: Outcome,
        selection: Selection,
        batches: np.ndarray | None = None,
    ) -> tuple[Transform, np.ndarray, np.ndarray]:
        """The transform, every feature's score, and the positions of the features to keep."""
        labels = outcome.take(layer.present)
        question = (*self.of_layer(layer.name).items(), labels.task, labels.array.tobytes())
        if batches is not None:
            batches = batches[layer.present]
            question = (*question, batches.tobytes())
        transform, scores = layer.once(question, partial(self.screen, layer, labels, batches))
        kept = selection.choose(layer.name, scores, partial(transform.read, layer), labels)
        return transform, scores, kept

    def fit(self, training: Study, selection: Selection) -> dict[str, Pipeline]:
        """A pipeline for each layer that has something to learn from."""
        fitted = {}
        for name, layer in training.cohort.layers.items():
            if self.of_layer(name)["use"] and layer.present.sum() >= FEWEST_PATIENTS:
                transform, _, kept = self.select(
                    layer, training.outcome, selection, training.batches
                )
                if len(kept):
                    scale = self.of_layer(name)["scale"]
                    fitted[name] = Pipeline.fit(layer, transform, kept, scale)
        if not fitted:
            raise NothingToLearnError
        return fitted
