"""A frozen model's predictions of another cohort: as it is, and adapted without the labels."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .. import checks
from ..checks import Finding
from ..data.columns import Column, has_column
from ..errors import DataWarning, Function, InputError, Option, examples, warn
from ..evaluation import cautions
from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation, in_scored_order
from ..evaluation.metrics import title
from ..models import Model, Preprocessing
from ..tasks.predictions import Predictions
from ..tasks.study import Study
from ..tasks.target import Target
from ..words import listed
from .appraisal import Appraisal
from .kinds import KINDS
from .overlap import CHECK, seen_before
from .patients import Patients, characteristics, flow, unanswered, with_classes

type Data = MuData | AnnData
FROZEN, ADAPTED = "frozen", "adapted"
_OF_TRAINING = ("events", "unusable")
"""The checks that only ask whether a model could be learned."""
_NOT_COMPARED = Finding(
    "note", "The training cohort was not given, so its patients were not looked for.", check=CHECK
)


@dataclass(frozen=True, eq=False)
class ExternalDesign(Design):
    """Nobody trains: the scored patients stand in for the training ones."""

    found: Sequence[Finding] = ()

    @property
    def findings(self) -> list[Finding]:
        return list(self.found)

    @property
    def repeats(self) -> int:
        return 1

    def __str__(self) -> str:
        return f"{len(self.scored)} patients of another cohort"


@dataclass(frozen=True, eq=False)
class Validation:
    model: Model
    evaluation: Evaluation
    tables: dict[str, pd.DataFrame]
    compared_with_training: bool

    @property
    def verdict(self) -> str:
        """The evaluation's, which is of its first model, and then what adapting changes."""
        evaluation = self.evaluation
        if len(evaluation.held_out) < 2:
            return str(evaluation.verdict)
        main = evaluation.design.scored.outcome.key_metrics
        before, after = (evaluation.values(name) for name in (FROZEN, ADAPTED))
        changes = [
            f"the {title(metric)} goes from {before[metric]:.3g} to {after[metric]:.3g}"
            for metric in (main.headline, main.loss)
            if np.isfinite(before[metric] + after[metric])
        ]
        alone = replace(evaluation, held_out={ADAPTED: evaluation.held_out[ADAPTED]})
        failures = [f"After adapting too: {text}" for text in cautions.of_calibration(alone)]
        change = [f"With adapting, {listed(changes)}."] if changes else []
        return " ".join([str(evaluation.verdict), *change, *failures])


@dataclass(frozen=True, eq=False)
class NewCohort:
    """A labelled cohort to score a model on. All that needs no model is checked as it is made."""

    data: Data
    whole: Study
    training: Patients | None
    shared: np.ndarray
    """Masks those who are also among the training patients."""
    appraisal: Appraisal
    batch: str | None
    findings: list[Finding]

    @classmethod
    def of(
        cls,
        data: Data,
        target: Target,
        training: Patients | None,
        *,
        group: Column | None,
        batch: str | None,
        by: Sequence[str],
        threshold: float | None,
    ) -> Self:
        # A covariate may be lacking, as a layer may.
        there = [name for name in target.covariate_names if has_column(data, name)]
        whole = Study.of(data, replace(target, covariates=there), group, batch)
        shared, findings = np.zeros(len(whole), bool), [_NOT_COMPARED]
        if training is not None:
            seen, *findings = seen_before(training.study.cohort, whole.cohort.take(whole.usable()))
            shared = whole.cohort.patients.isin(seen)
        if not len(positions := whole.usable(~shared)):
            reason = "that it was not trained on" if shared.any() else "with a label and a layer"
            raise InputError(
                f"There is no patient to score for {whole.outcome.name!r}: give the model patients "
                f"{reason}."
            )
        appraisal = Appraisal.of(data, whole.take(positions), by, batch, threshold)
        checks.warn_of(findings)
        return cls(data, whole, training, shared, appraisal, batch, findings)

    def check_classes(self, classes: np.ndarray) -> None:
        outcome = self.whole.outcome.take(self.whole.usable(~self.shared)).observed()
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            named = outcome.against(classes)
        if outcome.has_classes and not named.seen[: len(classes)].any():
            raise InputError(
                f"The model predicts {examples(classes, 6)}, but {outcome.name!r} holds "
                f"{examples(outcome.classes, 6)} in the new cohort: name the classes alike."
            )

    def validate(self, model: Model, adapt: bool, positive: object, seed: int) -> Validation:
        self.check_classes(model.fit_.score_names)
        predictions, adaptation, findings = self._predictions(model, adapt)
        design = self._design(model, findings, seed)
        kind = KINDS[model.task_]
        kind.check_unit(model.fit_.calibrator, design.scored.outcome)
        position = kind.positive_of(model.fit_, design.scored.outcome, positive)
        held_out = {name: in_scored_order(design, [[one]]) for name, one in predictions.items()}
        evaluation = Evaluation(design, held_out, None, position, set(), model.coverage)
        tables = self.appraisal.tables(evaluation, dict.fromkeys(held_out, model))
        sets = with_classes("validation", Patients(self.data, design.scored))
        if self.training:
            sets = {"training": self.training, "validation": sets["validation"]}
        used = {"scored": design.scored, **unanswered(evaluation)}
        tables |= {
            "characteristics": characteristics(sets, [*model.covariates_, *self.appraisal.by]),
            "flow": flow(self.data, self.whole, used, self.whole.cohort.patients[self.shared]),
            "adaptation": adaptation,
        }
        return Validation(model, evaluation, tables, self.training is not None)

    def _design(self, model: Model, findings: list[Finding], seed: int) -> Design:
        study = checks.with_replicates_grouped(self.whole.take(self.whole.usable(~self.shared)))
        if (outcome := study.outcome.observed()).varies:
            subject = checks.Subject(replace(study, outcome=outcome), Preprocessing())
            wanted = [check for check in checks.CHECKS if check.name not in _OF_TRAINING]
            findings = [*findings, *(finding for check in wanted for finding in check(subject))]
        scored = replace(study, outcome=study.outcome.against(model.fit_.score_names))
        found = [*self.findings, *findings]
        return ExternalDesign(self.whole.cohort, scored, scored, [], 0, seed, found=found)

    def _predictions(
        self, model: Model, adapt: bool
    ) -> tuple[dict[str, Predictions], pd.DataFrame, list[Finding]]:
        """Either form of the model may be refused, as long as the other can be scored."""
        predictions, adaptation, findings = {}, pd.DataFrame(), []
        try:
            predictions[FROZEN] = _everyone(model, self.data)
            for row in model.shift(self.data).itertuples():
                findings.append(Finding(row.level, row.finding, row.layer, check=row.check))
        except InputError as error:
            if not adapt:
                raise
            text = f"The model cannot be scored as it is. {error}"
            findings.append(Finding("serious", text, check="shift"))
        if adapt:
            try:
                local = model.adapt(self.data, batch=self.batch)
                predictions[ADAPTED], adaptation = _everyone(local, self.data), local.adaptation_
            except InputError as error:
                if not predictions:
                    raise
                warn(t"The model could not be adapted. {error}")
                text = f"The model could not be adapted. {error}"
                findings.append(Finding("note", text, check="adaptation"))
        return predictions, adaptation, findings


def target_of(data: Data, model: Model, target: Column | None, **given: Any) -> Target:
    """How to read the outcome: as in training, unless something else is `given`."""
    if not isinstance(model, Model) or not hasattr(model, "fit_"):
        raise InputError(t"Only a fitted model can be validated: see {Function('Model.fit')}.")
    if target is None and not has_column(data, target := model.fit_.target):
        raise InputError(
            t"The model predicts {target!r}, and the new sample sheet has no such column: name the "
            t"outcome's with {Option('target')}."
        )
    changed = {name: value for name, value in given.items() if value is not None}
    settings = model.fit_.calibrator.target_settings
    if (entry := settings.get("entry")) and "entry" not in changed and not has_column(data, entry):
        warn(
            t"The new sample sheet has no {entry!r}, so all its patients count as at risk from "
            t"time 0: if they entered later, name that column with {Option('entry')}."
        )
        changed["entry"] = None
    return Target(target, covariates=model.covariates_, **settings | changed)


def trained_on(data: Data, model: Model) -> Patients:
    """Whom the model has seen: the labelled patients, or those that its stored result names."""
    study = Study.of(data, replace(target_of(data, model, None), covariates=()))
    among: Any = True
    for result in data.uns.values():
        if isinstance(result, Mapping) and _holds(result, model):
            among = study.cohort.patients.isin(result["training"]["samples"])
    return Patients(data, study.take(study.usable(among)))


def _holds(result: Mapping[str, Any], model: Model) -> bool:
    if "model" not in result or "training" not in result or not model.storable:
        return False
    return np.array_equal(model.stored_form()["float64"], result["model"]["float64"], True)


def _everyone(model: Model, data: Data) -> Predictions:
    """However unfamiliar, so that no metric is flattered."""
    return model.assess(model.prepare(model.patients_of(data)))
