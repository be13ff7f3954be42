"""The papers' studies, on any cohort."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypedDict, Unpack

import pandas as pd
from anndata import AnnData
from mudata import MuData
from sklearn.base import BaseEstimator
from tqdm.auto import tqdm

from ..data.cohort import Cohort
from ..data.columns import Column
from ..errors import InputError, check_number
from ..evaluation import masking, studies
from ..evaluation.design import FOLDS, Design
from ..graphs.rbridge import Backend
from ..models import TEMINET, Model
from ..models.registry import resolve, resolve_all
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..storage import FORMAT
from ..tasks.target import Target
from .record import _indexed, check_key, check_table_key


class Options(TypedDict, total=False):
    """What every study takes; the defaults are `_run`'s."""

    time: Column | None
    event: object
    entry: Column | None
    task: str
    times: Sequence[float] | None
    covariates: Sequence[str]
    split: Column | None
    test: MuData | AnnData | None
    group: Column | None
    batch: Column | None
    folds: int
    repeats: int
    positive: object
    random_state: Seed
    n_jobs: int | None
    verbose: bool
    copy: bool


def study_components(
    data: Data,
    target: Column,
    model: TEMINET | None = None,
    *,
    seeds: int = 5,
    backend: Backend = "auto",
    key_added: str = "study_components",
    **options: Unpack[Options],
) -> Data | None:
    """Score TEMINET with and without graph attention, and with and without fusion by trust.

    The variants are ``"NN"``, ``"NN + trust"``, ``"GAT + NN"`` and ``"GAT + trust"``, the full
    model.

    Parameters
    ----------
    data, target
        As in :func:`evaluate`.
    model
        Gives the variants all their other settings; None for the defaults.
    seeds
        How often to repeat the study, with ``random_state``, ``random_state + 1`` and so on. Each
        seed draws the folds and seeds the models.
    backend
        For a model that is not given as an estimator.
    key_added
        Names the results.
    **options
        ``time``, ``event``, ``task``, ``times``, ``covariates``, ``split``, ``test``, ``group``,
        ``batch``,
        ``folds``, ``repeats``, ``positive``, ``random_state``, ``n_jobs``, ``verbose`` and
        ``copy``, as in :func:`evaluate`.

    Returns
    -------
    The copy if ``copy``, else None. ``uns[key_added]`` gets the tables that
    :func:`omicweft.get.study` returns.

    Examples
    --------
    >>> import omicweft as ow
    >>> ow.tl.study_components(mdata, "diagnosis", seeds=3)  # doctest: +SKIP
    >>> ow.pl.study(mdata, "study_components")  # doctest: +SKIP
    """
    variants = studies.component_variants(_of_kind("teminet", model, backend))
    score = partial(studies.score_variants, variants=variants)
    return _run(data, target, score, seeds, key_added, **options)


def study_layers(
    data: Data,
    target: Column,
    model: str | BaseEstimator = "teminet",
    *,
    max_size: int | None = None,
    seeds: int = 5,
    backend: Backend = "auto",
    key_added: str = "study_layers",
    **options: Unpack[Options],
) -> Data | None:
    """Score one model on every subset of the layers.

    All subsets share the folds. Each is trained and scored on the patients who have at least one
    of its layers, and the metric ``patients`` counts those scored. A subset that too few patients
    have is left out, with a warning.

    Parameters
    ----------
    data, target, seeds, backend, key_added, **options
        As in :func:`study_components`.
    model
        A name, one of our estimators, or any scikit-learn classifier.
    max_size
        Study only the subsets of up to this many layers, and all layers together. More than 63
        subsets are refused, unless this is 1.

    Returns
    -------
    As in :func:`study_components`. The variants are named like ``"mirna + mrna"``.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20, "protein": 20})
    >>> ow.tl.study_layers(data, "outcome", "ridge", seeds=1, folds=2, verbose=False)
    >>> ow.get.study(data, "study_layers")["variant"].nunique()
    3
    """
    layers = list(Cohort.of(data).layers)
    variants = studies.layer_variants(resolve(model, backend=backend), layers, max_size)
    score = partial(studies.score_variants, variants=variants)
    return _run(data, target, score, seeds, key_added, **options)


def study_masking(
    data: Data,
    target: Column,
    models: Sequence[str | BaseEstimator] | Mapping[str, str | BaseEstimator] = (
        "ensemble",
        "teminet",
        "network",
    ),
    *,
    shares: Sequence[float] = masking.SHARES,
    seeds: int = 5,
    backend: Backend = "auto",
    key_added: str = "study_masking",
    **options: Unpack[Options],
) -> Data | None:
    """Score fitted models as the held-out patients lose a growing share of one layer's values.

    Each layer is masked in turn, alike for all models, and nothing is refitted. The metric
    ``uncertainty`` is the mean over the held-out patients.

    Parameters
    ----------
    data, target, seeds, backend, key_added, **options
        As in :func:`study_components`.
    models
        As in :func:`evaluate`.
    shares
        The chances, from 0 to 1, that a value is set to missing. At 1 the layer is absent.

    Returns
    -------
    As in :func:`study_components`. The variants are the models.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {"rna": 20, "protein": 20})
    >>> quick = dict(seeds=1, folds=2, verbose=False)
    >>> ow.tl.study_masking(data, "outcome", ["ridge"], shares=[0, 0.5], **quick)
    >>> ow.get.study(data, "study_masking")["variant"].unique().tolist()
    ['ridge']
    """
    named = resolve_all(models, backend=backend)
    score = partial(masking.fit_and_mask, models=named, shares=shares)
    return _run(data, target, score, seeds, key_added, **options)


def study_psn(
    data: Data,
    target: Column,
    model: Model | None = None,
    *,
    seeds: int = 5,
    backend: Backend = "auto",
    key_added: str = "study_psn",
    **options: Unpack[Options],
) -> Data | None:
    """Score the PSN's feature sets, fusions and learners.

    The neural classifier gets each feature set from each layer alone (``"mrna: centrality"``) and
    from each fusion (``"network fusion: abridged"``). For classes, each classical learner gets both
    kinds of features, without and with elimination (``"svm"``, ``"svm + elimination"``).

    Parameters
    ----------
    data, target, seeds, backend, key_added, **options
        As in :func:`study_components`.
    model
        A :class:`~omicweft.models.PSN` that gives the variants all their other settings, and the
        classical learners their fusion; None for the defaults.

    Returns
    -------
    As in :func:`study_components`.

    Examples
    --------
    >>> import omicweft as ow
    >>> ow.tl.study_psn(mdata, "diagnosis", seeds=3)  # doctest: +SKIP
    >>> ow.pl.study(mdata, "study_psn")  # doctest: +SKIP
    """
    psn = _of_kind("psn", model, backend)

    def score(design: Design, **shared: Any) -> pd.DataFrame:
        return studies.score_variants(design, studies.psn_variants(psn, design.training), **shared)

    return _run(data, target, score, seeds, key_added, **options)


def _of_kind(name: str, model: Model | None, backend: Backend) -> Model:
    default = resolve(name, backend=backend)
    if model is not None and not isinstance(model, type(default)):
        raise InputError(f"model must be None or an omicweft.models.{type(default).__name__}.")
    return default if model is None else model


def _run(
    data: Data,
    target: Column,
    score: Callable[..., pd.DataFrame],
    seeds: int,
    key: str,
    *,
    time: Column | None = None,
    event: object = None,
    entry: Column | None = None,
    task: str = "auto",
    times: Sequence[float] | None = None,
    covariates: Sequence[str] = (),
    split: Column | None = None,
    test: MuData | AnnData | None = None,
    group: Column | None = None,
    batch: Column | None = None,
    folds: int = FOLDS,
    repeats: int = 1,
    positive: object = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    copy: bool = False,
) -> Data | None:
    data = writable(data, copy)
    check_key(data, key)
    check_table_key(data, key)
    check_number("seeds", seeds, 1, whole=True)
    first, runs = as_seed(random_state), []
    for offset in tqdm(range(seeds), "Studying", unit="seed", disable=not verbose):
        seed = (first + offset) % 2**32
        design = Design.of(
            data,
            Target(target, time, event, task, times, covariates, entry),
            split=split,
            test=test,
            group=group,
            batch=batch,
            folds=folds,
            repeats=repeats,
            seed=seed,
        )
        runs.append(score(design, positive=positive, n_jobs=n_jobs).assign(seed=seed))
    by_seed = pd.concat(runs, ignore_index=True)
    data.uns[key] = {
        "format": FORMAT,
        "task": design.training.outcome.task,
        "target": design.training.outcome.name,
        "design": str(design),
        "seeds": seeds,
        "study": _indexed(studies.summarise(by_seed)),
        "study_by_seed": _indexed(by_seed),
    }
    return data if copy else None
