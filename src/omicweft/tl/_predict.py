"""One model's honest predictions for every patient of a MuData."""

from collections.abc import Callable, Sequence
from typing import Any

from ..data.columns import Column
from ..errors import InputError, examples
from ..evaluation.design import FOLDS, Design
from ..evaluation.evaluate import checked, evaluate, with_baselines
from ..models import PSN, TEMINET, Ensemble, Model
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..tasks.target import Target
from .record import check_key, record_model

_DOC = """Predict each patient's outcome with :class:`~omicweft.models.{model}`, and score it.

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
        The column of ``obs`` to predict, or a value for each patient. With `time`, whether the
        event happened.
    time
        The column of follow-up times, which makes the task survival. Of a list of columns, as
        TCGA's days to death and to last follow-up, each patient's latest is taken.
    event
        The value, or values, of `target` that mean the event. It is needed unless the column holds
        0/1, true/false, Y/N or alive/dead. Of several other values, 0 or a word for alive is
        censored, and the rest are competing events.
    entry
        The column of times at which patients came under observation, on the scale of `time`.
    task
        ``"classification"``, ``"regression"`` or ``"survival"``; ``"auto"`` tells from the values.
    times
        At which to give survival probabilities; None for the quartiles of the times of events.
    covariates
        Clinical columns to use beside the omics; see :func:`omicweft.get.added_value`.
    split
        A column that holds ``train`` and ``test``.
    group
        A column whose equal values stay together, in the inner folds too.
    batch
        A column of batches or cohorts, each of which is put on a common scale inside each fit.
        With the same column as `group`, each is left out in turn.
    folds, repeats
        Of the stratified cross-validation. `folds` may also be a column that names each
        patient's fold.
    positive
        With two classes, the one that ``f1`` refers to; by default the one that is not named
        control, healthy or normal, or else the rarer.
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
        The class, the value or the risk group; how unsure the model is; and ``out-of-fold``,
        ``test``, ``unlabelled``, ``unfamiliar`` for one whose layers are all unlike training's, or
        ``replicate`` for a test patient who repeats a training patient.
    ``obs[key + "_layers"]``
        The layers that the prediction used.
    ``obsm[key + "_proba"]``, ``obsm[key + "_set"]``
        Probabilities, and 1 for the classes in the prediction set; columns follow the classes.
    ``obsm[key + "_interval"]``
        For numbers: the ends of the prediction interval.
    ``obs[key + "_risk"]``, ``obsm[key + "_survival"]``
        For survival: the log hazard ratio, and the probability of no event by each of the `times`.
    ``obsm["X_" + key]``
        The held-out scores that the predictions come from, for embeddings.{more}
    ``uns[key]``
        ``task``, ``params``, ``classes``, ``layers``, ``metrics``, and the fitted ``model``.{after}

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(40, {{"rna": 20}}, task="survival")
    >>> quick = dict(folds=2, inner_folds=2, backend="python", verbose=False)
    >>> ow.tl.{name}(data, "outcome", time="time", times=[0.5], **quick)
    >>> list(ow.get.predictions(data, "{name}"))
    ['sample', 'role', 'prediction', 'risk', 'survival_0.5', 'uncertainty', 'layers']
    """
_OPINIONS = """ They are each layer's
        log-evidence for each class.
    ``obsm[key + "_layer_belief"]``, ``obsm[key + "_layer_uncertainty"]``
        Each layer's opinion; see :func:`omicweft.get.opinions`. For numbers and survival,
        ``_layer_weight`` takes the place of the belief."""
_NETWORKS = """ Also
        ``networks``, which is :attr:`omicweft.models.PSN.networks_`."""


def _tool(model: type[Model], more: str = "", after: str = "") -> Callable[..., Any]:
    def tool(
        data: Data,
        target: Column,
        *,
        time: Column | None = None,
        event: object = None,
        entry: Column | None = None,
        task: str = "auto",
        times: Sequence[float] | None = None,
        covariates: Sequence[str] = (),
        split: Column | None = None,
        group: Column | None = None,
        batch: Column | None = None,
        folds: int | Column = FOLDS,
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
        wanted = Target(target, time, event, task, times, covariates, entry)
        check_key(data, key_added, target, time, split, group, batch, *wanted.covariate_names)
        if unknown := set(params) - set(model().get_params(deep=False)):
            raise InputError(f"{model.__name__} has no setting {examples(sorted(unknown))}.")
        seed = as_seed(random_state)
        design = Design.of(
            data,
            wanted,
            split=split,
            group=group,
            batch=batch,
            folds=folds,
            repeats=repeats,
            seed=seed,
        )
        models = with_baselines(design, {model.name: model(random_state=seed, **params)})
        design = checked(design, models)
        evaluation = evaluate(
            design, models, positive=positive, final=True, n_jobs=n_jobs, progress=verbose
        )
        record_model(data, key_added, evaluation)
        return data if copy else None

    tool.__name__ = tool.__qualname__ = model.name
    tool.__doc__ = _DOC.format(model=model.__name__, name=model.name, more=more, after=after)
    return tool


teminet = _tool(TEMINET, _OPINIONS)
psn = _tool(PSN, after=_NETWORKS)
ensemble = _tool(Ensemble)
