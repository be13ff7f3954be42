"""One model's honest predictions for every patient of a MuData."""

from collections.abc import Callable
from typing import Any

from ..data.columns import Column
from ..errors import InputError, examples
from ..evaluation.design import FOLDS, Design
from ..evaluation.evaluate import evaluate
from ..models import PSN, TEMINET, Ensemble, Model
from ..pp._layers import Data, writable
from ..seeds import Seed, as_seed
from ._record import check_key, record_model

_DOC = """Predict each patient's class with :class:`~omicweft.models.{model}`, and score it.

    No labelled patient's prediction or embedding comes from a fit that trained on that patient.
    Without `split` they come from cross-validation (its first repeat), and the stored model, which
    also predicts the unlabelled patients, is fitted on all labelled ones. With `split` the model
    sees the training patients only, and those get the scores of its inner folds.

    Parameters
    ----------
    data
        A MuData, or the AnnData of a single layer. Only ``.X`` is used: marks and graphs from
        :mod:`~omicweft.pp` are ignored, and learned again in each fit.
    target
        The column of ``obs`` with the classes, or a value for each patient.
    split
        A column that holds ``train`` and ``test``.
    group
        A column whose equal values stay together, in the inner folds too.
    folds, repeats
        Of the stratified cross-validation.
    positive
        With two classes, the one that ``f1`` refers to; by default the rarer.
    random_state
        Seeds the folds and the model.
    n_jobs
        Processes to fit with, as in joblib. The result does not depend on it.
    verbose
        Show a progress bar.
    key_added
        Names the results.
    copy
        Write to a copy of `data`, and return it.
    **params
        Settings of the model.

    Returns
    -------
    The copy if `copy`, else None. With ``key = key_added``, these fields are written:

    ``obs[key]``, ``obs[key + "_uncertainty"]``, ``obs[key + "_role"]``
        The class; how unsure the model is; and ``out-of-fold``, ``test`` or ``unlabelled``.
    ``obsm[key + "_proba"]``, ``obsm[key + "_set"]``
        Probabilities, and 1 for the classes in the prediction set; columns follow the classes.
    ``obsm["X_" + key]``
        The held-out scores that the probabilities come from, for embeddings.{more}
    ``uns[key]``
        ``params``, ``classes``, ``layers``, ``metrics``, and the fitted ``model``.{after}
    """
_OPINIONS = """ They are each layer's
        log-evidence for each class.
    ``obsm[key + "_layer_belief"]``, ``obsm[key + "_layer_uncertainty"]``
        Each layer's opinion; see :func:`omicweft.get.opinions`."""
_NETWORKS = """ Also
        ``networks``, which is :attr:`omicweft.models.PSN.networks_`."""


def _tool(model: type[Model], more: str = "", after: str = "") -> Callable[..., Any]:
    def tool(
        data: Data,
        target: Column,
        *,
        split: Column | None = None,
        group: Column | None = None,
        folds: int = FOLDS,
        repeats: int = 1,
        positive: object = None,
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = True,
        key_added: str = model.name,
        copy: bool = False,
        **params: Any,
    ) -> Data | None:
        data = writable(data, copy)
        check_key(data, key_added, target, split, group)
        if unknown := set(params) - set(model().get_params()):
            raise InputError(f"{model.__name__} has no setting {examples(sorted(unknown))}.")
        seed = as_seed(random_state)
        design = Design.of(
            data, target, split=split, group=group, folds=folds, repeats=repeats, seed=seed
        )
        models = {model.name: model(random_state=seed, **params)}
        evaluation = evaluate(
            design, models, positive=positive, final=True, n_jobs=n_jobs, progress=verbose
        )
        record_model(data, key_added, evaluation)
        return data if copy else None

    tool.__name__ = tool.__qualname__ = model.name
    tool.__doc__ = _DOC.format(model=model.__name__, more=more, after=after)
    return tool


teminet = _tool(TEMINET, _OPINIONS)
psn = _tool(PSN, after=_NETWORKS)
ensemble = _tool(Ensemble)
