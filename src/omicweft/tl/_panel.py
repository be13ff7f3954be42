"""A few features in place of all."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..data.cohort import feature_keys, feature_name, modalities
from ..errors import InputError, check_number
from ..evaluation.design import FOLDS
from ..explain.equation import Equation
from ..explain.panel import SIZES, TOLERANCE, choose_panel
from ..get.records import symbols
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
    """Find the fewest features that keep the model's performance, and fit an equation on them.

    In each fold of the training patients, features are added one by one, each time the one that
    adds most, and a :class:`~omicweft.models.Panel` of each size is scored on the patients left
    out. The model is not refitted. Test patients take no part.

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
    random_state
        Seeds the folds.
    n_jobs, verbose
        Taken as by every step; this one is too quick to use them.

    Returns
    -------
    The copy if `copy`, else None. ``var[key + "_panel"]`` marks the features in each layer.
    ``uns[key]`` gets what :func:`omicweft.get.panel`, :func:`~omicweft.get.panel_equation`,
    :func:`~omicweft.get.panel_score`, :func:`~omicweft.get.panel_curve` and
    :func:`~omicweft.get.panel_model` read; ``panel_reference``, the whole model's held-out scores
    in the same patients; and ``panel``, the settings.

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
    choice = choose_panel(fitted, tried, tolerance, folds, seed)
    equation = Equation.of(choice.model)

    for mod, marked in by_feature(data, choice.gains > 0, False):
        mod.var[f"{key}_panel"] = marked
    data.uns[key].update(
        panel={"size": len(choice.gains), "tolerance": tolerance, "folds": folds, "seed": seed},
        panel_features=_indexed(_features(data, choice.gains, equation)),
        panel_equation=str(equation),
        panel_score=_indexed(choice.honest),
        panel_curve=_indexed(choice.curve),
        panel_reference=_indexed(choice.full),
        panel_model=choice.model.stored_form(),
    )
    return data if copy else None


def _features(data: MuData | AnnData, gains: pd.Series, equation: Equation) -> pd.DataFrame:
    mods = modalities(data)
    genes = {
        name: pd.Series(symbols(mods[name]), feature_keys(mods[name].var_names))
        for name in gains.index.unique(0)
    }
    rows = [
        (layer, feature_name(key), genes[layer][key], gain) for (layer, key), gain in gains.items()
    ]
    table = pd.DataFrame(rows, gains.index, ["layer", "feature", "symbol", "importance"])
    # A class's name is a value in uns, never a key, so several weights are known by position.
    count = len(equation.scores)
    names = ["weight"] if count == 1 else [f"weight_{k}" for k in range(count)]
    weights = pd.DataFrame(equation.weights, equation.terms.index, names)
    return table.join(equation.terms).join(weights)
