"""A frozen model on a labelled cohort."""

from collections.abc import Sequence

from anndata import AnnData
from mudata import MuData

from ..data.columns import Column
from ..models import Model
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ..validation.external import NewCohort, target_of, trained_on
from .record import check_table_key, record_validation


def validate(
    data: Data,
    model: Model,
    target: Column | None = None,
    *,
    time: Column | None = None,
    event: object = None,
    entry: Column | None = None,
    group: Column | None = None,
    batch: str | None = None,
    by: Sequence[str] = (),
    training: MuData | AnnData | None = None,
    adapt: bool = True,
    positive: object = None,
    threshold: float | None = None,
    random_state: Seed = 0,
    key_added: str = "validation",
    copy: bool = False,
) -> Data | None:
    """Score a fitted model on another labelled cohort, as it is and adapted to that cohort.

    Nothing is trained. The model ``frozen`` is the one given. The model ``adapted`` is
    :meth:`~omicweft.models.Model.adapt`'s, which sees the values of all patients in `data` and
    none of their outcomes. Every labelled patient is scored, however unfamiliar.

    Parameters
    ----------
    data
        The new cohort: a MuData, or the AnnData of a single layer.
    model
        A fitted model, as from :func:`omicweft.load` or :func:`omicweft.get.model`.
    target, time, event, entry
        The outcome, as in :func:`ensemble`, if its columns or codes differ from those in training.
    group
        A column whose equal values mark related patients, for the intervals to allow for.
    batch
        A column of sites. The model is adapted to each, and each is also scored alone.
    by
        Columns within whose levels to score again; see :func:`omicweft.get.subgroups`.
    training
        The cohort that the model was trained on. Its patients are looked for in `data` and left
        out of the scores, and the two cohorts are described side by side.
    adapt
        False scores only the model as it is.
    positive
        With two classes, the one that F1 and the calibration intercept refer to; by default as in
        training.
    threshold
        For :func:`omicweft.get.thresholds`, in place of the one from training.
    random_state
        Seeds the resamples behind the intervals.
    key_added
        Names the results.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else None. ``uns[key_added]`` gets the ``verdict``, and the tables of
    :func:`omicweft.get.metrics`, :func:`~omicweft.get.comparisons`, :func:`~omicweft.get.held_out`,
    :func:`~omicweft.get.thresholds`, :func:`~omicweft.get.decision_curve`,
    :func:`~omicweft.get.risk_groups`, :func:`~omicweft.get.subgroups`,
    :func:`~omicweft.get.characteristics` and :func:`~omicweft.get.flow`.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(160, {"rna": 20}, n_markers=2, effect=2)
    >>> home, new = data[:80].copy(), data[80:].copy()
    >>> model = ow.models.Comparator(method="ridge").fit(home, "outcome")
    >>> ow.tl.validate(new, model)
    >>> ow.get.metrics(new, "validation").query("metric == 'auc'")["model"].tolist()
    ['frozen', 'adapted']
    """
    data = writable(data, copy)
    check_table_key(data, key_added)
    wanted = target_of(data, model, target, time=time, event=event, entry=entry)
    seen = None if training is None else trained_on(training, model)
    new = NewCohort.of(data, wanted, seen, group=group, batch=batch, by=by, threshold=threshold)
    record_validation(data, key_added, new.validate(model, adapt, positive, as_seed(random_state)))
    return data if copy else None
