"""The checks alone, without any training."""

from collections.abc import Sequence

from anndata import AnnData
from mudata import MuData

from .. import checks
from ..data.columns import Column
from ..evaluation.design import Design
from ..pp.layers import Data, writable
from ..preprocessing.settings import Preprocessing
from ..tasks.study import Study
from ..tasks.target import Target
from .record import check_table_key, record_checks


def check(
    data: Data,
    target: Column,
    *,
    time: Column | None = None,
    event: object = None,
    entry: Column | None = None,
    task: str = "auto",
    covariates: Sequence[str] = (),
    split: Column | None = None,
    test: MuData | AnnData | None = None,
    group: Column | None = None,
    batch: Column | None = None,
    preprocessing: Preprocessing | None = None,
    key_added: str = "checks",
    copy: bool = False,
) -> Data | None:
    """Look for what would make a cohort's results mislead, without training a model.

    The checks find replicates, confounding columns of ``obs``, missingness that follows the
    outcome, the outcome among the features, codes for missing values, unusable layers, swapped
    samples, outliers and too few events. Every fit and evaluation runs them by itself.

    Parameters
    ----------
    data, target, time, event, entry, task, covariates, group, batch
        As in :func:`ensemble`.
    split, test
        As in :func:`evaluate`. The training patients are checked, and the test patients are only
        searched for replicates of them.
    preprocessing
        The filters by which a layer is judged usable, if not the defaults.
    key_added
        Names the result.
    copy
        Write to a copy of `data`, and return it.

    Returns
    -------
    The copy if `copy`, else None. ``uns[key_added]`` gets the table that
    :func:`omicweft.get.checks` returns.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 50})
    >>> data["rna"].X[1] = data["rna"].X[0]
    >>> ow.tl.check(data, "outcome")
    >>> ow.get.checks(data).loc[0, ["check", "level"]].tolist()
    ['replicates', 'serious']
    """
    data = writable(data, copy)
    check_table_key(data, key_added)
    wanted = Target(target, time, event, task, None, covariates, entry)
    if split is None and test is None:
        training = checks.with_replicates_grouped(Study.of(data, wanted, group, batch).training())
        findings = checks.run_checks(training, preprocessing)
    else:
        design = Design.of(data, wanted, split=split, test=test, group=group, batch=batch)
        findings = design.with_preprocessing(preprocessing).findings
    record_checks(data, findings, key_added)
    return data if copy else None
