"""A few features in place of all."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data.cohort import feature_name
from ..errors import InputError, check_number
from ..evaluation.design import FOLDS
from ..explain.panel import SIZES, TOLERANCE, choose_panel
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ._fitted import by_feature, fitted_of
from .record import _indexed


def panel(
    data: Data,
    key: str = "ensemble",
    *,
    sizes: int | Sequence[int] = SIZES,
    tolerance: float = TOLERANCE,
    folds: int = FOLDS,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    copy: bool = False,
) -> Data | None:
    """Find the fewest features that keep the model's performance, and fit a model on them.

    In each fold of the training patients the model is fitted again, its features are ranked as by
    :func:`attribute`, and a :class:`~omicweft.models.Panel` of each size is scored on the patients
    left out. That costs about as much as the cross-validation did. Test patients take no part.

    Parameters
    ----------
    data, key, copy
        As in :func:`attribute`.
    sizes
        The numbers of features to try; one number forces that size.
    tolerance
        The smallest panel is chosen whose AUC, R² or concordance is within this of the whole
        model's or, if that is lower, of the best panel's. Covariates take no part.
    folds
        Of the stratified cross-validation, which keeps groups together.
    random_state, n_jobs, verbose
        As in :func:`stability`.

    Returns
    -------
    The copy if `copy`, else None. ``var[key + "_panel"]`` marks the features in each layer.
    ``uns[key]`` gets ``panel_features``, ``panel_curve`` and ``panel_model``, which
    :func:`omicweft.get.panel`, :func:`~omicweft.get.panel_curve` and
    :func:`~omicweft.get.panel_model` read; ``panel_reference``, the whole model's scores on the
    same folds; and ``panel``, the settings.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.panel(data, "teminet", sizes=2, folds=2, verbose=False)
    >>> len(ow.get.panel_model(data, "teminet").features_["rna"])
    2
    """
    data = writable(data, copy)
    if not (tried := np.ravel(sizes).tolist()):
        raise InputError("sizes must hold at least one number of features.")
    for size in tried:
        check_number("sizes", size, 1, whole=True)
    check_number("tolerance", tolerance, 0, 1)
    check_number("folds", folds, 2, whole=True)
    fitted, seed = fitted_of(data, key), as_seed(random_state)
    fitted.training.outcome.check_learnable(4 if folds == 2 else folds, f"for {folds} folds")
    choice = choose_panel(fitted, tried, tolerance, folds, seed, n_jobs, verbose)

    for mod, marked in by_feature(data, choice.importance > 0, False):
        mod.var[f"{key}_panel"] = marked
    rows = [(layer, feature_name(own), value) for (layer, own), value in choice.importance.items()]
    data.uns[key].update(
        panel={"size": len(rows), "tolerance": tolerance, "folds": folds, "seed": seed},
        panel_features=_indexed(pd.DataFrame(rows, columns=["layer", "feature", "importance"])),
        panel_curve=_indexed(choice.curve),
        panel_reference=_indexed(choice.full),
        panel_model=choice.model.stored_form(),
    )
    return data if copy else None
