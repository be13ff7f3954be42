"""A fitted model's copy for another site."""

import warnings
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from anndata import AnnData
from mudata import MuData

from ..alignment.adaptation import Adaptation
from ..data.cohort import Cohort
from ..data.columns import Column, batch_labels, has_column
from ..errors import DataWarning, InputError, Option, warn
from ..preprocessing.settings import Preprocessing
from ..tasks.study import Study
from ..tasks.target import Target
from .recalibration import recalibrate

if TYPE_CHECKING:
    from ._base import Model


def adapted[M: Model](
    model: M,
    data: MuData | AnnData,
    target: Column | None,
    groups: Column | None,
    survival: dict[str, Any],
    batch: Column | None,
) -> M:
    """See `Model.adapt`."""
    if target is None and survival:
        raise InputError(t"To recalibrate, give {Option('target')} too: it says who had the event.")
    state, given = model.fit_, model.patients_of(data)
    column = state.alignment and state.alignment.column
    if batch is None and column and has_column(data, column):
        batch = column
    labels = None if batch is None else batch_labels(data, batch)
    # With one batch, later patients need not say that they are from it.
    given = replace(given, batch=labels if labels is not None and labels.nunique() > 1 else None)
    order = np.flatnonzero(given.measured)
    reference = given.take(order[given.patients[order].argsort()])
    preprocessing = model.preprocessing or Preprocessing()
    adaptation = Adaptation.fit(reference, state.expectations, state.alignment, preprocessing)
    local = copy(model)
    local.fit_ = replace(state, adaptation=adaptation, offsets=None)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        cohort = local.prepare(given)
    expectations = {
        name: state.expectations[name].at_site(layer) for name, layer in cohort.layers.items()
    }
    local.fit_ = replace(local.fit_, expectations=state.expectations | expectations)
    if target is not None:
        wanted = Target(target, **state.calibrator.target_settings | survival)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            site = replace(Study.of(data, wanted, groups), cohort=cohort)
        site = site.take(site.usable())
        outcome = site.outcome.against(state.score_names)
        if state.calibrator.time_points and len(site):
            outcome = _within_follow_up(outcome)
        _recalibrate(local, replace(site, outcome=outcome))
    return local


def including_new_batches[M: Model](model: M, cohort: Cohort) -> M:
    """For scoring held-out batches: each is aligned on its own values, and none of its labels."""
    alignment = model.fit_.alignment
    if alignment is None or model.fit_.adaptation or not alignment.strangers(cohort).any():
        return model
    wider = copy(model)
    alignment = alignment.including(cohort, model.preprocessing or Preprocessing())
    wider.fit_ = replace(model.fit_, alignment=alignment)
    return wider


def _within_follow_up(times: Any) -> Any:
    """Survival is given only at the model's times that the site's follow-up reaches."""
    last = times.time.max()
    if not (reached := tuple(time for time in times.horizons if time <= last)):
        raise InputError(
            f"The labelled patients were followed up to {last:g}, and the model's first time is "
            f"{times.horizons[0]:g}: give times in the unit of training, or adapt without labels."
        )
    if reached != times.horizons:
        warn(f"The labelled patients were followed up to {last:g}, so later times are left out.")
    return replace(times, horizons=reached)


def _recalibrate(local: Model, site: Study) -> None:
    calibrator, changes = recalibrate(local, site)
    adaptation = replace(
        cast(Adaptation, local.fit_.adaptation), labelled=len(site), recalibration=changes
    )
    local.fit_ = replace(local.fit_, calibrator=calibrator, adaptation=adaptation)
    loss = site.outcome.key_metrics.loss
    if (after := changes[loss][1]) > 1.02 * (before := changes[loss][0]):
        warn(
            f"Recalibrating on {len(site)} patients did not help: cross-fitted, their {loss} went "
            f"from {before:.3f} to {after:.3f}. Consider adapting without labels."
        )
    if notice := calibrator.notice:
        warn(notice)
