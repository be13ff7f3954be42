"""Several models on the same folds."""

from collections.abc import Mapping, Sequence

from anndata import AnnData
from mudata import MuData
from sklearn.base import BaseEstimator

from ..data.columns import Column
from ..errors import check_number
from ..evaluation import evaluate as evaluation
from ..evaluation.design import FOLDS, Design
from ..evaluation.permutation import permutation_test
from ..graphs.rbridge import Backend
from ..models.registry import DEFAULT_MODELS, resolve_all
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..tasks.target import Target
from .record import check_table_key, record_evaluation


def evaluate(
    data: Data,
    target: Column,
    models: Sequence[str | BaseEstimator] | Mapping[str, str | BaseEstimator] = DEFAULT_MODELS,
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
    folds: int | Column = FOLDS,
    repeats: int = 1,
    positive: object = None,
    permutations: int = 0,
    backend: Backend = "auto",
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    key_added: str = "evaluation",
    copy: bool = False,
) -> Data | None:
    """Score several models on the same held-out patients, and compare the first with the rest.

    Evaluation is nested: preprocessing, tuning and calibration are all repeated inside each
    training set. Models that share a method, as the ensemble and TEMINET do, train it once.

    The checks of :func:`check` run first, and warn of each serious finding. Replicates stay on one
    side of every split, and all models are scored on the patients whom the first can score.

    Parameters
    ----------
    data, target, time, event, entry, task, times, split, group, batch, folds, repeats, positive
        As in :func:`ensemble`.
    covariates
        Clinical columns for every model to use. The first model is then also scored on the omics
        alone, as ``<name>_omics``, and ``clinical`` on the covariates alone.
    models
        Names, our estimators, or any scikit-learn estimators; a dict gives them other names.
    test
        An external cohort to score, after training on all of `data`. It has the `target` column.
        Patients who repeat a training patient are left out.
    permutations
        Also test each model's AUC, R² or concordance against this many shuffles of the outcome.
        Under cross-validation, each costs a whole evaluation.
    backend
        For the models given by name.
    random_state, n_jobs, verbose, copy
        As in :func:`ensemble`.
    key_added
        Names the results.

    Returns
    -------
    The copy if `copy`, else None. ``uns[key_added]`` gets the ``verdict`` in plain words, and the
    tables that :func:`omicweft.get.metrics`, :func:`~omicweft.get.comparisons`,
    :func:`~omicweft.get.by_class`, :func:`~omicweft.get.within`, :func:`~omicweft.get.checks`,
    :func:`~omicweft.get.permutation_test` and :func:`~omicweft.get.held_out` return. The verdict
    names the serious findings, gives the scores within groups and confounders, and says if the
    probabilities fail.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.evaluate(data, "outcome", ["ridge", "majority"], verbose=False)
    >>> data.uns["evaluation"]["verdict"][:18]
    'ridge beats chance'
    """
    data = writable(data, copy)
    check_table_key(data, key_added)
    check_number("permutations", permutations, 0, whole=True)
    seed = as_seed(random_state)
    named = resolve_all(models, random_state=seed, backend=backend)
    wanted = Target(target, time, event, task, times, covariates, entry)
    design = Design.of(
        data,
        wanted,
        split=split,
        test=test,
        group=group,
        batch=batch,
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    named = evaluation.with_baselines(design, named)
    design = evaluation.checked(design, named)
    result = evaluation.evaluate(design, named, positive=positive, n_jobs=n_jobs, progress=verbose)
    tables = {}
    if permutations:
        tables["permutation_test"] = permutation_test(result, named, permutations, n_jobs, verbose)
    record_evaluation(data, key_added, result, **tables)
    return data if copy else None
