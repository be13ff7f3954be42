"""The default ranking, and what stands beside each marker.

A fit gives the credit for a signal to whichever of its correlated features happened to look best,
and another cohort picks another. So a feature is ranked by how closely it follows the outcome and
the model's held-out predictions together: all features that carry what the model has learned then
share the credit (Haufe et al., 2014).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import optimize, special, stats
from scipy.cluster import hierarchy

from ..preprocessing.scaling import impute
from ..tasks.study import Study
from . import effects
from .candidates import Candidates, combined, contrasts, gather, index_of, targets_of
from .pairs import find_pairs

SIGNIFICANT = 0.05
PREDICTION_WEIGHT = 1.5
"""Of the predictions against the outcome, once they are shrunk to what they get right."""
MODULE_FEATURES = 200
MODULE_CORRELATION = 0.6
FITTED_RATIOS = 200
_MARGIN = 1.25
"""A chance is estimated too high as often as too low, and its cap at 1 cuts off only the first."""
_INTERVAL = ("effect", "low", "high")

type Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Markers:
    """The features that could be tested, by layer and key."""

    table: pd.DataFrame
    by_contrast: Columns
    """Contrasts × features: each class against the rest, or one row for two classes."""
    pairs: pd.DataFrame

    @classmethod
    def of(cls, layers: Mapping[str, Candidates], training: Study, predicted: np.ndarray) -> Self:
        """`predicted` holds the training patients' held-out scores, as patients × classes."""
        targets = targets_of(training.outcome)
        blend = _blend(targets, contrasts(predicted))
        blocks = [block for own in layers.values() for block in _test(own, blend)]
        columns = {field: np.concatenate([b[field] for b in blocks], -1) for field in blocks[0]}
        tested = ~np.isnan(columns["z"]).all(axis=0)
        columns = {field: values[..., tested] for field, values in columns.items()}
        z, blended = columns.pop("z"), columns.pop("blended")
        table = pd.DataFrame(
            {f: v for f, v in columns.items() if v.ndim == 1}, index_of(layers)[tested]
        )
        each = {field: values for field, values in columns.items() if values.ndim == 2}

        # A class counts for more if the model predicts it well.
        gain = (blend.std(axis=0) / np.maximum(targets.std(axis=0), 1e-12))[:, None]
        table["importance"] = combined(blended * gain / (gain.mean() or 1), training.outcome)
        # Across batches an association may be theirs, or even turn round.
        firm = z if training.batches is None else each["adjusted_z"]
        firm = np.nan_to_num(np.where(np.isnan(firm), z, firm))
        table["contrast"] = np.abs(firm).argmax(axis=0)
        table["higher_in"] = (np.vstack([-firm, firm]) if len(z) == 1 else firm).argmax(axis=0)
        table["false_discovery"] = _chance_of_being_false(_overall(_p(firm)))
        each["importance"] = np.nan_to_num(np.abs(blended))
        for prefix, deviates in (("", z), ("adjusted_", each.pop("adjusted_z", None))):
            if deviates is not None:
                overall = _overall(p := _p(deviates))
                each |= {f"{prefix}p": p, f"{prefix}q": np.array([_q(row) for row in p])}
                table[f"{prefix}p"], table[f"{prefix}q"] = overall, _q(overall)
        _refine_ratios(layers, table, each)

        spread = table.pop("spread")
        pairs = find_pairs(layers, training, spread[table["q"] >= SIGNIFICANT])
        for pair in pairs.itertuples():
            both = table.index.isin(
                [(pair.layer, pair.feature), (pair.partner_layer, pair.partner)]
            )
            of_class = each["importance"][pair.contrast]
            of_class[both] = np.maximum(of_class[both], pair.z)
            table.loc[both, "importance"] = table["importance"][both].clip(lower=pair.z)
            table.loc[both, "false_discovery"] = pair.p
        for field, values in each.items():
            if field not in table:
                table[field] = values[table["contrast"], np.arange(len(table))]
        return cls(table, each, pairs)


def modules(layers: Mapping[str, Candidates], importance: pd.Series) -> np.ndarray:
    """Number the groups of leading features that vary together, from 1 by rank; 0 for the rest."""
    sizes, numbers = importance.fillna(0).to_numpy(), np.zeros(len(importance), int)
    at = np.argsort(-sizes, kind="stable")[: min(MODULE_FEATURES, (sizes > 0).sum())]
    if len(top := importance.index[at]) < 2:
        return numbers
    values = pd.DataFrame(gather(layers, top))
    for own in layers.values():
        # Features that only share a batch effect are no module.
        if (batches := own.study.batches) is not None:
            cells = own.layer.present, top.get_level_values(0) == own.layer.name
            values.loc[cells] -= values.loc[cells].groupby(batches).transform("mean")
    distance = 1 - values.corr(min_periods=5).abs().fillna(0).to_numpy().clip(max=1)
    tree = hierarchy.linkage(distance[np.triu_indices(len(top), 1)], "average")
    clusters = pd.Series(hierarchy.fcluster(tree, 1 - MODULE_CORRELATION, "distance"), at)
    clusters = clusters[clusters.duplicated(keep=False)]
    numbers[clusters.index] = pd.factorize(clusters)[0] + 1
    return numbers


def _blend(targets: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The targets, plus what the predictions get right of them: nothing, if they do not work."""
    predicted = impute(predicted)
    predicted = predicted - predicted.mean(axis=0)
    slope = (predicted * targets).sum(axis=0) / np.maximum((predicted**2).sum(axis=0), 1e-12)
    return targets + PREDICTION_WEIGHT * np.maximum(slope, 0) * predicted


def _test(candidates: Candidates, blend: np.ndarray) -> Iterator[Columns]:
    """For each block of features: a value for each, or contrasts × features."""
    outcome, transform = candidates.study.outcome, candidates.transform
    targets, batches = targets_of(outcome), candidates.study.batches
    measure = effects.measure_of(candidates)
    blend = blend[candidates.layer.present]
    for values, measured in candidates.blocks():
        both = candidates.plain.fit(values, np.hstack([targets, blend]))
        fits = {"": replace(both, targets=both.targets[: blend.shape[1]])}
        ranked = replace(both, targets=both.targets[blend.shape[1] :])
        if batches is not None:
            ranked = candidates.for_ranking.fit(values, blend)
        if candidates.adjusted is not None:
            fits["adjusted_"] = candidates.adjusted.fit(values, targets)
        columns = {
            "blended": ranked.ranking_z,
            "spread": ranked.squares / measured,
            "patients": measured,
            "measure": np.full(len(measured), measure, object),
        }
        for prefix, fit in fits.items():
            found = effects.estimates(measure, fit, values, outcome, transform)
            columns |= {prefix + field: x for field, x in zip(_INTERVAL, found, strict=True)}
            columns[f"{prefix}z"] = fit.z
        if batches is not None:
            columns["batches"], columns["batches_agreeing"] = fits["adjusted_"].agreement(batches)
        yield columns


def _refine_ratios(layers: Mapping[str, Candidates], table: pd.DataFrame, each: Columns) -> None:
    """Fit the leading features' odds and hazard ratios in full."""
    ratios = table["measure"].isin(["odds ratio", "hazard ratio", "hazard ratio per SD"])
    top = table["importance"][ratios].nlargest(FITTED_RATIOS).index
    for name in top.unique(0):
        candidates, features = layers[name], top[top.get_level_values(0) == name]
        at = table.index.get_indexer(features)
        values = gather(layers, features)[candidates.layer.present]
        for prefix, layout in (("", candidates.plain), ("adjusted_", candidates.adjusted)):
            # A term for each of many small groups would bias the fit.
            if layout is not None and not (layout.within_groups and layout.clusters is not None):
                measure, outcome = table["measure"].iloc[at[0]], candidates.study.outcome
                found = effects.fitted_ratios(measure, layout, values, outcome)
                for field, x in zip(_INTERVAL, found, strict=True):
                    each[prefix + field][:, at] = x


def _p(z: np.ndarray) -> np.ndarray:
    return 2 * special.ndtr(-np.abs(z))


def _overall(p: np.ndarray) -> np.ndarray:
    """Whether a feature tells any class from the rest, by Bonferroni's rule."""
    return np.minimum(np.fmin.reduce(p) * len(p), 1)


def _q(p: np.ndarray) -> np.ndarray:
    q, known = np.full(len(p), np.nan), ~np.isnan(p)
    if known.any():
        q[known] = stats.false_discovery_control(p[known])
    return q


def _chance_of_being_false(p: np.ndarray) -> np.ndarray:
    """Grenander's local false discovery rate, with one false discovery put first, for doubt."""
    if not len(p):
        return p
    distinct, at, counts = np.unique(p, return_inverse=True, return_counts=True)
    expected = _MARGIN * np.diff(distinct * len(p), prepend=-1)
    return optimize.isotonic_regression(expected / counts, weights=counts).x.clip(max=1)[at]
