"""Several models on the same folds, each fitted from scratch in each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import checks
from ..data.cohort import Cohort
from ..errors import InputError, warn
from ..models import Clinical, Model
from ..models.adapting import including_new_batches
from ..models.admission import layers_used, screened
from ..models.training import Training, train_all
from ..tasks.predictions import Predictions
from . import cautions
from .design import Design, Split
from .inference import Bootstrap, Draws
from .metrics import mean_metrics, point_metrics
from .verdict import CLINICAL, Verdict
from .within import Strata, score_within, strata_of


@dataclass(frozen=True, eq=False)
class Evaluation:
    design: Design
    held_out: dict[str, list[Predictions]]
    """For each model, each repeat's predictions of the scored patients."""
    final: Training | None
    """The first model, fitted on all training patients."""
    positive: int | None
    comparators: set[str]
    coverage: float = 0.9
    """What the first model's prediction sets or intervals promise."""
    shifts: Sequence[checks.Finding] = ()
    """How the test patients differ from those whom the first model was trained on."""

    @property
    def findings(self) -> list[checks.Finding]:
        return [*self.design.findings, *self.shifts]

    def values(self, model: str) -> dict[str, float]:
        """One model's metrics, without the cost of their intervals."""
        return point_metrics(self.held_out[model], self.design.scored.outcome, self.positive)

    @property
    def final_model(self) -> Model:
        return self.trained.model

    @property
    def trained(self) -> Training:
        if self.final is None:
            raise ValueError("no final model was fitted")
        return self.final

    @cached_property
    def verdict(self) -> Verdict:
        serious = [finding.text for finding in self.findings if finding.level == "serious"]
        doubts = (
            *serious,
            *cautions.of_strata(self, alarming=True),
            *cautions.of_calibration(self),
        )
        within = " ".join(cautions.of_strata(self, alarming=False))
        return replace(self._on_scores, within=within, cautions=doubts)

    def beats_chance(self, model: str) -> bool:
        return model in self._on_scores.beating_chance

    @cached_property
    def _on_scores(self) -> Verdict:
        paired = next((d for s, d in self.within_draws.items() if s.role == "group"), {})
        metric = self.design.scored.outcome.rank_metric
        verdict = Verdict.of(self.bootstrap, self.draws, self.comparators, metric, paired)
        if CLINICAL in self.held_out and not self._has_covariates:
            gain = "Most held-out patients have no usable covariate, so no gain can be measured."
            return replace(verdict, gain=gain)
        return verdict

    @property
    def _has_covariates(self) -> bool:
        """Whether most scored patients do. The others' clinical prediction is a constant."""
        return bool(np.nan_to_num(self.held_out[CLINICAL][0]["embedding"]).any(axis=1).mean() > 0.5)

    @property
    def omics_beat_chance(self) -> bool:
        """Covariates may carry a model whose features are all noise."""
        first = next(iter(self.held_out))
        alone = f"{first}_omics" if f"{first}_omics" in self.held_out else first
        return self.beats_chance(alone)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.design)

    @cached_property
    def draws(self) -> dict[str, Draws]:
        truth, weights = self.design.scored.outcome, self.bootstrap.weights
        return {
            m: mean_metrics(own, truth, weights, self.positive) for m, own in self.held_out.items()
        }

    @cached_property
    def within_draws(self) -> dict[Strata, dict[str, np.ndarray]]:
        """Each model's score within groups, batches and confounders, and its resamples."""
        truth, weights = self.design.scored.outcome, self.bootstrap.weights
        return {
            strata: {m: score_within(p, truth, weights, strata) for m, p in self.held_out.items()}
            for strata in strata_of(self.design)
        }

    @property
    def within(self) -> pd.DataFrame:
        metric = self.design.scored.outcome.rank_metric
        rows = [
            (
                *(model, strata.column, metric, values[0]),
                *self.bootstrap.interval(metric, values),
                *(len(strata.members), sum(map(len, strata.members))),
            )
            for strata, draws in self.within_draws.items()
            for model, values in draws.items()
        ]
        words = dict.fromkeys(["model", "column", "metric"], object)
        numbers = dict.fromkeys(["value", "low", "high"], float) | {"levels": int, "patients": int}
        return pd.DataFrame(rows, columns=[*words, *numbers]).astype(words | numbers)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.bootstrap.intervals(self.draws)

    @property
    def comparisons(self) -> pd.DataFrame:
        return self.bootstrap.comparisons(self.draws)

    @property
    def added_value(self) -> pd.DataFrame:
        """The covariates alone, the omics alone and both, and what each adds to the other."""
        both = next(iter(self.draws))
        alone = {"omics": f"{both}_omics", CLINICAL: CLINICAL}
        if not (set(alone.values()) <= set(self.draws) and self._has_covariates):
            return pd.DataFrame()
        scores = self.metrics.set_index(["metric", "model"])
        gains = self.comparisons.set_index(["metric", "versus"])
        rows = []
        for metric in self.bootstrap.key_metrics.compared:
            for name, model in (alone | {"both": both}).items():
                rows.append((metric, name, *scores.loc[metric, model], np.nan))
            for name, model in {"omics": CLINICAL, CLINICAL: alone["omics"]}.items():
                rows.append((metric, f"gain from {name}", *gains.loc[metric, model].iloc[1:]))
        return pd.DataFrame(rows, columns=["metric", "inputs", "value", "low", "high", "p"])

    @property
    def by_class(self) -> pd.DataFrame:
        """Each true class's recall, coverage and set size."""
        outcome, rows = self.design.scored.outcome, []
        if not outcome.has_classes:
            return pd.DataFrame()
        for model, repeats in self.held_out.items():
            every, truth = Predictions.join(repeats), np.tile(outcome.array, len(repeats))
            for k in np.unique(truth[every.codes >= 0]):
                own = (truth == k) & (every.codes >= 0)
                sets = every["set"][own]
                rows.append(
                    {
                        "model": model,
                        "class": str(outcome.classes[k]),
                        "patients": outcome.kinds[k].sum(),
                        "recall": np.mean(every.codes[own] == k),
                        "coverage": sets[:, k].mean() if k < sets.shape[1] else 0.0,
                        "set_size": sets.sum(axis=1).mean(),
                    }
                )
        return pd.DataFrame(rows)

    @cached_property
    def everyone(self) -> tuple[Predictions, np.ndarray]:
        """The first model's predictions of the whole cohort, and each patient's role.

        No labelled patient's comes from a fit that trained on that patient.
        """
        design, model, patients = self.design, self.final_model, self.design.cohort.patients
        trained = patients.isin(design.training.cohort.patients)
        tested = patients.isin(design.scored.cohort.patients) & ~trained
        parts = [next(iter(self.held_out.values()))[0]]
        if not design.folds:
            parts.append(self.trained.out_of_fold())
        repeated = patients.isin([] if design.replicated is None else design.replicated["test"])
        if len(self._unlabelled):
            parts.append(model.assess(self._unlabelled))
        predictions = Predictions.join(parts).reindex(patients)
        unscored = self._unlabelled.patients[~self._unlabelled.measured]
        refused = patients.isin(unscored) & design.cohort.measured
        roles = np.select(
            [repeated, refused, predictions.codes < 0, trained, tested],
            ["replicate", "unfamiliar", "no layers", "out-of-fold", "test"],
            "unlabelled",
        )
        return predictions, roles

    @property
    def layers_used(self) -> np.ndarray:
        """For each patient of the whole cohort, the layers that the prediction rests on."""
        cohort, state = self.design.cohort, self.final_model.fit_
        used = pd.Series(layers_used(state, cohort), cohort.patients, object)
        used[self._unlabelled.patients] = layers_used(state, self._unlabelled)
        return np.where(self.everyone[0].codes < 0, "", used)

    @cached_property
    def _unlabelled(self) -> Cohort:
        """Those who are only predicted, without the layers that `predict` would not use."""
        design, patients = self.design, self.design.cohort.patients
        repeated = [] if design.replicated is None else design.replicated["test"]
        known = [*design.training.cohort.patients, *design.scored.cohort.patients, *repeated]
        given = design.cohort.take(np.flatnonzero(~patients.isin(known)))
        model = including_new_batches(self.final_model, given)
        return screened(model.fit_, given, model.prepare(given), refuse=False)


def checked(design: Design, models: Mapping[str, Model]) -> Design:
    """The design, after the checks have warned of their serious findings."""
    for model in models.values():
        model.check(design.training)
    design = design.with_preprocessing(next(iter(models.values())).preprocessing)
    design.warn()
    return design


def prepared(model: Model, cohort: Cohort, rows: np.ndarray) -> Cohort:
    """Some patients as the model takes them. A batch that it never saw is aligned on them."""
    some = cohort.take(rows)
    return including_new_batches(model, some).prepare(some)


def with_baselines(design: Design, models: Mapping[str, Model]) -> dict[str, Model]:
    """If the first model takes covariates, put its omics alone and them alone right after it.

    They share its fits, and so cost no training.
    """
    (name, first), *others = models.items()
    if design.training.cohort.covariates is None or not first.takes_covariates():
        return dict(models)
    if not first.named_learners():
        return dict(models)
    shared = ("inner_folds", "decision", "coverage", "per_class", "random_state")
    return {
        name: first,
        f"{name}_omics": clone(first).set_params(use_covariates=False),
        CLINICAL: Clinical(**{setting: getattr(first, setting) for setting in shared}),
        **dict(others),
    }


def fitted_splits(
    design: Design, models: Sequence[Model], n_jobs: int | None, progress: bool, final: bool = False
) -> Iterator[tuple[Split | None, list[Training]]]:
    """Each split with its models; then, if `final` needs another fit, None with the first."""
    splits: list[Split | None] = list(design.splits)
    work = [(split.training, models) for split in design.splits]
    if final and design.folds:
        splits.append(None)
        work.append((design.training, models[:1]))
    results = train_all(work, n_jobs, progress, unguarded=len(design.splits) * bool(design.folds))
    for trained, split in zip(results, splits, strict=True):
        yield split, trained


def evaluate(
    design: Design,
    models: Mapping[str, Model],
    *,
    positive: object = None,
    final: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Score `models` as `design` says; with `final`, also fit the first on all who train."""
    position = design.training.outcome.positive_class(positive)
    folds: dict[str, list[list[Predictions]]] = {
        name: [[] for _ in range(design.repeats)] for name in models
    }
    for split, trained in fitted_splits(design, list(models.values()), n_jobs, progress, final):
        last = trained[0]
        if split is not None:
            for name, own in zip(models, trained, strict=True):
                cohort = prepared(own.model, design.cohort, split.test)
                folds[name][split.repeat].append(own.model.assess(cohort))
    if note := last.model.fit_.calibrator.notice:
        warn(note)
    held_out = {name: in_scored_order(design, repeats) for name, repeats in folds.items()}
    # A model that needs no layer must not be compared on patients whom the first cannot score.
    answered = next(iter(held_out.values()))
    held_out = {
        name: [
            x.take(first.codes >= 0).reindex(x.patients)
            for x, first in zip(repeats, answered, strict=True)
        ]
        for name, repeats in held_out.items()
    }
    comparators = {name for name, model in models.items() if model.is_comparator}
    final_fit = last if final else None
    coverage, shifts = last.model.coverage, () if design.folds else _shifts(design, last.model)
    return Evaluation(design, held_out, final_fit, position, comparators, coverage, shifts)


def _shifts(design: Design, model: Model) -> list[checks.Finding]:
    test = design.cohort.take(design.splits[0].test)
    table = including_new_batches(model, test).shift(test)
    found = [checks.Finding(f.level, f.finding, f.layer, check=f.check) for f in table.itertuples()]
    checks.warn_of(found)
    return found


def in_scored_order(design: Design, repeats: list[list[Predictions]]) -> list[Predictions]:
    joined = [Predictions.join(own).reindex(design.scored.cohort.patients) for own in repeats]
    if (joined[0].codes < 0).all():
        raise InputError(
            "No test patient has a layer that the model uses: measure the same in both."
        )
    return joined
