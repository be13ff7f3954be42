"""The models' preprocessing, a step at a time, for exploring and plotting.

The steps write to ``var`` and ``layers``, and never to ``.X``. Models read ``.X`` alone, so
nothing that a step learned from all patients can reach a score.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from anndata import AnnData

from ..data.cohort import Cohort, Layer, check_layer_names, for_layer, modalities
from ..data.columns import Column, column, split_roles
from ..errors import InputError
from ..preprocessing import scaling
from ..preprocessing.selection import MAX_FEATURES, N_FEATURES, Anova
from ..preprocessing.settings import Preprocessing
from ..preprocessing.transforms import Transform
from ..tasks.target import Target
from ._networks import record
from .layers import Data, in_var_order, writable

_SHARED = """split
        A column that holds ``train`` and ``test``: learn from the training patients only.
    layer
        The entry of ``.layers`` to use instead of ``.X``.
    key_added
        Names the result.
    copy
        Write to a copy of `data`, and return it."""


def _documented[Step: Callable[..., Any]](step: Step) -> Step:
    step.__doc__ = (step.__doc__ or "").replace("{shared}", inspect.cleandoc(_SHARED))
    return step


def _layers(
    data: Data, split: Column | None, matrix: str | None, among: np.ndarray | bool = True
) -> Iterator[tuple[AnnData, Layer, Layer]]:
    """Each modality, its layer, and the layer as far as the training patients have it."""
    trains = np.ones(data.n_obs, bool) & among
    if split is not None:
        trains &= split_roles(column(data, split, "split"))[0]
    mods = modalities(data)
    for name, layer in Cohort.of(data, matrix).layers.items():
        if not (layer.present & trains).any():
            raise InputError(f"Layer {name!r} has no training patient: leave that layer out.")
        yield mods[name], layer, layer.without(~trains)


def _write_matrix(
    data: Data,
    split: Column | None,
    matrix: str | None,
    key: str,
    compute: Callable[[AnnData, Layer, Layer], np.ndarray],
) -> None:
    for mod, layer, training in list(_layers(data, split, matrix)):
        result = np.full(mod.shape, np.nan)
        result[layer.rows[layer.present]] = in_var_order(layer, compute(mod, layer, training))
        mod.layers[key] = result


@_documented
def filter_features(
    data: Data,
    *,
    max_missing: float | Mapping[str, float] = scaling.MAX_MISSING,
    min_nonzero: float | Mapping[str, float] = scaling.MIN_NONZERO,
    min_sd: float | Mapping[str, float] = 0.0,
    split: Column | None = None,
    layer: str | None = None,
    key_added: str = "informative",
    copy: bool = False,
) -> Data | None:
    """Mark the features that vary, are mostly observed, and are not nearly always zero.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    max_missing, min_nonzero, min_sd
        As in :class:`omicweft.models.Preprocessing`.
    {shared}

    Returns
    -------
    The copy if `copy`, else None. Each modality gets the boolean ``var[key_added]``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> data["rna"].X[:, 0] = 1
    >>> ow.pp.filter_features(data)
    >>> int(data["rna"].var["informative"].sum())
    19
    """
    data = writable(data, copy)
    settings = Preprocessing("auto", max_missing, min_nonzero, min_sd)
    settings.check(modalities(data))
    for mod, _, training in list(_layers(data, split, layer)):
        mod.var[key_added] = in_var_order(training, settings.usable(training)[1])
    return data if copy else None


@_documented
def transform(
    data: Data,
    *,
    kind: str | Mapping[str, str] = "auto",
    split: Column | None = None,
    layer: str | None = None,
    key_added: str = "transformed",
    copy: bool = False,
) -> Data | None:
    """Transform each layer as suits its kind: counts, abundances, proportions and so on.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    kind
        As `transform` in :class:`omicweft.models.Preprocessing`.
    {shared}

    Returns
    -------
    The copy if `copy`, else None. Each modality gets ``layers[key_added]``, and the kind that it
    was taken for in ``uns[key_added]["kind"]``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> data["rna"].X = (2 ** (data["rna"].X + 6)).round()
    >>> ow.pp.transform(data)
    >>> data["rna"].uns["transformed"]["kind"]
    'counts'
    """
    data = writable(data, copy)
    check_layer_names("kind", kind, modalities(data))

    def compute(mod: AnnData, whole: Layer, training: Layer) -> np.ndarray:
        fitted = Transform.fit(training, for_layer(kind, whole.name, "auto"))
        mod.uns[key_added] = record({"layer": layer}, kind=fitted.kind)
        return fitted.read(whole)

    _write_matrix(data, split, layer, key_added, compute)
    return data if copy else None


@_documented
def impute(
    data: Data,
    *,
    split: Column | None = None,
    layer: str | None = None,
    key_added: str = "imputed",
    copy: bool = False,
) -> Data | None:
    """Fill each missing value with its feature's mean.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    {shared}

    Returns
    -------
    The copy if `copy`, else None. Each modality gets ``layers[key_added]``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> data["rna"].X[:, 0] = [float("nan"), *[2.0] * 39]
    >>> ow.pp.impute(data)
    >>> float(data["rna"].layers["imputed"][0, 0])
    2.0
    """
    data = writable(data, copy)

    def compute(mod: AnnData, whole: Layer, training: Layer) -> np.ndarray:
        return scaling.impute(whole.values(), scaling.column_means(training.values()))

    _write_matrix(data, split, layer, key_added, compute)
    return data if copy else None


@_documented
def scale(
    data: Data,
    *,
    scale: str = "standard",
    split: Column | None = None,
    layer: str | None = None,
    key_added: str = "scaled",
    copy: bool = False,
) -> Data | None:
    """Scale each feature, after imputing it and bounding it to five standard deviations.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    scale
        ``"standard"`` for z-scores, ``"unit"`` for [0, 1].
    {shared}

    Returns
    -------
    The copy if `copy`, else None. Each modality gets ``layers[key_added]``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20})
    >>> ow.pp.scale(data, scale="unit")
    >>> float(data["rna"].layers["scaled"].max())
    1.0
    """
    data = writable(data, copy)

    def compute(mod: AnnData, whole: Layer, training: Layer) -> np.ndarray:
        return scaling.Scaler.fit(training.values(), scale).apply(whole.values())

    _write_matrix(data, split, layer, key_added, compute)
    return data if copy else None


@_documented
def select_features(
    data: Data,
    target: Column,
    *,
    time: Column | None = None,
    event: object = None,
    task: str = "auto",
    n_features: int | Mapping[str, int] = N_FEATURES,
    max_features: int | Mapping[str, int] = MAX_FEATURES,
    preprocessing: Preprocessing | None = None,
    split: Column | None = None,
    layer: str | None = None,
    key_added: str = "selected",
    copy: bool = False,
) -> Data | None:
    """Mark each layer's top features, after filtering and transforming.

    Classes are tested by ANOVA, numbers by correlation, and survival by Cox's score test.

    The mark has seen the labels. Models ignore it and select again in each fit, so do not subset
    the data by it before modelling: every score would then be too good.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer.
    target, time, event, task
        As in :func:`omicweft.tl.ensemble`. Patients without an outcome take no part.
    n_features, max_features
        As in :class:`omicweft.models.TEMINET`.
    preprocessing
        The filters and transforms; None for the defaults.
    {shared}

    Returns
    -------
    The copy if `copy`, else None. Each modality gets the boolean ``var[key_added]``, and the
    test's F (for survival, χ²) in ``var[key_added + "_f"]``, which is NaN for a filtered feature.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.pp.select_features(data, "outcome", n_features=2, max_features=2)
    >>> data["rna"].var["selected"].equals(data["rna"].var["marker"])
    True
    """
    data = writable(data, copy)
    settings, selection = preprocessing or Preprocessing(), Anova(n_features, max_features)
    settings.check(modalities(data))
    selection.check(modalities(data))
    outcome = Target(target, time, event, task).outcome(data)
    outcome.check_learnable(1, "to be compared")
    for mod, _, training in list(_layers(data, split, layer, outcome.known)):
        _, explained, kept = settings.select(training, outcome, selection)
        f = outcome.take(training.present).test_statistic(explained)
        mod.var[key_added] = np.isin(np.arange(mod.n_vars), training.columns[kept])
        mod.var[f"{key_added}_f"] = in_var_order(training, f)
    return data if copy else None
