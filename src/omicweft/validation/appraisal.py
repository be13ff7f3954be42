"""The tables that TRIPOD+AI asks for, from an evaluation's held-out predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.columns import column
from ..errors import check_number
from ..evaluation.design import Design
from ..evaluation.evaluate import Evaluation
from ..evaluation.verdict import CLINICAL
from ..models import Model
from ..tasks.study import Study
from .kinds import KINDS, Scored
from .pooling import pooled
from .subgroups import are_few, calibration_rows, checked_levels, levels_of, subgroup_scores


@dataclass(frozen=True, eq=False)
class Appraisal:
    """What the user wants to know of the scored patients. It is checked before any training."""

    by: dict[str, pd.Series]
    threshold: float | None

    @classmethod
    def of(
        cls,
        data: MuData | AnnData,
        scored: Study,
        by: Sequence[str] | str | None,
        batch: object,
        threshold: float | None,
    ) -> Self:
        def values(name: str) -> pd.Series:
            return column(data, name, "subgroup").rename(index=str)[scored.cohort.patients]

        levels = {}
        if isinstance(batch, str) and are_few(found := levels_of(values(batch).astype("category"))):
            levels[batch] = found
        for name in [by] if isinstance(by, str) else by or ():
            if name not in levels:
                levels[name] = checked_levels(values(name))
        if threshold is not None:
            check_number("threshold", threshold, -np.inf)
            KINDS[scored.outcome.task].check_threshold(threshold)
        return cls(levels, threshold)

    def tables(
        self, evaluation: Evaluation, models: Mapping[str, Model]
    ) -> dict[str, pd.DataFrame]:
        """For these fitted models, by their names in the evaluation; ``metrics`` is for all."""
        scored = {name: _scored(evaluation, name, model) for name, model in models.items()}
        subgroups = subgroup_scores(evaluation, scored, self.by)
        calibration = [calibration_rows(name, one) for name, one in scored.items()]
        metrics = pd.concat([evaluation.metrics, *calibration], ignore_index=True)
        order = {name: at for at, name in enumerate(evaluation.held_out)}
        if CLINICAL in evaluation.held_out:  # what the omics are worth shows only against this
            scored.setdefault(CLINICAL, _scored(evaluation, CLINICAL, next(iter(models.values()))))
        groups = [one.risk_groups().assign(model=name) for name, one in scored.items()]
        return {
            "metrics": metrics.sort_values("model", key=lambda m: m.map(order), kind="stable"),
            "thresholds": self._thresholds(scored),
            "decision_curve": _decision_curve(scored),
            "risk_groups": pd.concat(groups).set_index("model").reset_index(),
            "subgroups": subgroups,
            "pooled": pooled(subgroups),
        }

    def _thresholds(self, scored: Mapping[str, Scored]) -> pd.DataFrame:
        source = "training" if self.threshold is None else "given"
        rows = [
            (name, risk.name, risk.threshold, source, risk.flagged.sum(), metric, *interval)
            for name, one in scored.items()
            for risk in one.risks(self.threshold)
            for metric, interval in risk.at_threshold(risk.flagged, one.groups)
        ]
        columns = ["model", "outcome", "threshold", "source", "flagged", "metric"]
        return pd.DataFrame(rows, columns=[*columns, "value", "low", "high"])


def _scored(evaluation: Evaluation, name: str, model: Model) -> Scored:
    """The first repeat, in which each patient has one prediction."""
    study, predictions = evaluation.design.scored, evaluation.held_out[name][0]
    kind = KINDS[study.outcome.task]
    usual = np.tile(kind.usual_of(model.fit_.calibrator), (len(study), 1))
    if evaluation.design.folds:
        _fill_by_fold(usual, kind, evaluation.design)
    whole = kind(predictions, study.outcome, study.groups, usual, evaluation.positive)
    return whole.take(np.flatnonzero(predictions.codes >= 0))


def _fill_by_fold(usual: np.ndarray, kind: type[Scored], design: Design) -> None:
    for split in design.splits:
        if split.repeat == 0:
            rows = design.scored.cohort.patients.get_indexer(design.cohort.patients[split.test])
            usual[rows[rows >= 0]] = kind.usual_in(split.training.outcome)


def _decision_curve(scored: Mapping[str, Scored]) -> pd.DataFrame:
    rows = [
        (name, risk.name, *point)
        for name, one in scored.items()
        if one.gives_probabilities
        for risk in one.risks(None)
        for point in risk.net_benefit()
    ]
    return pd.DataFrame(rows, columns=["model", "outcome", "threshold", "net_benefit", "treat_all"])
