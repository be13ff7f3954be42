"""How firm a model's ranking of the features is."""

from anndata import AnnData
from mudata import MuData

from ..errors import check_number
from ..explain.fitted import HeldOutModel
from ..explain.stability import PAIRS, default_top, refit_halves
from ..pp.layers import Data, writable
from ..seeds import Seed, as_seed
from ._attribute import record_attribution
from ._fitted import by_feature, fitted_of


def stability(
    data: Data,
    key: str = "ensemble",
    *,
    n_pairs: int = PAIRS,
    top: int | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    verbose: bool = True,
    copy: bool = False,
) -> Data | None:
    """Refit the model on disjoint halves, to see which features rank high again.

    The training patients are split into two stratified halves, with groups kept together. Each
    half's fit is explained on the other half. Test patients take no part. :func:`attribute` is
    run first, if it has not been.

    Parameters
    ----------
    data, key, copy
        As in :func:`attribute`.
    n_pairs
        How many times to split; each split costs two fits.
    top
        How many features of all layers together rank high in a fit. None takes √(0.8 p) of p.
    random_state
        Seeds the halves and their fits.
    n_jobs
        Processes to fit with, as in joblib. The result does not depend on it.
    verbose
        Show a progress bar.

    Returns
    -------
    The copy if `copy`, else None. These fields are written:

    ``var[key + "_stability"]``, in each layer
        The share of the fits in which the feature ranks high.
    ``var[key + "_false_discovery"]``, in each layer
        The estimated chance that the feature is unrelated to the outcome. Its sum over a list is
        the expected number of false discoveries, which :func:`omicweft.get.biomarkers` gives.
    ``uns[key]["stability"]``
        The settings.

    Examples
    --------
    >>> import omicweft as ow
    >>> data = ow.datasets.simulate(80, {"rna": 20}, n_markers=2, effect=3)
    >>> ow.tl.teminet(data, "outcome", folds=2, epochs=10, backend="python", verbose=False)
    >>> ow.tl.stability(data, "teminet", n_pairs=1, verbose=False)
    >>> float(ow.get.biomarkers(data, "teminet")["stability"][0])
    1.0
    """
    data = writable(data, copy)
    check_number("n_pairs", n_pairs, 1, whole=True)
    check_number("top", 1 if top is None else top, 1, whole=True)
    fitted = fitted_of(data, key)
    record_stability(data, key, fitted, n_pairs, top, as_seed(random_state), n_jobs, verbose)
    if "attribution" not in data.uns[key]:
        record_attribution(data, key, fitted)
    return data if copy else None


def record_stability(
    data: MuData | AnnData,
    key: str,
    fitted: HeldOutModel,
    pairs: int,
    top: int | None,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> None:
    fitted.training.outcome.check_learnable(2, "to be in both halves")
    halves = refit_halves(fitted.model, fitted.training, pairs, seed, n_jobs, progress)
    top = top or default_top(len(halves.importance))
    for mod, values in by_feature(data, halves.stability(top), 0.0):
        mod.var[f"{key}_stability"] = values
    for mod, values in by_feature(data, halves.false_discovery(), 1.0):
        mod.var[f"{key}_false_discovery"] = values
    data.uns[key]["stability"] = {"n_pairs": pairs, "top": top, "seed": seed}
